// MIR text of live functions, in time that does not grow with the size of the module.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"

namespace mirkit {
using namespace llvm;

/// printMIR numbers all of a module's metadata afresh for each function. So the function is
/// printed in a module of its own, and its numbers are then replaced with those of one table that
/// grows through the compile. They are llc's own as long as functions arrive in module order.
class Printer {
public:
  Printer(Module &M, MachineModuleInfo &MMI);

  /// Numbers the metadata of `F`. Called for every function, printed or not, so that the numbers
  /// do not depend on which ones mirkit asks for.
  void meet(const Function &F);

  std::string print(MachineFunction &MF);
  std::string printModule();

  /// Defines the locations and variables of the function that was printed last, with their scopes
  /// and files, but for those that an earlier call has defined. The module comes too late for that.
  std::string printNewDebugNodes();

  /// What `!Number` means in the function that was printed last, or null.
  MDNode *node(unsigned Number) const;

private:
  void number(const Function &F);
  std::string printWhereItIs(MachineFunction &MF);
  std::string printAlone(MachineFunction &MF);
  bool hasUnnamedTypes();

  Module &M;
  MachineModuleInfo &MMI;
  ModuleSlotTracker Tracker;
  AbstractSlotTrackerStorage *Table = nullptr;
  DenseSet<const Function *> Met, Numbered;
  DenseMap<unsigned, const MDNode *> LastPrinted;
  DenseSet<const MDNode *> Defined;
  std::optional<bool> UnnamedTypes;
};

} // namespace mirkit
