#include "Editor.h"

#include "llvm/CodeGen/TargetFrameLowering.h"

namespace mirkit {

Editor::Editor(Pass &Hook, MachineFunction &MF, const Printer &Numbers, const Script &Steps,
               const Phase &Settled)
    : MF(MF), MRI(MF.getRegInfo()), Steps(Steps), Settled(Settled), Checks(Hook, MF),
      Live(Hook, MF), Parser(MF, Numbers),
      HadFramePointer(MF.getSubtarget().getFrameLowering()->hasFP(MF)),
      WereReserved(reservedRegisters()) {}

void Editor::apply() {
  editAlignment();
  for (const RegisterStep &Step : Steps.Registers)
    editRegister(Step);
  for (const LiveInStep &Step : Steps.LiveIns)
    Parser.declare(Step);
  editStack();
  editConstants();

  planBlocks();
  liftInstructions();
  placeBlocks();
  for (const BlockStep &Step : Steps.Blocks)
    placeInstructions(Step, Parser.block(Step.At, Step.Number));
  for (const BlockStep &Step : Steps.Blocks) {
    MachineBasicBlock &MBB = Parser.block(Step.At, Step.Number);
    bundle(Step, MBB);
    connect(Step, MBB);
  }
  editJumpTables();
  eraseBlocks();
  for (const Register Reg : Parser.settleClasses()) {
    Changed.Registers.try_emplace(Reg, Steps.At);
    Changed.Liveness = true;
  }
  finishNewBlocks();
  pinLiveOutFlags();
  finishFrame();
  clearStaleFlags();

  // Computing liveness crashes on broken code, so the code is checked first.
  Checks.check(/*Repaired=*/false, Steps.At);
  Live.repair(Changed, Settled, Steps.At);
  Checks.check(/*Repaired=*/true, Steps.At);
}

void Editor::editRegister(const RegisterStep &Step) {
  const Register Reg = Parser.slots().getVRegInfo(Step.Id).VReg;
  const Register OldHint = MRI.getSimpleHint(Reg);
  Parser.declare(Step);
  if (MRI.getSimpleHint(Reg) != OldHint && Live.isAssigned(Reg))
    refuse(Step.At, "the register allocator has given this register its home, so a preference "
                    "comes too late; stop before the allocator instead");
}

/// Those that the allocator would have to leave alone, once that matters.
BitVector Editor::reservedRegisters() const {
  return Settled.AllocationBegun ? MRI.getTargetRegisterInfo()->getReservedRegs(MF) : BitVector();
}

/// On a virtual register these flags are hints, which a new use or edge can make false.
void Editor::clearStaleFlags() {
  for (const Register Reg : virtualRegisters(MRI)) {
    const bool Edited = Changed.Registers.contains(Reg);
    if (Edited || Changed.Edges)
      MRI.clearKillFlags(Reg);
    if (Edited && !MRI.use_nodbg_empty(Reg))
      for (MachineOperand &Def : MRI.def_operands(Reg))
        Def.setIsDead(false);
  }
}

std::optional<Place> Editor::firstNewRegister() const {
  if (Parser.NewRegisters.empty())
    return std::nullopt;
  return *min_element(make_second_range(Parser.NewRegisters));
}

} // namespace mirkit
