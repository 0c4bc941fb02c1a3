#include "Tracer.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace mirkit {
namespace {

/// A hash of a function, which costs a hundredth of printing it. What a pass returns would be
/// cheaper still, but a pass that changes code and denies it is just the kind that people look for.
class Fingerprint {
public:
  explicit Fingerprint(const MachineFunction &MF) {
    for (unsigned Bit = 0; Bit <= static_cast<unsigned>(Property::LastProperty); ++Bit)
      add(MF.getProperties().hasProperty(static_cast<Property>(Bit)));
    add(MF.getAlignment().value(), MF.getConstantPool()->getConstants().size());
    addRegisters(MF.getRegInfo());
    addFrame(MF.getFrameInfo());
    if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
      for (const MachineJumpTableEntry &Table : Tables->getJumpTables())
        for (const MachineBasicBlock *Target : Table.MBBs)
          add(Target);
    for (const MachineBasicBlock &MBB : MF)
      addBlock(MBB);
  }

  uint64_t value() const { return Hash; }

private:
  using Property = MachineFunctionProperties::Property;

  void mix(uint64_t Word) { Hash = rotl((Hash ^ Word) * 0x9e3779b97f4a7c15, 29); }
  void mix(const void *Address) { mix(reinterpret_cast<uintptr_t>(Address)); }
  template <class... Words> void add(Words... Each) { (mix(Each), ...); }

  template <class... Flags> static uint64_t bits(Flags... Each) {
    uint64_t Bits = 0;
    ((Bits = 2 * Bits + static_cast<bool>(Each)), ...);
    return Bits;
  }

  void addRegisters(const MachineRegisterInfo &MRI) {
    for (unsigned Index = 0; Index < MRI.getNumVirtRegs(); ++Index) {
      const Register Reg = Register::index2VirtReg(Index);
      add(MRI.getRegClassOrRegBank(Reg).getOpaqueValue(), MRI.getType(Reg).getUniqueRAWLLTData());
    }
    for (auto [Physical, Virtual] : MRI.liveins())
      add(Physical.id(), Virtual.id());
  }

  void addFrame(const MachineFrameInfo &Frame) {
    add(Frame.getStackSize(), Frame.getMaxAlign().value(), Frame.getCalleeSavedInfo().size());
    for (int Index = Frame.getObjectIndexBegin(); Index < Frame.getObjectIndexEnd(); ++Index)
      if (!Frame.isDeadObjectIndex(Index))
        add(Index, Frame.getObjectSize(Index), Frame.getObjectOffset(Index),
            Frame.getObjectAlign(Index).value(), Frame.getStackID(Index));
  }

  void addBlock(const MachineBasicBlock &MBB) {
    add(MBB.getNumber(), MBB.getAlignment().value(), MBB.getSectionID().Type,
        MBB.getSectionID().Number, bits(MBB.isEHPad(), MBB.hasAddressTaken()));
    for (auto Edge = MBB.succ_begin(); Edge != MBB.succ_end(); ++Edge)
      add(*Edge, MBB.getSuccProbability(Edge).getNumerator());
    for (const MachineBasicBlock::RegisterMaskPair &LiveIn : MBB.liveins_dbg())
      add(MCRegister(LiveIn.PhysReg).id(), LiveIn.LaneMask.getAsInteger());
    for (const MachineInstr &MI : MBB.instrs()) {
      add(MI.getOpcode(), MI.getFlags(), MI.getDebugLoc().get(), MI.peekDebugInstrNum(),
          MI.getPreInstrSymbol(), MI.getPostInstrSymbol());
      for (const MachineOperand &Operand : MI.operands())
        addOperand(Operand);
      for (const MachineMemOperand *Access : MI.memoperands())
        add(Access, Access->getOpaqueValue(), Access->getOffset(), Access->getFlags());
    }
  }

  void addOperand(const MachineOperand &Op) {
    if (Op.isReg())
      add(uint64_t{Op.getReg().id()} << 32 | uint64_t{Op.getSubReg()} << 16 |
          bits(Op.isDef(), Op.isImplicit(), Op.isKill(), Op.isDead(), Op.isUndef(), Op.isTied(),
               Op.isEarlyClobber(), Op.isInternalRead(),
               Op.getReg().isPhysical() && Op.isRenamable()));
    else if (Op.isImm())
      add(Op.getImm(), Op.getTargetFlags());
    else if (Op.isRegMask())
      add(Op.getRegMask());
    else
      add(static_cast<size_t>(hash_value(Op)));
  }

  uint64_t Hash = 1;
};

} // namespace

Tracer::Tracer(const Module &M, Printer &Text, json::Array Passes) : Text(Text) {
  json::Array Functions;
  for (const Function &F : M)
    if (!F.isDeclarationForLinker())
      Functions.push_back(utf8(F.getName()));
  send(json::Object{
      {"kind", "outline"}, {"passes", std::move(Passes)}, {"functions", std::move(Functions)}});
  Wanted = receiveAs<decltype(Wanted)>();
}

void Tracer::visit(MachineFunction &MF, int64_t PassIndex) {
  const Function &F = MF.getFunction();
  Text.meet(F);
  if (Wanted && !binary_search(*Wanted, utf8(MF.getName())))
    return;
  const uint64_t Now = Fingerprint(MF).value();
  auto [Entry, IsNew] = Shown.try_emplace(&F, Shown.size(), Now);
  auto &[Number, Before] = Entry->second;
  if (!IsNew && std::exchange(Before, Now) == Now)
    return;
  send(json::Object{{"kind", "stage"},
                    {"function", utf8(MF.getName())},
                    {"number", Number},
                    {"pass", PassIndex}},
       Text.print(MF));
}

} // namespace mirkit
