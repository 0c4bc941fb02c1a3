// LLVM's machine verifier, with its complaints laid at the edit's lines.
#pragma once

#include "Channel.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace mirkit {

class Verifier {
public:
  /// Notes what is wrong with the function before the edit, which the edit is not blamed for.
  Verifier(Pass &Hook, const MachineFunction &MF);

  /// Refuses a function that has got worse. The analyses are read only once they are `Repaired`.
  void check(bool Repaired, Place Otherwise) const;

  DenseMap<const MachineInstr *, Place> InstructionPlaces;
  DenseMap<const MachineBasicBlock *, Place> BlockPlaces;
  /// The instructions that are new, changed or moved, which are suspected first.
  DenseSet<const MachineInstr *> Edited;

private:
  std::vector<std::string> complaints(bool WithAnalyses) const;
  const MachineInstr *culprit(StringRef Complaint) const;
  const MachineBasicBlock *blockIn(StringRef Complaint) const;

  Pass &Hook;
  const MachineFunction &MF;
  std::vector<std::string> Earlier, EarlierWithAnalyses;
};

} // namespace mirkit
