// Edits to what a function keeps beside its code: stack objects, constants and jump tables.

#include "Editor.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Config/llvm-config.h"

namespace mirkit {

void Editor::editAlignment() {
  if (!Steps.Alignment)
    return;
  const Align Alignment(*Steps.Alignment);
  if (Alignment < MF.getFunction().getAlign().valueOrOne())
    refuse(Steps.At, "the function's IR asks for more alignment than this, and would prevail");
  if (Alignment < MF.getAlignment() && Settled.JumpTablesAreFinal)
    refuse(Steps.At, "tables have been placed for the old alignment; stop earlier to lower it");
  MF.setAlignment(Alignment);
}

void Editor::demandOpenFrame(Place At) const {
  if (Settled.FrameIsFinal)
    refuse(At, "the frame has been laid out; stop before prologepilog to edit the stack");
  if (Settled.FrameMayBeFinal)
    refuse(At, "the frame may have been laid out, since this compile has no prologepilog to tell "
               "by; stop before the register allocator to edit the stack");
}

/// x86 and ARM realign only if they set a frame pointer aside when instruction selection ended.
void Editor::alignFrame(Align Alignment, Place At) {
  MachineFrameInfo &Frame = MF.getFrameInfo();
  const TargetSubtargetInfo &Target = MF.getSubtarget();
  if (Alignment <= Frame.getMaxAlign())
    return;
  if (Alignment > Target.getFrameLowering()->getStackAlign()) {
    const std::string Bytes = std::to_string(Alignment.value());
    if (!Frame.isStackRealignable())
      refuse(At, "this function's stack may not be realigned, so it cannot be aligned to " + Bytes);
    if (!Target.getRegisterInfo()->canRealignStack(MF))
      refuse(At, "it is too late to align this function's stack to " + Bytes +
                     "; stop with `--before finalize-isel` instead");
    NeedsFrame = true;
  }
  Frame.ensureMaxAlignment(Alignment);
}

void Editor::editStack() {
  MachineFrameInfo &Frame = MF.getFrameInfo();
  for (const StackStep &Step : Steps.Stack)
    editStackObject(Step);
  if (Steps.MaxAlignment || Steps.HasCalls || Steps.AdjustsStack)
    demandOpenFrame(Steps.FrameAt);
  if (Steps.MaxAlignment)
    alignFrame(Align(*Steps.MaxAlignment), Steps.FrameAt);
  if (Steps.HasCalls)
    Frame.setHasCalls(true);
  if (Steps.AdjustsStack)
    Frame.setAdjustsStack(true);
}

void Editor::editStackObject(const StackStep &Step) {
  demandOpenFrame(Step.At);
  MachineFrameInfo &Frame = MF.getFrameInfo();
  const Align Alignment(Step.Alignment);
  alignFrame(Alignment, Step.At);

  auto &Slots = Step.Fixed ? Parser.slots().FixedStackObjectSlots : Parser.slots().StackObjectSlots;
  auto [Slot, IsNew] = Slots.try_emplace(Step.Id);
  int &Index = Slot->second;
  if (IsNew)
    Index = Step.Fixed ? Frame.CreateFixedObject(Step.Size, Step.Offset, /*IsImmutable=*/false)
                       : Frame.CreateStackObject(Step.Size, Alignment, Step.SpillSlot);
  else if (Frame.isObjectPreAllocated(Index) || Frame.isSpillSlotObjectIndex(Index))
    refuse(Step.At, "an earlier pass has placed this stack object, so it cannot be changed");
  if (Step.Removed) {
    Frame.RemoveStackObject(Index);
    Slots.erase(Slot);
    return;
  }
  Frame.setObjectSize(Index, Step.Size);
  Frame.setObjectAlignment(Index, Alignment);
}

void Editor::editConstants() {
  MachineConstantPool &Pool = *MF.getConstantPool();
  for (const ConstantStep &Step : Steps.Constants) {
    if (Settled.JumpTablesAreFinal)
      refuse(Step.At, "the constants have been placed; stop earlier to edit them");
    const Constant &Value = Parser.constant(Step.At, Step.Value);
    const Align Alignment = Step.Alignment ? Align(*Step.Alignment)
                                           : MF.getDataLayout().getPrefTypeAlign(Value.getType());
    auto [Slot, IsNew] = Parser.slots().ConstantPoolSlots.try_emplace(Step.Id);
    // This also raises the alignment of the pool.
    if (IsNew) {
      Slot->second = Pool.getConstantPoolIndex(&Value, Alignment);
      continue;
    }
    // The pool offers no way to change an entry.
    const_cast<MachineConstantPoolEntry &>(Pool.getConstants()[Slot->second]) = {&Value, Alignment};
  }
}

void Editor::editJumpTables() {
  const MachineJumpTableInfo *Tables = MF.getJumpTableInfo();
  // AArch64 and ARM shrink entries to fit the distances that they saw.
  if (Tables && Settled.JumpTablesAreFinal && (Changed.BlockOrder || !Steps.JumpTables.empty()))
    refuse(Steps.At, "the jump tables have been sized; stop earlier to edit them or move blocks");
  for (const JumpTableStep &Step : Steps.JumpTables) {
    auto &Targets = const_cast<MachineJumpTableEntry &>(Tables->getJumpTables()[Step.Id]).MBBs;
    Targets.clear();
    for (const int64_t Number : Step.Blocks)
      Targets.push_back(&Parser.block(Step.At, Number));
  }
}

/// Records for a new instruction what instruction selection would have.
void Editor::noteFrameUse(const MachineInstr &MI, Place At) {
  MachineFrameInfo &Frame = MF.getFrameInfo();
  const TargetSubtargetInfo &Target = MF.getSubtarget();
  if (MI.isInlineAsm())
    MF.setHasInlineAsm(true);
  const bool Calls = (MI.isCall() && !MI.isReturn()) || MI.isStackAligningInlineAsm();
  const bool Adjusts = Calls || Target.getInstrInfo()->isFrameInstr(MI);
  if (Calls && !Settled.FrameIsFinal)
    Frame.setHasCalls(true);
  if (Adjusts && !Settled.FrameIsFinal)
    Frame.setAdjustsStack(true);

  const TargetRegisterInfo *TRI = Target.getRegisterInfo();
  auto Mentions = [&](Register Reg) {
    return Reg && (MI.readsRegister(Reg, TRI) || MI.modifiesRegister(Reg, TRI));
  };
  NeedsFrame |=
      Adjusts || Mentions(Target.getTargetLowering()->getStackPointerRegisterToSaveRestore());
  for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); Saved && *Saved; ++Saved)
    NeedsFrame |= Mentions(*Saved);
  for (const MachineOperand &Operand : MI.operands()) {
    if (Operand.isRegMask() && Settled.AllocationBegun)
      MRI.addPhysRegsUsedFromRegMask(Operand.getRegMask());
    if (Operand.isFI() && Settled.FrameIsFinal && !MI.isDebugInstr())
      refuse(At, "the frame has been laid out, so a stack object must be given by its address");
    if (Operand.isFI() && !MI.isDebugInstr())
      demandOpenFrame(At);
    NeedsFrame |= Operand.isFI();
  }
}

