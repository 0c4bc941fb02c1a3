// What mirkit asks for: where to stop, and how to edit a function. See
// src/driver/llc/edit/script.rs.
#pragma once

#include "Channel.h"

namespace mirkit {

/// What earlier passes have settled for good.
struct Phase {
  bool AllocationBegun = false;
  /// No other round of allocation comes before or after the latest one.
  bool SoleAllocator = false;
  bool FrameIsFinal = false;
  /// The pass that lays out the frame has a name that mirkit does not know, and may have run.
  bool FrameMayBeFinal = false;
  bool JumpTablesAreFinal = false;
};

struct Position {
  std::string Pass;
  int64_t Instance = 0;
  bool Before = false;
};

struct Stop {
  Position Where;
  Phase Settled;
  /// Absent for all of them.
  std::optional<std::vector<std::string>> Functions;
};

/// What the compile that the user asked for has in its TargetOptions, and this run would not.
struct Overrides {
  /// Absent if the compiler has the right one.
  std::optional<std::string> ObjectName;
  /// clang takes these from the language's options, which it does not read for IR.
  bool FusesFloats = false, NoInfinities = false, NoNaNs = false, SingleThread = false;
};

struct Plan {
  std::string ModuleName;
  Overrides Options;
  std::vector<Stop> Stops;
  /// Where GlobalISel and register allocation end, if this compile has them.
  std::optional<Position> Selected, Allocated;
  bool SendModule = false;
  /// Every change is shown, as Tracer does it.
  bool Traces = false;
};

struct InstructionStep {
  Place At;
  /// Which of the function's instructions this is, counted from its start. Absent for a new one.
  std::optional<int64_t> Old;
  /// Absent if unchanged.
  std::optional<std::string> Text;
  bool Moved = false;
  /// `Text` leaves out the memory operands, which stay.
  bool KeepsMemory = false;
  /// `Text` also leaves out the flag and the node that llc's parser does not know.
  bool NoMerge = false;
  std::optional<int64_t> MMRA;
  /// In one bundle with the instruction before it.
  bool Bundled = false;
};

struct Edge {
  int64_t Block = 0;
  std::optional<int64_t> Weight;
};

struct BlockStep {
  Place At;
  int64_t Number = 0;
  /// The label line of a new block.
  std::optional<std::string> Header;
  // Each of these is absent if unchanged.
  std::optional<int64_t> Alignment, CallFrameSize;
  std::optional<std::vector<Edge>> Successors;
  std::optional<std::string> LiveIns;
  bool GuessSuccessors = false;
  std::vector<InstructionStep> Instructions;
};

struct RegisterStep {
  Place At;
  int64_t Id = 0;
  std::string Class, Preferred;
};

struct LiveInStep {
  Place At;
  std::string Register, Virtual;
};

struct StackStep {
  Place At;
  int64_t Id = 0, Size = 0, Alignment = 1, Offset = 0;
  bool Fixed = false, SpillSlot = false, Removed = false;
};

struct ConstantStep {
  Place At;
  int64_t Id = 0;
  std::string Value;
  std::optional<int64_t> Alignment;
};

struct JumpTableStep {
  Place At;
  int64_t Id = 0;
  std::vector<int64_t> Blocks;
};

struct Script {
  /// The first difference, for faults that have no better place.
  Place At;
  /// The first difference in `frameInfo`.
  Place FrameAt;
  int64_t OldInstructions = 0;
  std::optional<int64_t> Alignment, MaxAlignment;
  bool HasCalls = false, AdjustsStack = false;
  std::vector<RegisterStep> Registers;
  std::vector<LiveInStep> LiveIns;
  std::vector<StackStep> Stack;
  std::vector<ConstantStep> Constants;
  std::vector<JumpTableStep> JumpTables;
  /// The whole body as it is to be. What is not listed goes.
  std::vector<BlockStep> Blocks;
};

bool fromJSON(const json::Value &Value, Plan &Out, json::Path Path);
bool fromJSON(const json::Value &Value, Script &Out, json::Path Path);

} // namespace mirkit
