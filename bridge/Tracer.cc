#include "Tracer.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Target/TargetMachine.h"

namespace mirkit {
namespace {

/// A hash of all that printMIR shows of a function, at a small part of the cost. What a pass
/// returns would be cheaper still, but a pass that changes code and denies it is just the kind that
/// people look for. To hash too much does no harm, since mirkit drops a stage whose text is the
/// same.
class Fingerprint {
public:
  explicit Fingerprint(const MachineFunction &MF) {
    for (unsigned Bit = 0; Bit <= static_cast<unsigned>(Property::LastProperty); ++Bit)
      add(MF.getProperties().hasProperty(static_cast<Property>(Bit)));
    add(MF.getAlignment().value(),
        bits(MF.exposesReturnsTwice(), MF.hasWinCFI(), MF.hasFakeUses(), MF.callsEHReturn(),
             MF.callsUnwindInit(), MF.hasEHContTarget(), MF.hasEHScopes(), MF.hasEHFunclets(),
             MF.isOutlined(), MF.useDebugInstrRef()));
    addRegisters(MF);
    addFrame(MF.getFrameInfo());
    addStackObjects(MF.getFrameInfo());
    addTables(MF);
    addTargetInfo(MF);
    for (const MachineBasicBlock &MBB : MF)
      addBlock(MBB);
  }

  uint64_t value() const { return Hash; }

private:
  using Property = MachineFunctionProperties::Property;

  void mix(uint64_t Word) { Hash = rotl((Hash ^ Word) * 0x9e3779b97f4a7c15, 29); }
  void mix(const void *Address) { mix(reinterpret_cast<uintptr_t>(Address)); }
  void mix(StringRef Text) { mix(static_cast<size_t>(hash_value(Text))); }
  template <class... Words> void add(Words... Each) { (mix(Each), ...); }

  template <class... Flags> static uint64_t bits(Flags... Each) {
    uint64_t Bits = 0;
    ((Bits = 2 * Bits + static_cast<bool>(Each)), ...);
    return Bits;
  }

  void addRegisters(const MachineFunction &MF) {
    const MachineRegisterInfo &MRI = MF.getRegInfo();
    const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
    for (unsigned Index = 0; Index < MRI.getNumVirtRegs(); ++Index) {
      const Register Reg = Register::index2VirtReg(Index);
      add(MRI.getRegClassOrRegBank(Reg).getOpaqueValue(), MRI.getType(Reg).getUniqueRAWLLTData(),
          MRI.getSimpleHint(Reg).id());
      for (const StringRef Flag : TRI.getVRegFlagsOfReg(Reg, MF))
        add(Flag);
    }
    for (auto [Physical, Virtual] : MRI.liveins())
      add(Physical.id(), Virtual.id());
    add(MRI.isUpdatedCSRsInitialized());
    if (MRI.isUpdatedCSRsInitialized())
      for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
        add(*Saved);
  }

  void addFrame(const MachineFrameInfo &Frame) {
    add(Frame.getStackSize(), Frame.getOffsetAdjustment(), Frame.getMaxAlign().value(),
        Frame.getStackProtectorIndex(), Frame.getFunctionContextIndex(),
        Frame.getMaxCallFrameSize(), Frame.getCVBytesOfCalleeSavedRegisters(),
        Frame.getLocalFrameSize(),
        bits(Frame.isFrameAddressTaken(), Frame.isReturnAddressTaken(), Frame.hasStackMap(),
             Frame.hasPatchPoint(), Frame.adjustsStack(), Frame.hasCalls(),
             Frame.isMaxCallFrameSizeComputed(), Frame.hasOpaqueSPAdjustment(), Frame.hasVAStart(),
             Frame.hasMustTailInVarArgFunc(), Frame.hasTailCall(), Frame.isCalleeSavedInfoValid()));
#if LLVM_VERSION_MAJOR >= 22
    for (const SaveRestorePoints *Points : {&Frame.getSavePoints(), &Frame.getRestorePoints()})
      for (const auto &[Block, Saved] : *Points) {
        add(Points, Block);
        addSaved(Saved);
      }
#else
    add(Frame.getSavePoint(), Frame.getRestorePoint());
#endif
  }

  void addSaved(ArrayRef<CalleeSavedInfo> Registers) {
    for (const CalleeSavedInfo &Saved : Registers)
      add(Saved.getReg().id(), Saved.getFrameIdx(), Saved.isRestored());
  }

  void addStackObjects(const MachineFrameInfo &Frame) {
    for (int Index = Frame.getObjectIndexBegin(); Index < Frame.getObjectIndexEnd(); ++Index)
      if (!Frame.isDeadObjectIndex(Index))
        add(Index, Frame.getObjectSize(Index), Frame.getObjectOffset(Index),
            Frame.getObjectAlign(Index).value(), Frame.getStackID(Index),
            Frame.getObjectAllocation(Index),
            bits(Frame.isSpillSlotObjectIndex(Index), Frame.isImmutableObjectIndex(Index),
                 Frame.isAliasedObjectIndex(Index)));
    for (int Index = 0; Index < Frame.getLocalFrameObjectCount(); ++Index)
      add(Frame.getLocalFrameObjectMap(Index).first, Frame.getLocalFrameObjectMap(Index).second);
    addSaved(Frame.getCalleeSavedInfo());
  }

