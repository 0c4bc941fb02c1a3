// Edits to blocks, their order and their edges.

#include "Editor.h"

#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

namespace mirkit {

/// Finds the blocks that go or move.
void Editor::planBlocks() {
  auto &Slots = Parser.slots().MBBSlots;
  SmallVector<int64_t> Before, After;
  for (const BlockStep &Step : Steps.Blocks)
    if (!Step.Header)
      After.push_back(Step.Number);
  const DenseSet<int64_t> Kept(After.begin(), After.end());
  for (MachineBasicBlock &MBB : MF) {
    Before.push_back(MBB.getNumber());
    if (Kept.contains(MBB.getNumber()))
      Slots[MBB.getNumber()] = &MBB;
    else
      RemovedBlocks.push_back(&MBB);
  }
  Changed.Edges = Changed.BlockOrder = Before != After;
  if (Changed.BlockOrder && Live.holdsDebugValues())
    refuse(Steps.At, "blocks cannot be removed or reordered while the register allocator holds "
                     "this function's debug values; stop before or after it");
  if (MF.hasBBSections() && (Changed.BlockOrder || After.size() != Steps.Blocks.size()))
    refuse(Steps.At, "blocks have been given sections, so none can be added, removed or moved");
}

void Editor::placeBlocks() {
  for (MachineBasicBlock *MBB : RemovedBlocks)
    MF.splice(MF.end(), MBB);
  MachineBasicBlock *Previous = nullptr;
  for (const BlockStep &Step : Steps.Blocks) {
    if (Step.Header)
      addBlock(Step, *Previous);
    MachineBasicBlock &MBB = Parser.block(Step.At, Step.Number);
    if (Previous && Previous->getNextNode() != &MBB)
      MBB.moveAfter(Previous);
    if (Step.Alignment)
      MBB.setAlignment(Align(*Step.Alignment));
    if (Step.CallFrameSize)
      MBB.setCallFrameSize(*Step.CallFrameSize);
    Checks.BlockPlaces[&MBB] = Step.At;
    Previous = &MBB;
  }
}

/// Adds a block as a split of the one before it, so that instructions keep their slot indexes.
void Editor::addBlock(const BlockStep &Step, MachineBasicBlock &Previous) {
  MachineBasicBlock &MBB = Parser.newBlock(Step.At, Step.Number, Step.Header.value_or(""));
  if (MBB.isEHPad() || MBB.isEHFuncletEntry() || MBB.hasAddressTaken())
    refuse(Step.At, "a new block cannot be a landing pad or have its address taken");
  if (Previous.getNextNode() != &MBB)
    MBB.moveAfter(&Previous);
  Changed.Edges = true;

  auto Cut = find_if(Previous, [&](const MachineInstr &MI) {
    return Live.isIndexed(MI) &&
           Parser.slots().MBBSlots.lookup(Destination.lookup(&MI)) != &Previous;
  });
  // LiveDebugVariables puts each one back after its instruction, but in the block it remembers.
  if (Cut != Previous.end() && !Cut->isTerminator() && Live.holdsDebugValues() &&
      MF.useDebugInstrRef())
    refuse(Step.At, "while the register allocator holds this function's debug values, a block "
                    "can be split only at its terminators; stop before or after the allocator");
  MBB.splice(MBB.end(), &Previous, Cut, Previous.end());
  if (!Changed.BlockOrder)
    Live.addBlock(MBB);
}

void Editor::connect(const BlockStep &Step, MachineBasicBlock &MBB) {
  if (Step.LiveIns) {
    Parser.replaceLiveIns(Step.At, *Step.LiveIns, MBB);
    Changed.Liveness = true;
  }
  auto Disconnect = [&] {
    Changed.Edges = true;
    while (!MBB.succ_empty())
      MBB.removeSuccessor(MBB.succ_begin());
  };
  if (Step.Successors) {
    Disconnect();
    for (const Edge &To : *Step.Successors)
      MBB.addSuccessor(&Parser.block(Step.At, To.Block),
                       BranchProbability::getRaw(To.Weight.value_or(0)));
    MBB.normalizeSuccProbs();
  } else if (Step.GuessSuccessors) {
    SmallVector<MachineBasicBlock *> Guess;
    bool FallsThrough = false;
    guessSuccessors(MBB, Guess, FallsThrough);
    MachineBasicBlock *Next = MBB.getNextNode();
    if (FallsThrough && Next && !is_contained(Guess, Next) && !is_contained(RemovedBlocks, Next))
      Guess.push_back(Next);
    if (equal(Guess, MBB.successors()))
      return;
    Disconnect();
    for (MachineBasicBlock *Successor : Guess)
      MBB.addSuccessor(Successor);
    MBB.normalizeSuccProbs();
  }
}

void Editor::eraseBlocks() {
  if (RemovedBlocks.empty())
    return;
  SmallPtrSet<const MachineBasicBlock *, 8> Removed(RemovedBlocks.begin(), RemovedBlocks.end());
  auto Forbid = [&](const MachineBasicBlock *MBB, Place At, StringRef Role) {
    if (Removed.contains(MBB))
      refuse(At, "%bb." + Twine(MBB->getNumber()) + " has been removed, but " + Role);
  };
  for (const BlockStep &Step : Steps.Blocks) {
    MachineBasicBlock &MBB = Parser.block(Step.At, Step.Number);
    for (const MachineInstr &MI : MBB.instrs())
      for (const MachineOperand &Operand : MI.operands())
        if (Operand.isMBB())
          Forbid(Operand.getMBB(), Checks.InstructionPlaces.lookup(&MI), "is used here");
    for (const MachineBasicBlock *Successor : MBB.successors())
      Forbid(Successor, Step.At, "is a successor of this block");
  }
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    for (const MachineJumpTableEntry &Table : Tables->getJumpTables())
      for (const MachineBasicBlock *Target : Table.MBBs)
        Forbid(Target, Steps.At, "is in a jump table");
  for (MachineBasicBlock *MBB : RemovedBlocks) {
    if (MBB->isEHPad() || MBB->hasAddressTaken())
      Forbid(MBB, Steps.At, "is a landing pad or has its address taken");
    while (!MBB->succ_empty())
      MBB->removeSuccessor(MBB->succ_begin());
  }
  for (MachineBasicBlock *MBB : RemovedBlocks)
    MBB->eraseFromParent();
}

/// LLVM's own `addLiveIns` needs the reserved registers, which are settled only by finalize-isel.
static bool addMissingLiveIns(MachineBasicBlock &MBB) {
  const MachineFunction &MF = *MBB.getParent();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  const BitVector Reserved =
      MRI.reservedRegsFrozen() ? MRI.getReservedRegs() : TRI.getReservedRegs(MF);
  LivePhysRegs Live;
  computeLiveIns(Live, MBB);
  auto Counts = [&](MCPhysReg Reg) { return Live.contains(Reg) && !Reserved.test(Reg); };
  bool Grown = false;
  for (const MCPhysReg Reg : Live)
    if (Counts(Reg) && none_of(TRI.superregs(Reg), Counts) && !MBB.isLiveIn(Reg)) {
      MBB.addLiveIn(Reg);
      Grown = true;
    }
  MBB.sortUniqueLiveIns();
  return Grown;
}

/// Works out what the text of a new block leaves unsaid.
void Editor::finishNewBlocks() {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  SmallVector<MachineBasicBlock *> WithoutLiveIns;
  for (const BlockStep &Step : Steps.Blocks) {
    if (!Step.Header)
      continue;
    MachineBasicBlock &MBB = Parser.block(Step.At, Step.Number);
    if (!Step.LiveIns && MRI.tracksLiveness())
      WithoutLiveIns.insert(WithoutLiveIns.begin(), &MBB);
    if (MBB.getCallFrameSize() || MBB.pred_empty())
      continue;
    const MachineBasicBlock &Predecessor = **MBB.pred_begin();
    MBB.setCallFrameSize(Predecessor.getCallFrameSize());
    for (const MachineInstr &MI : Predecessor)
      if (TII.isFrameInstr(MI))
        MBB.setCallFrameSize(TII.isFrameSetup(MI) ? TII.getFrameTotalSize(MI) : 0);
  }
  for (bool Grown = true; Grown;) {
    Grown = false;
    for (MachineBasicBlock *MBB : WithoutLiveIns)
      Grown |= addMissingLiveIns(*MBB);
  }
}

/// x86's optimizeCompareInstr drops `cmp x, 2` after `cmp x, 3` and adjusts the conditions that
/// read it, but overlooks those in the next block. Instruction selection leaves none there; a split
/// can. A reader that it cannot adjust stops it, and FAKE_USE is one that generates no code.
void Editor::pinLiveOutFlags() {
  if (!MRI.isSSA() || !MF.getTarget().getTargetTriple().isX86())
    return;
  Register Flags;
  Parser.slots().Target.getRegisterByName("eflags", Flags);
  const MCInstrDesc &FakeUse = MF.getSubtarget().getInstrInfo()->get(TargetOpcode::FAKE_USE);
  for (const BlockStep &Step : Steps.Blocks) {
    const MachineBasicBlock &MBB = Parser.block(Step.At, Step.Number);
    if (!(Step.Header || Step.LiveIns) || !MBB.isLiveIn(Flags))
      continue;
    for (MachineBasicBlock *Predecessor : MBB.predecessors()) {
      BuildMI(*Predecessor, Predecessor->getFirstTerminator(), DebugLoc(), FakeUse)
          .addReg(Flags, RegState::Implicit);
      MF.setHasFakeUses(true);
    }
  }
}

} // namespace mirkit
