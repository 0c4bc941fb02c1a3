// Prints what MIR needs to know about every target of the LLVM it is linked with.
//
// Each line is a section, a name and a value, with tabs between them. A `target` line starts the
// next target. src/target/tables/entries.rs and src/target/machine/ read the values.

#include "registers.h"
#include "rows.h"
#include "samples.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"

#if LLVM_VERSION_MAJOR >= 15
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#else
#include "llvm/CodeGen/GlobalISel/RegisterBank.h"
#include "llvm/CodeGen/GlobalISel/RegisterBankInfo.h"
#endif

using namespace llvm;

namespace {

std::string operandType(const MCOperandInfo &Info) {
  if (Info.isGenericType())
    return utostr(Info.getGenericTypeIndex());
  if (Info.isGenericImm())
    return "g";
  switch (Info.OperandType) {
  case MCOI::OPERAND_UNKNOWN:
    return "u";
  case MCOI::OPERAND_IMMEDIATE:
    return "i";
  case MCOI::OPERAND_REGISTER:
    return "r";
  case MCOI::OPERAND_MEMORY:
    return "m";
  case MCOI::OPERAND_PCREL:
    return "p";
  default:
    return "t";
  }
}

std::string operand(const MCInstrDesc &Desc, unsigned Index, const TargetRegisterInfo *TRI) {
  const MCOperandInfo &Info = Desc.operands().begin()[Index];
  const bool HasClass = TRI && !classVaries(Info) && Info.RegClass >= 0;
  const int Tied = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
  const std::string Flags =
      letters({{'p', Info.isPredicate()},
               {'o', Info.isOptionalDef()},
               {'e', Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) >= 0}});
  return operandType(Info) + ',' + Flags + ',' + (Tied >= 0 ? itostr(Tied) : "") + ',' +
         (HasClass ? className(*TRI, Info.RegClass) : "");
}

std::string registerList(const TargetRegisterInfo *TRI, ArrayRef<MCPhysReg> Regs) {
  std::vector<std::string> Names;
  if (TRI)
    for (const MCPhysReg Reg : Regs)
      Names.push_back(registerName(*TRI, Reg));
  return join(Names, " ");
}

bool isMeta(const MCInstrDesc &Desc) {
#if LLVM_VERSION_MAJOR >= 15
  return Desc.isMetaInstruction();
#else
  // Before the flag, LLVM went by a list of the opcodes that all targets share.
  using namespace TargetOpcode;
  static const std::set<unsigned> Shared = {
      IMPLICIT_DEF,   KILL,      CFI_INSTRUCTION, EH_LABEL,     GC_LABEL,     DBG_VALUE,
      DBG_INSTR_REF,  DBG_LABEL, LIFETIME_START,  LIFETIME_END, PSEUDO_PROBE,
#if LLVM_VERSION_MAJOR >= 13
      DBG_VALUE_LIST, DBG_PHI,
#endif
  };
  return Shared.count(Desc.getOpcode()) != 0;
#endif
}

// What only the target's own rules can read, and the register form of an opcode with a folded
// access. These shift between releases, so they stand apart from the descriptions.
void dumpOpcodeDetails(const TargetInstrInfo &TII) {
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    const std::string Operands = list(0, Desc.getNumOperands(), " ", [&](unsigned Index) {
      const MCOperandInfo &Info = Desc.operands().begin()[Index];
      const bool IsOwn = Info.OperandType >= MCOI::OPERAND_FIRST_TARGET;
      return (IsOwn ? utostr(Info.OperandType - MCOI::OPERAND_FIRST_TARGET) : "") + ',' +
             (classVaries(Info) ? itostr(Info.RegClass) : "");
    });
    row("encoding", TII.getName(Opcode), utohexstr(Desc.TSFlags) + ';' + Operands);

    unsigned Index = 0;
    if (const unsigned Plain = TII.getOpcodeAfterMemoryUnfold(Opcode, false, false, &Index))
      row("unfolded", TII.getName(Opcode),
          TII.getName(Plain) + ";" + Twine(Index) + ";" +
              letters({{'l', TII.getOpcodeAfterMemoryUnfold(Opcode, true, false) != 0},
                       {'s', TII.getOpcodeAfterMemoryUnfold(Opcode, false, true) != 0}}));
  }
}