void Editor::finishFrame() {
  MachineFrameInfo &Frame = MF.getFrameInfo();
  if (any_of(Steps.Stack, [](const StackStep &Step) { return Step.Removed; }))
    for (const auto &[MI, At] : Checks.InstructionPlaces)
      for (const MachineOperand &Operand : MI->operands())
        if (Operand.isFI() && Frame.isDeadObjectIndex(Operand.getIndex()))
          refuse(At, "this stack object has been removed");
  if (Settled.AllocationBegun && !HadFramePointer &&
      MF.getSubtarget().getFrameLowering()->hasFP(MF))
    refuse(Steps.At, "this edit calls for a frame pointer, which the register allocator has not "
                     "set aside; stop before the allocator instead");
  if (Settled.AllocationBegun && reservedRegisters().test(WereReserved))
    refuse(Steps.At, "this edit calls for a register, such as a base pointer, that the register "
                     "allocator has not set aside; stop before the allocator instead");
  // Shrink-wrapping chose its blocks for the old code. The entry and the returns suit any code.
  if (!Settled.FrameIsFinal && (NeedsFrame || Changed.Edges)) {
#if LLVM_VERSION_MAJOR >= 22
    Frame.clearSavePoints();
    Frame.clearRestorePoints();
#else
    Frame.setSavePoint(nullptr);
    Frame.setRestorePoint(nullptr);
#endif
  }
}

} // namespace mirkit
