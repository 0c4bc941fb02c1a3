#include "Analyses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/LiveDebugVariables.h"
#include "llvm/IR/Function.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

namespace mirkit {

void Changes::note(const MachineInstr &MI, Place At) {
  if (MI.isDebugInstr())
    return;
  for (const MachineOperand &Operand : MI.operands()) {
    Liveness |= Operand.isReg() || Operand.isRegMask();
    StackAccesses |= Operand.isFI();
    if (Operand.isReg() && Operand.getReg().isVirtual())
      Registers[Operand.getReg()] = At;
  }
}

Analyses::Analyses(Pass &Hook, MachineFunction &MF)
    : Hook(Hook), MF(MF), MRI(MF.getRegInfo()),
      DebugValues(MF.getFunction().getSubprogram() &&
                  Hook.getAnalysisIfAvailable<LiveDebugVariablesWrapperLegacy>()) {
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<LiveVariablesWrapperPass>())
    Variables = &Wrapper->getLV();
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<SlotIndexesWrapperPass>())
    Indexes = &Wrapper->getSI();
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<LiveIntervalsWrapperPass>())
    Intervals = &Wrapper->getLIS();
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<VirtRegMapWrapperLegacy>())
    Assignment = &Wrapper->getVRM();
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<LiveRegMatrixWrapperLegacy>())
    Matrix = &Wrapper->getLRM();
  if (auto *Wrapper = Hook.getAnalysisIfAvailable<LiveStacksWrapperLegacy>())
    Stacks = &Wrapper->getLS();
}

void Analyses::forget(MachineInstr &MI) {
  if (isIndexed(MI))
    Indexes->removeMachineInstrFromMaps(MI);
}

void Analyses::addBlock(MachineBasicBlock &MBB) {
  if (Indexes)
    Indexes->insertMBBInMaps(&MBB);
}

void Analyses::repair(const Changes &Changed, const Phase &Settled, Place At) {
  // Repairing single intervals would miss register masks and physical live-ins.
  const bool Recompute = Intervals && (Changed.Liveness || Changed.Edges);
  const std::vector<Assigned> Before = Recompute ? releaseIntervals() : std::vector<Assigned>();
  if (Indexes)
    updateIndexes(Changed.BlockOrder);
  rerun(Changed.Edges || Recompute);
  if (Variables)
    for (const Register Reg : virtualRegisters(MRI))
      if (Changed.Edges || Changed.Registers.contains(Reg))
        repairVariable(Reg);
  if (Recompute)
    Intervals->reanalyze(MF);
  if (Assignment)
    Assignment->grow();
  if (Recompute)
    reassign(Before, Changed, At);
  if (Recompute && Matrix)
    assignNewRegisters(Changed, Settled, At);
  if (Stacks && Indexes && (Changed.Edges || Changed.StackAccesses))
    keepSpillSlotsApart();
}

bool Analyses::isAssigned(Register Reg) {
  if (Assignment)
    Assignment->grow();
  return Assignment && Assignment->hasPhys(Reg);
}

/// Takes every interval out of the matrix, which points into them.
std::vector<Analyses::Assigned> Analyses::releaseIntervals() {
  std::vector<Assigned> Registers;
  if (Assignment)
    Assignment->grow();
  for (const Register Reg : virtualRegisters(MRI)) {
    if (!Intervals->hasInterval(Reg))
      continue;
    const LiveInterval &Interval = Intervals->getInterval(Reg);
    const MCRegister Physical = Matrix ? Assignment->getPhys(Reg) : MCRegister();
    Registers.push_back({Reg, Physical, Interval.weight()});
    if (Physical)
      Matrix->unassign(Interval);
  }
  return Registers;
}

void Analyses::updateIndexes(bool FromScratch) {
  if (FromScratch)
    return Indexes->reanalyze(MF);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (!MI.isDebugOrPseudoInstr() && !Indexes->hasIndex(MI))
        Indexes->insertMachineInstrInMaps(MI);
}

/// Runs again the analyses that depend on the code alone.
void Analyses::rerun(bool OfEdgesToo) {
  SmallVector<StringRef> Names = {"cseinfo", "machine-trace-metrics", "reaching-defs-analysis"};
  if (OfEdgesToo)
    Names.append({"machinedomtree", "machinepostdomtree", "machine-domfrontier", "machine-loops",
                  "machine-cycles", "machine-uniformity", "machine-block-freq",
                  "lazy-machine-block-freq", "edge-bundles", "spill-code-placement"});
  SmallVector<AnalysisID> Stale;
  for (const StringRef Name : Names)
    if (const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name))
      Stale.push_back(Info->getTypeInfo());

  // An analysis may point into one that the pass manager has let go, so those come first.
  SmallPtrSet<Pass *, 16> Fresh;
  std::function<void(Pass *)> Refresh;
  auto RefreshInputs = [&](Pass &User) {
    for (AnalysisID Id : Stale)
      Refresh(User.getResolver()->findImplPass(Id));
  };
  Refresh = [&](Pass *Analysis) {
    if (!Analysis || !Fresh.insert(Analysis).second)
      return;
    RefreshInputs(*Analysis);
    Analysis->releaseMemory();
    static_cast<FunctionPass *>(Analysis)->runOnFunction(MF.getFunction());
  };
  for (AnalysisID Id : Stale)
    Refresh(Hook.getResolver()->getAnalysisIfAvailable(Id));
  if (Pass *User = Hook.getAnalysisIfAvailable<LiveIntervalsWrapperPass>())
    RefreshInputs(*User);
}

