// LLVM's own MIR parser, applied to single lines of a function that is already there.
#pragma once

#include "Channel.h"
#include "Printer.h"
#include "Script.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/SourceMgr.h"

namespace mirkit {

/// Every number in a line means the live object that it was printed from.
class LineParser {
public:
  LineParser(MachineFunction &MF, const Printer &Numbers);
  LineParser(const LineParser &) = delete;
  ~LineParser();

  /// A new instruction, in no block.
  MachineInstr &instruction(const InstructionStep &Step);
  /// A new block, at the end of the function.
  MachineBasicBlock &newBlock(Place At, int64_t Number, StringRef Header);
  MachineBasicBlock &block(Place At, int64_t Number) const;
  void replaceLiveIns(Place At, StringRef Line, MachineBasicBlock &MBB);
  Constant &constant(Place At, StringRef Text) const;

  void declare(const RegisterStep &Step);
  void declare(const LiveInStep &Step);
  /// Gives each virtual register the class that the edit has named. Returns those that changed.
  SmallVector<Register> settleClasses();

  /// Where each new virtual register is first named.
  DenseMap<Register, Place> NewRegisters;

  PerFunctionMIParsingState &slots() { return State; }

private:
  void numberFrame();
  void numberRegisters();
  void numberMetadata(StringRef Text);
  void noteNewRegisters(Place At);
  std::optional<std::string> tryParse(StringRef Text);
  MachineInstr &parseInstruction(Place At, StringRef Text);
  MachineInstr &takeParsed(Place At);
  MachineInstr &wave32Instruction(Place At, StringRef Text);
  void restoreSymbols(MachineInstr &MI);
  Register namedRegister(Place At, StringRef Text);

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const Printer &Numbers;
  SourceMgr Sources;
  SlotMapping IRSlots;
  PerFunctionMIParsingState State;
  /// Lines are parsed into this. It stays outside the function, where it would use up a number.
  MachineBasicBlock *Scratch;
  SmallVector<MCSymbol *> Labels;
  unsigned KnownRegisters;
};

} // namespace mirkit
