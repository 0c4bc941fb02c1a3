// What depends on the system, the CPU or the frame, asked of empty functions.
// src/target/machine/samples.rs reads these rows.

#ifndef MIRKIT_SAMPLES_H
#define MIRKIT_SAMPLES_H

#include "rows.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace llvm {

struct Variety {
  std::vector<std::string> Systems;
  // Each is a CPU, or a feature with its `+`.
  std::vector<std::string> Choices;
};

// Between them, these reserve each register that anything short of `+reserve-*` does.
inline Variety varietyOf(const std::string &Name, const BackEnd &Target) {
  const std::map<std::string, Variety> Known = {
      {"aarch64", {{"darwin", "windows", "linux-android"}, {"+sve", "+sme2"}}},
      {"amdgpu",
       {{"amdhsa", "amdpal"},
        {"gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030",
         "gfx1100", "gfx1200", "gfx1250", "+wavefrontsize32"}}},
      {"arm", {{"ios", "windows"}, {"cortex-a15", "cortex-m0", "cortex-m4", "+thumb-mode"}}},
      {"avr", {{}, {"attiny10"}}},
      {"hexagon", {{}, {"+hvxv66"}}},
      {"mips", {{}, {"+fp64", "+mips16", "+msa", "+noabicalls", "+nooddspreg"}}},
      {"ppc", {{"aix"}, {"pwr8", "pwr10", "+spe"}}},
      {"riscv", {{}, {"+e", "+v"}}},
      {"sparc", {{}, {"v9"}}},
      {"systemz", {{"zos"}, {"z15"}}},
      {"x86",
       {{"darwin", "windows", "linux-gnux32"},
        {"x86-64", "x86-64-v3", "x86-64-v4", "+avx512f", "+egpr"}}},
  };
  Variety Found = Known.count(Name) != 0 ? Known.at(Name) : Variety();
#if LLVM_VERSION_MAJOR >= 17
  if (Known.count(Name) == 0)
    for (const auto &CPU : Target.Subtargets.front()->getAllProcessorDescriptions())
      Found.Choices.emplace_back(CPU.Key);
#endif
  Found.Systems.insert(Found.Systems.begin(), {"", "linux"});
  Found.Choices.insert(Found.Choices.begin(), "");
  return Found;
}

// A back end aborts on a system or a CPU that it does not serve. That costs only the one sample.
inline void inChildProcess(function_ref<void()> Work) {
  outs().flush();
  if (const pid_t Child = fork()) {
    waitpid(Child, nullptr, 0);
    return;
  }
  const rlimit NoCoreFile = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCoreFile);
  close(STDERR_FILENO);
  Work();
  _exit(0);
}

// For each way in which a subtarget picks a class, the class that this one picks.
inline std::string varyingClasses(const MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  std::map<int, unsigned> Classes;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      const MCOperandInfo &Info = Desc.operands().begin()[Index];
      // The opcodes that all targets share ask for a pointer class even where there is none.
      if (Opcode <= TargetOpcode::GENERIC_OP_END || !classVaries(Info) ||
          Classes.count(Info.RegClass) != 0)
        continue;
#if LLVM_VERSION_MAJOR >= 22
      const TargetRegisterClass *Class = TII.getRegClass(Desc, Index);
#else
      const auto *Class = TII.getRegClass(Desc, Index, MF.getSubtarget().getRegisterInfo(), MF);
#endif
      if (Class)
        Classes[Info.RegClass] = Class->getID();
    }
  }
  std::vector<std::string> Items;
  Items.reserve(Classes.size());
  for (const auto &Entry : Classes)
    Items.push_back(itostr(Entry.first) + ':' + utostr(Entry.second));
  return join(Items, ",");
}

inline std::string describeSample(const MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const unsigned Count = TRI.getNumRegs();
  const BitVector Reserved = TRI.getReservedRegs(MF);
  BitVector Saved(Count);
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(&MF); Reg && *Reg; ++Reg)
    Saved.set(*Reg);
  return join_items(
      ';', runs(Count, [&](unsigned Reg) { return Reserved[Reg]; }),
      runs(Count, [&](unsigned Reg) { return Reg != 0 && TRI.isConstantPhysReg(Reg); }),
      runs(Count, [&](unsigned Reg) { return Saved[Reg]; }), varyingClasses(MF),
      letters({{'l', MF.getSubtarget().enableSubRegLiveness()}}));
}

// In bits. A hardware mode changes these.
inline std::string describeSizes(const TargetRegisterInfo &TRI) {
  const auto ClassSize = [&](unsigned ID) {
    const auto Size = TRI.getRegSizeInBits(*TRI.getRegClass(ID));
#if LLVM_VERSION_MAJOR >= 18
    return utostr(Size.getKnownMinValue());
#else
    return utostr(Size);
#endif
  };
  const auto IndexRange = [&](unsigned Index) {
    return utostr(TRI.getSubRegIdxOffset(Index)) + ':' + utostr(TRI.getSubRegIdxSize(Index));
  };
  return list(0, TRI.getNumRegClasses(), ",", ClassSize) + ';' +
         list(1, TRI.getNumSubRegIndices(), ",", IndexRange);
}