// Without `TRI`, leaves out all that names a register or a class.
void dumpOpcodes(const BackEnd &Target, unsigned Count, const TargetRegisterInfo *TRI) {
  const TargetInstrInfo &TII = Target.instrs();
  std::set<unsigned> FrameSetups;
  std::set<unsigned> FrameDestroys;
  for (const TargetSubtargetInfo *STI : Target.Subtargets) {
    FrameSetups.insert(STI->getInstrInfo()->getCallFrameSetupOpcode());
    FrameDestroys.insert(STI->getInstrInfo()->getCallFrameDestroyOpcode());
  }
  for (unsigned Opcode = 0; Opcode < Count; ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    const bool IsPhi = Opcode == TargetOpcode::PHI || Opcode == TargetOpcode::G_PHI;
    const std::string Flags = letters({{'v', Desc.isVariadic()},
                                       {'d', Desc.variadicOpsAreDefs()},
                                       {'c', Desc.isCall()},
                                       {'r', Desc.isReturn()},
                                       {'b', Desc.isBranch()},
                                       {'i', Desc.isIndirectBranch()},
                                       {'x', Desc.isBarrier()},
                                       {'t', Desc.isTerminator()},
                                       {'l', Desc.mayLoad()},
                                       {'s', Desc.mayStore()},
                                       {'e', Desc.hasUnmodeledSideEffects()},
                                       {'g', Desc.isPreISelOpcode()},
                                       {'u', Desc.isPseudo()},
                                       {'p', IsPhi},
                                       {'m', Desc.isCommutable()},
                                       {'M', Desc.isMoveReg()},
                                       {'I', Desc.isMoveImmediate()},
                                       {'R', Desc.isRematerializable()},
                                       {'z', isMeta(Desc)},
                                       {'C', Desc.isCompare()},
                                       {'S', Desc.isSelect()},
                                       {'P', Desc.isPredicable()},
                                       {'V', Desc.isConvergent()},
                                       {'f', Desc.mayRaiseFPException()},
                                       {'y', Desc.hasDelaySlot()},
                                       {'F', FrameSetups.count(Opcode) != 0},
                                       {'D', FrameDestroys.count(Opcode) != 0}});
    std::vector<std::string> Operands(Desc.getNumOperands());
    for (unsigned Index = 0; Index < Operands.size(); ++Index)
      Operands[Index] = operand(Desc, Index, TRI);
#if LLVM_VERSION_MAJOR >= 16
    const ArrayRef<MCPhysReg> Defs = Desc.implicit_defs();
    const ArrayRef<MCPhysReg> Uses = Desc.implicit_uses();
#else
    const ArrayRef<MCPhysReg> Defs(Desc.getImplicitDefs(), Desc.getNumImplicitDefs());
    const ArrayRef<MCPhysReg> Uses(Desc.getImplicitUses(), Desc.getNumImplicitUses());
#endif
    row("opcode", TII.getName(Opcode),
        Flags + ';' + utostr(Desc.getNumDefs()) + ';' + join(Operands, " ") + ';' +
            registerList(TRI, Defs) + ';' + registerList(TRI, Uses));
  }
}

void dumpRegisters(const BackEnd &Target) {
  const TargetRegisterInfo &TRI = Target.registers();
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    const bool HasDwarfNumber = any_of(Target.Subtargets, [&](const TargetSubtargetInfo *STI) {
      return STI->getRegisterInfo()->getDwarfRegNum(Reg, /*isEH=*/true) >= 0;
    });
    row("register", registerName(TRI, Reg), letters({{'d', HasDwarfNumber}}) + ';' + utostr(Reg));

    std::set<std::string> Parts;
    for (MCSubRegIterator Sub(Reg, &TRI, /*IncludeSelf=*/true); Sub.isValid(); ++Sub)
      if (!MCSubRegIterator(*Sub, &TRI).isValid())
        Parts.insert(registerName(TRI, *Sub));
    row("parts", registerName(TRI, Reg), join(Parts, " "));

    std::set<std::string> Classes;
    for (const TargetRegisterClass *Class : TRI.regclasses())
      if (Class->contains(Reg))
        Classes.insert(className(TRI, Class->getID()));
    row("classes", registerName(TRI, Reg), join(Classes, " "));
  }
  for (unsigned ID = 0; ID < TRI.getNumRegClasses(); ++ID) {
    const TargetRegisterClass *Class = TRI.getRegClass(ID);
    row("class", className(TRI, ID),
        letters({{'a', Class->isAllocatable()}}) + ';' + utostr(ID) + ';' +
            TRI.getRegClassName(Class));
  }
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    row("sub-register-index", TRI.getSubRegIndexName(Index), Twine(Index));
  for (const StringRef Mask : TRI.getRegMaskNames())
    row("mask", Mask.lower());
}

template <typename Pairs> void dumpNames(StringRef Section, Pairs Entries) {
  for (const auto &Entry : Entries)
    row(Section, Entry.second);
}

// Asks the YAML writer, so that a fork's own ids get their names too. Empty if `ID` has none.
std::string stackIDName(TargetStackID::Value ID) {
  std::string Name;
  raw_string_ostream Stream(Name);
  yaml::Output Yaml(Stream);
  yaml::ScalarEnumerationTraits<TargetStackID::Value>::enumeration(Yaml, ID);
  return Stream.str();
}