  void addTables(const MachineFunction &MF) {
    for (const MachineConstantPoolEntry &Entry : MF.getConstantPool()->getConstants())
      add(Entry.getAlign().value());
    if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo()) {
      add(Tables->getEntryKind());
      for (const MachineJumpTableEntry &Table : Tables->getJumpTables())
        for (const MachineBasicBlock *Target : Table.MBBs)
          add(Target);
    }
    for (const auto &Variable : MF.getVariableDbgInfo())
      add(Variable.Var, Variable.Expr, Variable.Loc,
          Variable.inStackSlot() ? Variable.getStackSlot() : Variable.getEntryValueRegister().id());
    for (const auto &Change : MF.DebugValueSubstitutions)
      add(Change.Src.first, Change.Src.second, Change.Dest.first, Change.Dest.second,
          Change.Subreg);
    for (const auto &[Call, Site] : MF.getCallSitesInfo()) {
      add(Call);
      for (const auto &Argument : Site.ArgRegPairs)
        add(Argument.Reg.id(), Argument.ArgNo);
    }
    for (const auto &[Call, Global] : MF.getCalledGlobals())
      add(Call, Global.Callee, Global.TargetFlags);
  }

  /// Only the target knows the fields of `machineFunctionInfo`, so they are printed.
  void addTargetInfo(const MachineFunction &MF) {
    std::unique_ptr<yaml::MachineFunctionInfo> Info(MF.getTarget().convertFuncInfoToYAML(MF));
    if (!Info)
      return;
    SmallString<1024> Text;
    raw_svector_ostream Stream(Text);
    yaml::Output Document(Stream);
    Document << Info;
    add(Text.str());
  }

  void addBlock(const MachineBasicBlock &MBB) {
    add(MBB.getNumber(), MBB.getBasicBlock(), MBB.getAddressTakenIRBlock(),
        MBB.getAlignment().value(), MBB.getMaxBytesForAlignment(), MBB.getSectionID().Type,
        MBB.getSectionID().Number, MBB.getCallFrameSize(),
        bits(MBB.isEHPad(), MBB.isMachineBlockAddressTaken(), MBB.isEHFuncletEntry(),
             MBB.isEHScopeEntry(), MBB.isInlineAsmBrIndirectTarget(),
             MBB.hasSuccessorProbabilities()));
    if (const auto Id = MBB.getBBID())
      add(Id->BaseID, Id->CloneID);
    for (auto Edge = MBB.succ_begin(); Edge != MBB.succ_end(); ++Edge)
      add(*Edge, MBB.getSuccProbability(Edge).getNumerator());
    for (const MachineBasicBlock::RegisterMaskPair &LiveIn : MBB.liveins_dbg())
      add(MCRegister(LiveIn.PhysReg).id(), LiveIn.LaneMask.getAsInteger());
    for (const MachineInstr &MI : MBB.instrs())
      addInstruction(MI);
  }

  void addInstruction(const MachineInstr &MI) {
    add(MI.getOpcode(), MI.getFlags(), MI.getDebugLoc().get(), MI.peekDebugInstrNum(),
        MI.getPreInstrSymbol(), MI.getPostInstrSymbol(), MI.getHeapAllocMarker(),
        MI.getPCSections(), MI.getMMRAMetadata(), MI.getCFIType());
#if LLVM_VERSION_MAJOR >= 22
    add(MI.getDeactivationSymbol());
#endif
    for (const MachineOperand &Operand : MI.operands())
      addOperand(Operand);
    // The fields that LLVM changes in place. For any other, it makes a new memory operand.
    for (const MachineMemOperand *Access : MI.memoperands())
      add(Access, Access->getOpaqueValue(), Access->getOffset(), Access->getFlags(),
          Access->getBaseAlign().value(), Access->getMemoryType().getUniqueRAWLLTData(),
          Access->getRanges());
  }

  void addOperand(const MachineOperand &Op) {
    if (Op.isReg())
      add(uint64_t{Op.getReg().id()} << 32 | uint64_t{Op.getSubReg()} << 16 |
          bits(Op.isDef(), Op.isImplicit(), Op.isKill(), Op.isDead(), Op.isUndef(), Op.isTied(),
               Op.isEarlyClobber(), Op.isInternalRead(), Op.isDebug(),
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
  const std::string Printed = Text.print(MF);
  send(json::Object{{"kind", "stage"},
                    {"function", utf8(MF.getName())},
                    {"number", Number},
                    {"pass", PassIndex},
                    {"debug_nodes", utf8(Text.printNewDebugNodes())}},
       Printed);
}

} // namespace mirkit
