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
  DenseMap<int, Place> BlockPlaces;

private:
  std::vector<std::string> complaints(bool WithAnalyses) const;
  Place placeOf(StringRef Complaint) const;

  Pass &Hook;
  const MachineFunction &MF;
  std::vector<std::string> Earlier, EarlierWithAnalyses;
};

} // namespace mirkit