// The reader drops the rows that one subtarget repeats from another.
void dumpSubtarget(const TargetSubtargetInfo &STI) {
  const TargetInstrInfo &TII = *STI.getInstrInfo();
  const TargetRegisterInfo &TRI = *STI.getRegisterInfo();
  dumpNames("direct-flag", TII.getSerializableDirectMachineOperandTargetFlags());
  dumpNames("bitmask-flag", TII.getSerializableBitmaskMachineOperandTargetFlags());
  dumpNames("memory-flag", TII.getSerializableMachineMemOperandTargetFlags());
  dumpNames("target-index", TII.getSerializableTargetIndices());
  if (const RegisterBankInfo *Banks = STI.getRegBankInfo())
    for (unsigned ID = 0; ID < Banks->getNumRegBanks(); ++ID)
      row("bank", StringRef(Banks->getRegBank(ID).getName()).lower(),
          runs(TRI.getNumRegClasses(), [&](unsigned Class) {
            return Banks->getRegBank(ID).covers(*TRI.getRegClass(Class));
          }));
  for (unsigned Number = 0; Number <= TargetStackID::NoAlloc; ++Number) {
    const auto ID = static_cast<TargetStackID::Value>(Number);
    const std::string Name = stackIDName(ID);
    if (!Name.empty() && STI.getFrameLowering()->isSupportedStackID(ID))
      row("stack-id", Name);
  }
}

void dumpCommon(const BackEnd &Any) {
  row("target", "common");
  dumpOpcodes(Any, TargetOpcode::GENERIC_OP_END + 1, nullptr);
  for (Intrinsic::ID ID = 1; ID < Intrinsic::num_intrinsics; ++ID) {
#if LLVM_VERSION_MAJOR >= 13
    const StringRef Name = Intrinsic::getBaseName(ID);
#else
    const std::string Name = Intrinsic::getName(ID, None);
#endif
    row("intrinsic", Name, letters({{'o', Intrinsic::isOverloaded(ID)}}));
  }
#if LLVM_VERSION_MAJOR >= 18
  using Constraint = InlineAsm::ConstraintCode;
  const auto Last = static_cast<unsigned>(Constraint::Max);
  const Constraint A = Constraint::A;
#else
  using Constraint = unsigned;
  const unsigned Last = InlineAsm::Constraints_Max;
  const Constraint A = InlineAsm::Constraint_A;
#endif
  for (unsigned Number = 1; Number <= Last; ++Number) {
    const auto Code = static_cast<Constraint>(Number);
    // Older releases forgot `A` in getMemConstraintName, and abort on it.
    const StringRef Name = Code == A ? "A" : InlineAsm::getMemConstraintName(Code);
    row("memory-constraint", Name, Twine(Number));
  }
}

} // namespace

int main() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();

  LLVMContext Context;
  Module Probe("probe", Context);
  const Function *Empty = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                           Function::ExternalLinkage, "probe", Probe);

  std::map<std::string, const Target *> Architectures;
  for (const Target &Architecture : TargetRegistry::targets())
    Architectures[Architecture.getName()] = &Architecture;

  std::vector<std::unique_ptr<TargetMachine>> Machines;
  std::map<std::string, BackEnd> BackEnds;
  for (const auto &Entry : Architectures) {
    Machines.emplace_back(createMachine(*Entry.second, tripleOf(*Entry.second)));
    const auto *STI = Machines.back() ? Machines.back()->getSubtargetImpl(*Empty) : nullptr;
    if (!STI || !STI->getInstrInfo() || !STI->getRegisterInfo())
      continue;
    BackEnd *Home = &BackEnds[StringRef(Entry.second->getBackendName()).lower()];
    // `r600` shares a back end with `amdgcn`, but none of its tables.
    if (!Home->Subtargets.empty() &&
        Home->instrs().getNumOpcodes() != STI->getInstrInfo()->getNumOpcodes())
      Home = &BackEnds[Entry.first];
    Home->Architectures.insert(Entry.first);
    Home->Architectures.insert(Machines.back()->getTargetTriple().getArchName().str());
    Home->Subtargets.push_back(STI);
    Home->Registered.push_back(Entry.second);
  }
  if (BackEnds.empty()) {
    errs() << "this LLVM has no target that generates machine code\n";
    return 1;
  }

  dumpCommon(BackEnds.begin()->second);
  for (const auto &Entry : BackEnds) {
    const BackEnd &Target = Entry.second;
    row("target", Entry.first, join(Target.Architectures, " "));
    dumpOpcodes(Target, Target.instrs().getNumOpcodes(), &Target.registers());
    dumpOpcodeDetails(Target.instrs());
    dumpRegisters(Target);
    dumpRegisterFile(Target.registers());
    dumpSamples(Entry.first, Target);
    for (const TargetSubtargetInfo *STI : Target.Subtargets)
      dumpSubtarget(*STI);
  }
  return 0;
}
