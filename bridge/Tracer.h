// Shows mirkit a function after each pass that changed it. The compile waits for no answer.
#pragma once

#include "Channel.h"
#include "Printer.h"

namespace mirkit {

class Tracer {
public:
  /// Tells mirkit the passes and the module's functions, and learns which of those it wants.
  Tracer(const Module &M, Printer &Text, json::Array Passes);

  void visit(MachineFunction &MF, int64_t PassIndex);

private:
  Printer &Text;
  /// Sorted, or absent for all functions.
  std::optional<std::vector<std::string>> Wanted;
  /// Of each function that has been shown: its number, and its fingerprint at the time.
  DenseMap<const Function *, std::pair<int64_t, uint64_t>> Shown;
};

} // namespace mirkit
