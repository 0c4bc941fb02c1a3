// What the parts of the dumper share: a back end, and how rows are spelt.

#ifndef MIRKIT_ROWS_H
#define MIRKIT_ROWS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Target/TargetMachine.h"

#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

#include <map>
#include <set>

namespace llvm {

// One back end, seen through each of its architectures (`x86` and `x86-64`, say). What any of
// them allows counts as allowed.
struct BackEnd {
  std::set<std::string> Architectures;
  std::vector<const TargetSubtargetInfo *> Subtargets;
  std::vector<const Target *> Registered;

  const TargetInstrInfo &instrs() const { return *Subtargets.front()->getInstrInfo(); }
  const TargetRegisterInfo &registers() const { return *Subtargets.front()->getRegisterInfo(); }
};

inline void row(StringRef Section, StringRef Name, const Twine &Value = "") {
  outs() << Section << '\t' << Name << '\t' << Value << '\n';
}

inline std::string letters(std::initializer_list<std::pair<char, bool>> Flags) {
  std::string Letters;
  for (const auto &Flag : Flags)
    if (Flag.second)
      Letters += Flag.first;
  return Letters;
}

inline std::string registerName(const TargetRegisterInfo &TRI, unsigned Reg) {
  return StringRef(TRI.getName(Reg)).lower();
}

inline std::string className(const TargetRegisterInfo &TRI, unsigned ID) {
  return StringRef(TRI.getRegClassName(TRI.getRegClass(ID))).lower();
}

// A section that holds numbers, which mean something in one release alone.
inline std::string ofThisRelease(StringRef Section) {
  return (Section + " " + Twine(LLVM_VERSION_MAJOR)).str();
}

// The numbers below `End` that are members, as the lengths of gaps and runs by turns.
inline std::string runs(unsigned End, function_ref<bool(unsigned)> IsMember) {
  std::vector<std::string> Lengths;
  unsigned Start = 0;
  for (unsigned Number = 0; Number <= End; ++Number) {
    const bool IsInRun = Lengths.size() % 2 == 1;
    if ((Number < End && IsMember(Number)) != IsInRun) {
      Lengths.push_back(utostr(Number - Start));
      Start = Number;
    }
  }
  return join(Lengths, ",");
}

// What `Spell` makes of each number from `First` to just before `End`.
inline std::string list(unsigned First, unsigned End, StringRef Separator,
                        function_ref<std::string(unsigned)> Spell) {
  std::vector<std::string> Items;
  for (unsigned Number = First; Number < End; ++Number)
    Items.push_back(Spell(Number));
  return join(Items, Separator);
}

// Whether the subtarget decides the operand's class, and its `RegClass` only says how.
inline bool classVaries(const MCOperandInfo &Info) {
#if LLVM_VERSION_MAJOR >= 22
  return Info.isLookupRegClassByHwMode();
#else
  return Info.isLookupPtrRegClass();
#endif
}

inline Triple tripleOf(const Target &Architecture, StringRef System = "") {
  const StringRef Name = Architecture.getName();
  const Triple::ArchType Type = Triple::getArchTypeForLLVMName(Name);
  const StringRef Start = Type == Triple::UnknownArch ? Name : Triple::getArchTypeName(Type);
  return System.empty() ? Triple(Start) : Triple(Start + "--" + System);
}

inline TargetMachine *createMachine(const Target &Architecture, const Triple &TheTriple,
                                    StringRef CPU = "", StringRef Features = "") {
#if LLVM_VERSION_MAJOR >= 21
  return Architecture.createTargetMachine(TheTriple, CPU, Features, TargetOptions(), {});
#else
  return Architecture.createTargetMachine(TheTriple.str(), CPU, Features, TargetOptions(), {});
#endif
}

} // namespace llvm

#endif
