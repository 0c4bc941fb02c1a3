#include "LineParser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCContext.h"

namespace mirkit {

/// Block numbers are `int`s, so no real block has this one.
static constexpr unsigned ScratchNumber = 1U << 31;

/// Indexing a target's opcodes takes longer than most edits.
static PerTargetMIParsingState &namesOf(const TargetSubtargetInfo &Subtarget) {
  static std::map<const TargetSubtargetInfo *, PerTargetMIParsingState> Names;
  return Names.try_emplace(&Subtarget, Subtarget).first->second;
}

LineParser::LineParser(MachineFunction &MF, const Printer &Numbers)
    : MF(MF), MRI(MF.getRegInfo()), Numbers(Numbers),
      State(MF, Sources, IRSlots, namesOf(MF.getSubtarget())),
      Scratch(MF.CreateMachineBasicBlock()), KnownRegisters(MRI.getNumVirtRegs()) {
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(""), SMLoc());
  State.MBBSlots[ScratchNumber] = Scratch;
  numberFrame();
  numberRegisters();

  Module &M = *MF.getFunction().getParent();
  unsigned Unnamed = 0;
  for (GlobalValue &G : concat<GlobalValue>(M.globals(), M.aliases(), M.ifuncs(), M.functions()))
    if (!G.hasName())
      IRSlots.GlobalValues.add(Unnamed++, &G);

  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.instrs()) {
      for (MCSymbol *Label : {MI.getPreInstrSymbol(), MI.getPostInstrSymbol()})
        if (Label)
          Labels.push_back(Label);
      for (const MachineOperand &Operand : MI.operands())
        if (Operand.isMCSymbol())
          Labels.push_back(Operand.getMCSymbol());
    }
}

LineParser::~LineParser() { MF.deleteMachineBasicBlock(Scratch); }

void LineParser::numberFrame() {
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (int Index = Frame.getObjectIndexBegin(); Index < Frame.getObjectIndexEnd(); ++Index) {
    if (Frame.isDeadObjectIndex(Index))
      continue;
    if (Index < 0)
      State.FixedStackObjectSlots[Index - Frame.getObjectIndexBegin()] = Index;
    else
      State.StackObjectSlots[Index] = Index;
  }
  for (unsigned Index = 0; Index < MF.getConstantPool()->getConstants().size(); ++Index)
    State.ConstantPoolSlots[Index] = Index;
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    for (unsigned Index = 0; Index < Tables->getJumpTables().size(); ++Index)
      State.JumpTableSlots[Index] = Index;
}

void LineParser::numberRegisters() {
  for (unsigned Index = 0; Index < KnownRegisters; ++Index) {
    const Register Reg = Register::index2VirtReg(Index);
    auto *Info = new (State.Allocator) VRegInfo;
    Info->VReg = Reg;
    if (const TargetRegisterClass *Class = MRI.getRegClassOrNull(Reg)) {
      Info->Kind = VRegInfo::NORMAL;
      Info->D.RC = Class;
    } else {
      Info->D.RegBank = MRI.getRegBankOrNull(Reg);
      Info->Kind = Info->D.RegBank ? VRegInfo::REGBANK : VRegInfo::GENERIC;
    }
    if (const StringRef Name = MRI.getVRegName(Reg); Name.empty())
      State.VRegInfos[Index] = Info;
    else
      State.VRegInfosNamed[Name] = Info;
  }
}

void LineParser::numberMetadata(StringRef Text) {
  while (!(Text = Text.split('!').second).empty()) {
    unsigned Number = 0;
    if (!Text.consumeInteger(10, Number))
      if (MDNode *Node = Numbers.node(Number))
        IRSlots.MetadataNodes[Number].reset(Node);
  }
}

void LineParser::noteNewRegisters(Place At) {
  for (; KnownRegisters < MRI.getNumVirtRegs(); ++KnownRegisters) {
    if (MF.getProperties().hasNoVRegs())
      refuse(At, "register allocation is over, so there can be no new virtual register");
    NewRegisters[Register::index2VirtReg(KnownRegisters)] = At;
  }
}