// The instruction that only jumps, with `bb` for its block and `_` for `$noreg`.
inline std::string describeJump(MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  MachineBasicBlock *Block = MF.CreateMachineBasicBlock();
  MF.push_back(Block);
  TII.insertUnconditionalBranch(*Block, Block, DebugLoc());
  const MachineInstr &Jump = Block->front();
  std::string Text = TII.getName(Jump.getOpcode()).str();
  for (const MachineOperand &Operand : Jump.explicit_operands())
    Text += Operand.isMBB() ? " bb" : Operand.isImm() ? " " + itostr(Operand.getImm()) : " _";
  return Text;
}

inline MachineFunction &addFunction(Module &Probe, MachineModuleInfo &MMI, StringRef Frame) {
  LLVMContext &Context = Probe.getContext();
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                                 Function::ExternalLinkage, Frame, Probe);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", F));
  if (Frame == "kernel")
    F->setCallingConv(CallingConv::AMDGPU_KERNEL);
  if (Frame == "dynamic")
    F->addFnAttr("frame-pointer", "all");
  MachineFunction &MF = MMI.getOrCreateMachineFunction(*F);
  if (Frame == "dynamic") {
    MF.getFrameInfo().setHasCalls(true);
    MF.getFrameInfo().CreateVariableSizedObject(Align(1), nullptr);
    MF.getFrameInfo().CreateStackObject(1 << 20, Align(256), false);
  }
  // As after instruction selection. Until then, AArch64 assumes that it needs a frame pointer.
  MF.getFrameInfo().setMaxCallFrameSize(0);
#if LLVM_VERSION_MAJOR >= 19
  MF.getRegInfo().freezeReservedRegs();
#else
  MF.getRegInfo().freezeReservedRegs(MF);
#endif
  return MF;
}

inline void dumpSample(const Target &Architecture, StringRef System, const std::string &Choice) {
  const Triple TheTriple = tripleOf(Architecture, System);
  const bool IsFeature = Choice.rfind('+', 0) == 0;
  const TargetMachine *TM =
      createMachine(Architecture, TheTriple, IsFeature ? "" : Choice, IsFeature ? Choice : "");
  if (!IsFeature && !Choice.empty() && !TM->getMCSubtargetInfo()->isCPUStringValid(Choice))
    return;
  LLVMContext Context;
  Module Probe("probe", Context);
  Probe.setDataLayout(TM->createDataLayout());
#if LLVM_VERSION_MAJOR >= 20
  MachineModuleInfo MMI(TM);
#else
  MachineModuleInfo MMI(static_cast<const LLVMTargetMachine *>(TM));
#endif
  const std::string Name = join_items(';', TheTriple.getArchName(), System, Choice);
  const auto Print = [&](StringRef Section, const std::string &Key, const std::string &Value) {
    row(ofThisRelease(Section), Key, Value);
    outs().flush();
  };
  MachineFunction &Plain = addFunction(Probe, MMI, "plain");
  Print("sizes", TheTriple.getArchName().str(),
        describeSizes(*Plain.getSubtarget().getRegisterInfo()));
  Print("samples", Name + ";plain", describeSample(Plain));
  Print("samples", Name + ";dynamic", describeSample(addFunction(Probe, MMI, "dynamic")));
  if (TheTriple.getArch() == Triple::amdgcn)
    Print("samples", Name + ";kernel", describeSample(addFunction(Probe, MMI, "kernel")));
  if (System.empty() && Choice.empty())
    Print("jumps", TheTriple.getArchName().str(), describeJump(Plain));
  // Tearing a machine function down is one more chance to abort, and nothing needs it.
  _exit(0);
}

inline void dumpSamples(const std::string &Name, const BackEnd &Target) {
  const Variety Sampled = varietyOf(Name, Target);
  std::set<std::string> Done;
  for (const llvm::Target *Architecture : Target.Registered) {
    const Triple TheTriple = tripleOf(*Architecture);
    const StringRef Proper = TheTriple.getArchName();
    row("architecture", Architecture->getName(), Proper);
    row("architecture", Proper, Proper);
    for (const char *Alias : {"amd64", "i486", "i586", "i686", "ppu"})
      if (Triple(Alias).getArch() == TheTriple.getArch())
        row("architecture", Alias, Proper);
    if (Done.insert(Proper.str()).second)
      for (const std::string &System : Sampled.Systems)
        for (const std::string &Choice : Sampled.Choices)
          inChildProcess([&] { dumpSample(*Architecture, System, Choice); });
  }
}

} // namespace llvm

#endif