/// LiveVariables itself runs only on SSA form.
void Analyses::repairVariable(Register Reg) {
  LiveVariables::VarInfo &Info = Variables->getVarInfo(Reg);
  Info.AliveBlocks.clear();
  Info.Kills.clear();
  if (MRI.hasOneDef(Reg))
    Variables->recomputeForSingleDefVirtReg(Reg);
  else if (!MRI.def_empty(Reg))
    repairVariableWithManyDefs(Reg);
}

void Analyses::repairVariableWithManyDefs(Register Reg) {
  SmallSetVector<MachineBasicBlock *, 8> Mentioning;
  SmallPtrSet<MachineBasicBlock *, 8> Defining, LiveOut;
  for (MachineOperand &Operand : MRI.reg_nodbg_operands(Reg)) {
    Mentioning.insert(Operand.getParent()->getParent());
    if (Operand.isDef())
      Defining.insert(Operand.getParent()->getParent());
  }
  // Walks a block backwards, and says whether the register is live at its top.
  auto Walk = [&](MachineBasicBlock &MBB, bool Live, bool MarkKills) {
    for (MachineInstr &MI : reverse(MBB.instrs())) {
      auto [Reads, Writes] = MI.readsWritesVirtualRegister(Reg);
      Live &= !Writes;
      if (!Reads || MI.isDebugInstr())
        continue;
      if (!Live && MarkKills)
        Variables->addVirtualRegisterKilled(Reg, MI);
      Live = true;
    }
    return Live;
  };

  SmallVector<MachineBasicBlock *> Pending;
  copy_if(Mentioning, std::back_inserter(Pending),
          [&](MachineBasicBlock *MBB) { return Walk(*MBB, false, false); });
  while (!Pending.empty())
    for (MachineBasicBlock *Predecessor : Pending.pop_back_val()->predecessors())
      if (LiveOut.insert(Predecessor).second && !Defining.contains(Predecessor)) {
        Variables->getVarInfo(Reg).AliveBlocks.set(Predecessor->getNumber());
        Pending.push_back(Predecessor);
      }
  for (MachineBasicBlock *MBB : Mentioning)
    Walk(*MBB, LiveOut.contains(MBB), true);
}

static Place placeOf(Register Reg, const Changes &Changed, Place Otherwise) {
  const Place At = Changed.Registers.lookup(Reg);
  return At ? At : Otherwise;
}

void Analyses::reassign(ArrayRef<Assigned> Registers, const Changes &Changed, Place At) {
  if (Matrix)
    Matrix->invalidateVirtRegs();
  // Edited registers go last, so that a clash is laid at their line.
  for (const bool Edited : {false, true})
    for (auto [Virtual, Physical, Weight] : Registers) {
      if (MRI.reg_nodbg_empty(Virtual) || Changed.Registers.contains(Virtual) != Edited)
        continue;
      LiveInterval &Interval = Intervals->getInterval(Virtual);
      Interval.setWeight(Weight);
      if (!Physical)
        continue;
      if (!MRI.getRegClass(Virtual)->contains(Physical) ||
          Matrix->checkInterference(Interval, Physical) != LiveRegMatrix::IK_Free)
        refuse(placeOf(Virtual, Changed, At),
               "the register allocator has given %" + Twine(Virtual.virtRegIndex()) + " $" +
                   StringRef(MRI.getTargetRegisterInfo()->getName(Physical)).lower() +
                   ", which this edit leaves it no room in; stop before the allocator instead");
      Matrix->assign(Interval, Physical);
    }
}

/// Between an allocator and its rewriter, a register of a class that it handles needs a home.
void Analyses::assignNewRegisters(const Changes &Changed, const Phase &Settled, Place At) {
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  SmallPtrSet<const TargetRegisterClass *, 16> Handled;
  for (const Register Reg : virtualRegisters(MRI))
    if (Assignment->hasPhys(Reg))
      Handled.insert(MRI.getRegClass(Reg));
  for (const Register Reg : virtualRegisters(MRI)) {
    if (MRI.reg_nodbg_empty(Reg) || Assignment->hasPhys(Reg))
      continue;
    const TargetRegisterClass *Class = MRI.getRegClass(Reg);
    const bool IsNew = Changed.Registers.contains(Reg) && Intervals->getInterval(Reg).weight() == 0;
    const bool IsDue =
        any_of(Handled, [&](auto *Other) { return TRI.getCommonSubClass(Class, Other); });
    if (!Settled.SoleAllocator && !(IsNew && IsDue))
      continue;
    const LiveInterval &Interval = Intervals->getInterval(Reg);
    ArrayRef<MCPhysReg> Order = Class->getRawAllocationOrder(MF);
    const MCPhysReg *Free = find_if(Order, [&](MCRegister Physical) {
      return MRI.isAllocatable(Physical) &&
             Matrix->checkInterference(Interval, Physical) == LiveRegMatrix::IK_Free;
    });
    if (Free == Order.end())
      refuse(placeOf(Reg, Changed, At), "the register allocator has left no register free for "
                                        "this value; stop before the allocator instead");
    Matrix->assign(Interval, *Free);
  }
}

/// The ranges that the allocator recorded for its spill slots cannot be worked out again. Making
/// each cover the whole function is safe: no two slots are then merged.
void Analyses::keepSpillSlotsApart() {
  const SlotIndex Start = Indexes->getMBBStartIdx(&MF.front());
  const SlotIndex End = Indexes->getMBBEndIdx(&MF.back());
  for (auto &[Slot, Interval] : *Stacks) {
    Interval.clear();
    Interval.addSegment({Start, End, Interval.getNextValue(Start, Stacks->getVNInfoAllocator())});
  }
}

} // namespace mirkit