std::optional<std::string> LineParser::tryParse(StringRef Text) {
  numberMetadata(Text);
  // Without the empty list, the parser would guess edges for the scratch block.
  const std::string Source =
      ("bb." + Twine(ScratchNumber) + ":\nsuccessors:\n" + Text + "\n").str();
  SMDiagnostic Error;
  if (parseMachineInstructions(State, Source, Error))
    return Error.getMessage().str();
  return std::nullopt;
}

MachineInstr &LineParser::takeParsed(Place At) {
  if (Scratch->size() != 1)
    refuse(At, "expected one instruction");
  noteNewRegisters(At);
  MachineInstr &MI = *Scratch->front().removeFromParent();
  restoreSymbols(MI);
  return MI;
}

MachineInstr &LineParser::instruction(const InstructionStep &Step) {
  MachineInstr &MI = parseInstruction(Step.At, Step.Text.value_or(""));
  if (Step.NoMerge)
    MI.setFlag(MachineInstr::NoMerge);
  if (Step.MMRA) {
    MDNode *Node = Numbers.node(*Step.MMRA);
    if (!isa_and_nonnull<MDTuple>(Node))
      refuse(Step.At,
             "`mmra` needs a tuple of the module, which !" + Twine(*Step.MMRA) + " is not");
    MI.setMMRAMetadata(MF, Node);
  }
  return MI;
}

MachineInstr &LineParser::parseInstruction(Place At, StringRef Text) {
  if (Text.contains("<mcsymbol >"))
    refuse(At, "a label without a name cannot be added, changed or moved to another block");
  std::optional<std::string> Error = tryParse(Text);
  if (!Error)
    return takeParsed(At);
  if (StringRef(*Error).ends_with("$vcc'") && Text.contains("$vcc_lo"))
    return wave32Instruction(At, Text);
  refuse(At, "llc cannot read `" + Text + "`: " + *Error);
}

/// AMDGPU's wave32 code has an implicit `$vcc_lo` where the parser demands `$vcc`.
MachineInstr &LineParser::wave32Instruction(Place At, StringRef Text) {
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, "$vcc_lo");
  if (std::optional<std::string> Error = tryParse(join(Pieces, "$vcc")))
    refuse(At, "llc cannot read `" + Text + "`: " + *Error);
  MachineInstr &MI = takeParsed(At);
  Register Whole = namedRegister(At, "$vcc"), Low = namedRegister(At, "$vcc_lo");
  auto Wide = make_filter_range(MI.operands(), [&](const MachineOperand &Operand) {
    return Operand.isReg() && Operand.getReg() == Whole;
  });
  if (static_cast<size_t>(std::distance(Wide.begin(), Wide.end())) != Pieces.size() - 1)
    refuse(At, "llc cannot read an instruction that has both $vcc and an implicit $vcc_lo");
  for (MachineOperand &Operand : Wide)
    Operand.setReg(Low);
  return MI;
}

/// The parser cannot look up a temporary symbol, and makes a second one of that name.
void LineParser::restoreSymbols(MachineInstr &MI) {
  auto Live = [&](MCSymbol *Parsed) {
    auto *Found = find_if(Labels, [&](MCSymbol *Label) {
      return !Label->getName().empty() && MF.getContext().lookupSymbol(Label->getName()) == Parsed;
    });
    return Found == Labels.end() ? Parsed : *Found;
  };
  for (MachineOperand &Operand : MI.operands())
    if (Operand.isMCSymbol()) {
      const int64_t Offset = Operand.getOffset();
      Operand.ChangeToMCSymbol(Live(Operand.getMCSymbol()), Operand.getTargetFlags());
      Operand.setOffset(Offset);
    }
  if (MCSymbol *Parsed = MI.getPreInstrSymbol())
    MI.setPreInstrSymbol(MF, Live(Parsed));
  if (MCSymbol *Parsed = MI.getPostInstrSymbol())
    MI.setPostInstrSymbol(MF, Live(Parsed));
}

MachineBasicBlock &LineParser::newBlock(Place At, int64_t Number, StringRef Header) {
  SMDiagnostic Error;
  if (parseMachineBasicBlockDefinitions(State, Header, Error))
    refuse(At, "llc cannot read `" + Header + "`: " + Error.getMessage());
  return block(At, Number);
}

