// Keeping the analyses that later passes will read true to an edited function.
//
// Letting the pass manager recompute them would change the pipeline, and some cannot be recomputed.
#pragma once

#include "Script.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"
#include "llvm/CodeGen/LiveStacks.h"
#include "llvm/CodeGen/LiveVariables.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/VirtRegMap.h"

namespace mirkit {

inline auto virtualRegisters(const MachineRegisterInfo &MRI) {
  return map_range(seq(MRI.getNumVirtRegs()), Register::index2VirtReg);
}

/// What an edit has disturbed.
struct Changes {
  /// The virtual registers that gained or lost an operand, each with a line that did it.
  MapVector<Register, Place> Registers;
  bool Liveness = false, Edges = false, BlockOrder = false, StackAccesses = false;

  /// Notes that `MI` arrives or leaves.
  void note(const MachineInstr &MI, Place At);
};

class Analyses {
public:
  Analyses(Pass &Hook, MachineFunction &MF);

  /// Whether debug values are held aside, by slot index, until the registers are rewritten.
  bool holdsDebugValues() const { return DebugValues; }
  bool hasIndexes() const { return Indexes; }
  bool isIndexed(const MachineInstr &MI) const { return Indexes && Indexes->hasIndex(MI); }
  void forget(MachineInstr &MI);
  /// Learns of a block that was split off the end of the one before it.
  void addBlock(MachineBasicBlock &MBB);

  void repair(const Changes &Changed, const Phase &Settled, Place At);

  /// Whether an allocator has chosen a physical register for `Reg`.
  bool isAssigned(Register Reg);

private:
  struct Assigned {
    Register Virtual;
    MCRegister Physical;
    float Weight;
  };

  std::vector<Assigned> releaseIntervals();
  void updateIndexes(bool FromScratch);
  void rerun(bool OfEdgesToo);
  void repairVariable(Register Reg);
  void repairVariableWithManyDefs(Register Reg);
  void reassign(ArrayRef<Assigned> Registers, const Changes &Changed, Place At);
  void assignNewRegisters(const Changes &Changed, const Phase &Settled, Place At);
  void keepSpillSlotsApart();

  Pass &Hook;
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  // Each is null unless a later pass needs it.
  LiveVariables *Variables = nullptr;
  SlotIndexes *Indexes = nullptr;
  LiveIntervals *Intervals = nullptr;
  VirtRegMap *Assignment = nullptr;
  LiveRegMatrix *Matrix = nullptr;
  LiveStacks *Stacks = nullptr;
  bool DebugValues;
};

} // namespace mirkit
