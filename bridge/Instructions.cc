// Edits to instructions and bundles.

#include "Editor.h"

namespace mirkit {

/// Erases the instructions that go, and unlinks those that move. Bundles are undone meanwhile.
void Editor::liftInstructions() {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.instrs()) {
      MI.clearFlag(MachineInstr::BundledPred);
      MI.clearFlag(MachineInstr::BundledSucc);
      OldInstructions.push_back(&MI);
    }
  if (static_cast<int64_t>(OldInstructions.size()) != Steps.OldInstructions)
    refuse(Steps.At, "mirkit and llc do not count the same instructions in this function");

  auto Lift = [&](MachineInstr &MI, Place At) {
    Changed.note(MI, At);
    Live.forget(MI);
    MI.removeFromParent();
  };
  for (const BlockStep &Block : Steps.Blocks)
    for (const InstructionStep &Step : Block.Instructions) {
      if (!Step.Old)
        continue;
      MachineInstr &MI = *OldInstructions[*Step.Old];
      Destination[&MI] = Block.Number;
      if (Step.Moved)
        Lift(MI, Step.At);
    }
  for (MachineInstr *MI : OldInstructions) {
    if (Destination.contains(MI))
      continue;
    if (MI->isEHLabel())
      refuse(Steps.At, "an EH_LABEL of %bb." + Twine(MI->getParent()->getNumber()) +
                           " is gone, but the exception tables refer to it");
    if (MI->shouldUpdateAdditionalCallInfo())
      MF.eraseAdditionalCallInfo(MI);
    Lift(*MI, Steps.At);
    MF.deleteMachineInstr(MI);
  }
}

void Editor::placeInstructions(const BlockStep &Block, MachineBasicBlock &MBB) {
  MachineBasicBlock::iterator Next = MBB.begin();
  for (const InstructionStep &Step : Block.Instructions) {
    MachineInstr &MI = Step.Old ? *OldInstructions[*Step.Old] : Parser.instruction(Step);
    if (!MI.getParent()) {
      MBB.insert(Next, &MI);
      noteArrival(MI, Step.At);
    } else if (Next != MBB.end() && &*Next == &MI) {
      ++Next;
    } else {
      // The rest of a split: those that had no slot index to keep.
      MBB.splice(Next, MI.getParent(), &MI);
    }
    if (Step.Old && Step.Text)
      changeInPlace(MI, Step);
    Checks.InstructionPlaces[&MI] = Step.At;
    if (Step.Text || Step.Moved)
      Checks.Edited.insert(&MI);
  }
}

void Editor::bundle(const BlockStep &Block, MachineBasicBlock &MBB) {
  for (auto [Step, MI] : zip(Block.Instructions, MBB.instrs())) {
    if (!Step.Bundled)
      continue;
    // Only the first instruction of a bundle has a slot index.
    if (Live.isIndexed(MI)) {
      Changed.note(MI, Step.At);
      Live.forget(MI);
    }
    MI.bundleWithPred();
  }
  for (const MachineInstr &MI : MBB)
    if (Live.hasIndexes() && !Live.isIndexed(MI))
      Changed.note(MI, Checks.InstructionPlaces.lookup(&MI));
}

void Editor::noteArrival(const MachineInstr &MI, Place At) {
  Changed.note(MI, At);
  noteFrameUse(MI, At);
  MF.setDebugInstrNumberingCount(std::max(MF.DebugInstrNumberingCount, MI.peekDebugInstrNum()));
}

static bool isSameOperand(const MachineOperand &Left, const MachineOperand &Right) {
  auto Flags = [](const MachineOperand &Reg) {
    return std::tuple(Reg.isImplicit(), Reg.isKill(), Reg.isDead(), Reg.isUndef(), Reg.isTied(),
                      Reg.isEarlyClobber(), Reg.isInternalRead(),
                      Reg.getReg().isPhysical() && Reg.isRenamable());
  };
  return Left.isIdenticalTo(Right) && (!Left.isReg() || Flags(Left) == Flags(Right));
}

static bool differInNumberAtMost(const MachineOperand &Left, const MachineOperand &Right) {
  const bool IsNumber = Left.isImm() || Left.isCImm() || Left.isFPImm();
  return IsNumber
             ? Left.getType() == Right.getType() && Left.getTargetFlags() == Right.getTargetFlags()
             : isSameOperand(Left, Right);
}

/// The object stays, and with it its slot index, its call site and its place on the use lists.
void Editor::changeInPlace(MachineInstr &MI, const InstructionStep &Step) {
  MachineInstr &Parsed = Parser.instruction(Step);
  if (equal(MI.operands(), Parsed.operands(), differInNumberAtMost)) {
    for (auto [Old, New] : zip(MI.operands(), Parsed.operands()))
      if (Old.isImm())
        Old.setImm(New.getImm());
      else if (Old.isCImm())
        Old.setCImm(New.getCImm());
      else if (Old.isFPImm())
        Old.setFPImm(New.getFPImm());
  } else {
    Changed.note(MI, Step.At);
    replaceOperands(MI, Parsed);
    noteArrival(MI, Step.At);
  }
  MI.setFlags(Parsed.getFlags());
  MI.setDebugLoc(Parsed.getDebugLoc());
  MI.setDebugInstrNum(Parsed.peekDebugInstrNum());
  MI.cloneInstrSymbols(MF, Parsed);
  MI.setCFIType(MF, Parsed.getCFIType());
  if (!Step.KeepsMemory)
    MI.setMemRefs(MF, Parsed.memoperands());
  MF.deleteMachineInstr(&Parsed);
}

void Editor::replaceOperands(MachineInstr &MI, const MachineInstr &Parsed) {
  while (MI.getNumOperands())
    MI.removeOperand(MI.getNumOperands() - 1);
  for (const MachineOperand &Operand : Parsed.operands())
    MI.addOperand(MF, Operand);
  // Adding an operand ties it only where the opcode says so.
  for (auto [Index, Operand] : enumerate(Parsed.operands()))
    if (Operand.isReg() && Operand.isUse() && Operand.isTied() && !MI.getOperand(Index).isTied())
      MI.tieOperands(Parsed.findTiedOperandIdx(Index), Index);
}

} // namespace mirkit