MachineBasicBlock &LineParser::block(Place At, int64_t Number) const {
  MachineBasicBlock *MBB = Number < ScratchNumber ? State.MBBSlots.lookup(Number) : nullptr;
  if (!MBB)
    refuse(At, "there is no block %bb." + Twine(Number));
  return *MBB;
}

void LineParser::replaceLiveIns(Place At, StringRef Line, MachineBasicBlock &MBB) {
  if (std::optional<std::string> Error = tryParse(Line))
    refuse(At, "llc cannot read `" + Line + "`: " + *Error);
  MBB.clearLiveIns();
  for (const auto &LiveIn : Scratch->liveins_dbg())
    MBB.addLiveIn(LiveIn);
  Scratch->clearLiveIns();
}

Constant &LineParser::constant(Place At, StringRef Text) const {
  SMDiagnostic Error;
  Constant *Value = parseConstantValue(Text, Error, *MF.getFunction().getParent(), &IRSlots);
  if (!Value)
    refuse(At, "llc cannot read the constant `" + Text + "`: " + Error.getMessage());
  return *Value;
}

Register LineParser::namedRegister(Place At, StringRef Text) {
  Register Reg;
  SMDiagnostic Error;
  if (parseRegisterReference(State, Reg, Text, Error))
    refuse(At, "llc cannot read the register `" + Text + "`: " + Error.getMessage());
  noteNewRegisters(At);
  return Reg;
}

void LineParser::declare(const RegisterStep &Step) {
  VRegInfo &Info = State.getVRegInfo(Step.Id);
  noteNewRegisters(Step.At);
  Info.Explicit = true;
  if (const TargetRegisterClass *Class = State.Target.getRegClass(Step.Class)) {
    Info.Kind = VRegInfo::NORMAL;
    Info.D.RC = Class;
  } else {
    Info.D.RegBank = State.Target.getRegBank(Step.Class);
    Info.Kind = Info.D.RegBank ? VRegInfo::REGBANK : VRegInfo::GENERIC;
    if (!Info.D.RegBank && Step.Class != "_")
      refuse(Step.At, "this target has no register class or bank `" + Step.Class + "`");
  }
  const Register Reg = Info.VReg;
  const Register Hint =
      Step.Preferred.empty() ? Register() : namedRegister(Step.At, Step.Preferred);
  if (Hint != MRI.getSimpleHint(Reg))
    MRI.setSimpleHint(Reg, Hint);
}

void LineParser::declare(const LiveInStep &Step) {
  const Register Reg = namedRegister(Step.At, Step.Register);
  if (!Reg.isPhysical())
    refuse(Step.At, "a live-in must be a physical register");
  MRI.addLiveIn(Reg, Step.Virtual.empty() ? Register() : namedRegister(Step.At, Step.Virtual));
}

SmallVector<Register> LineParser::settleClasses() {
  SmallVector<Register> Changed;
  // Every register, since parsing a typed use such as `%3(s32)` wipes the class of a live one.
  auto Settle = [&](const VRegInfo &Info) {
    const Place At = NewRegisters.lookup(Info.VReg);
    if (Info.Kind == VRegInfo::UNKNOWN)
      refuse(At, "a new virtual register needs a class, as in `%9:gr32`");
    if (Info.Kind == VRegInfo::NORMAL && MRI.getRegClassOrNull(Info.VReg) != Info.D.RC) {
      if (!Info.D.RC->isAllocatable())
        refuse(At, "a virtual register needs a class that can be allocated");
      MRI.setRegClass(Info.VReg, Info.D.RC);
      Changed.push_back(Info.VReg);
    } else if (Info.Kind == VRegInfo::REGBANK) {
      MRI.setRegBank(Info.VReg, *Info.D.RegBank);
    } else if (Info.Kind == VRegInfo::GENERIC) {
      MRI.setRegClassOrRegBank(Info.VReg, static_cast<RegisterBank *>(nullptr));
    }
  };
  for (const auto &Entry : State.VRegInfos)
    Settle(*Entry.second);
  for (const auto &Entry : State.VRegInfosNamed)
    Settle(*Entry.second);
  // AMDGPU keeps flags for each register.
  for (unsigned Index = KnownRegisters - NewRegisters.size(); Index < KnownRegisters; ++Index)
    MRI.noteNewVirtualRegister(Register::index2VirtReg(Index));
  return Changed;
}

} // namespace mirkit
