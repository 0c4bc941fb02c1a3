#include "Script.h"

namespace mirkit {

static bool fromJSON(const json::Value &Value, Phase &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("allocation_begun", Out.AllocationBegun) &&
         Keys.map("sole_allocator", Out.SoleAllocator) &&
         Keys.map("frame_is_final", Out.FrameIsFinal) &&
         Keys.map("frame_may_be_final", Out.FrameMayBeFinal) &&
         Keys.map("jump_tables_are_final", Out.JumpTablesAreFinal);
}

static bool fromJSON(const json::Value &Value, Position &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("pass", Out.Pass) && Keys.map("instance", Out.Instance) &&
         Keys.map("before", Out.Before);
}

static bool fromJSON(const json::Value &Value, Stop &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("where", Out.Where) && Keys.map("settled", Out.Settled) &&
         Keys.map("functions", Out.Functions);
}

static bool fromJSON(const json::Value &Value, Overrides &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("object_name", Out.ObjectName) &&
         Keys.map("fuses_floats", Out.FusesFloats) && Keys.map("no_infinities", Out.NoInfinities) &&
         Keys.map("no_nans", Out.NoNaNs) && Keys.map("single_thread", Out.SingleThread);
}

bool fromJSON(const json::Value &Value, Plan &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("module_name", Out.ModuleName) && Keys.map("stops", Out.Stops) &&
         Keys.map("selected", Out.Selected) && Keys.map("allocated", Out.Allocated) &&
         Keys.map("send_module", Out.SendModule) && Keys.map("traces", Out.Traces) &&
         Keys.map("options", Out.Options);
}

static bool fromJSON(const json::Value &Value, InstructionStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("old", Out.Old) && Keys.map("text", Out.Text) &&
         Keys.map("moved", Out.Moved) && Keys.map("keeps_memory", Out.KeepsMemory) &&
         Keys.map("no_merge", Out.NoMerge) && Keys.map("mmra", Out.MMRA) &&
         Keys.map("bundled", Out.Bundled);
}

static bool fromJSON(const json::Value &Value, Edge &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("block", Out.Block) && Keys.map("weight", Out.Weight);
}

static bool fromJSON(const json::Value &Value, BlockStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("number", Out.Number) &&
         Keys.map("header", Out.Header) && Keys.map("alignment", Out.Alignment) &&
         Keys.map("call_frame_size", Out.CallFrameSize) && Keys.map("successors", Out.Successors) &&
         Keys.map("live_ins", Out.LiveIns) && Keys.map("guess_successors", Out.GuessSuccessors) &&
         Keys.map("instructions", Out.Instructions);
}

static bool fromJSON(const json::Value &Value, RegisterStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("id", Out.Id) && Keys.map("class", Out.Class) &&
         Keys.map("preferred", Out.Preferred);
}

static bool fromJSON(const json::Value &Value, LiveInStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("register", Out.Register) &&
         Keys.map("virtual", Out.Virtual);
}

static bool fromJSON(const json::Value &Value, StackStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("id", Out.Id) && Keys.map("size", Out.Size) &&
         Keys.map("alignment", Out.Alignment) && Keys.map("offset", Out.Offset) &&
         Keys.map("fixed", Out.Fixed) && Keys.map("spill_slot", Out.SpillSlot) &&
         Keys.map("removed", Out.Removed);
}

static bool fromJSON(const json::Value &Value, ConstantStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("id", Out.Id) && Keys.map("value", Out.Value) &&
         Keys.map("alignment", Out.Alignment);
}

static bool fromJSON(const json::Value &Value, JumpTableStep &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("id", Out.Id) && Keys.map("blocks", Out.Blocks);
}

bool fromJSON(const json::Value &Value, Script &Out, json::Path Path) {
  json::ObjectMapper Keys(Value, Path);
  return Keys && Keys.map("at", Out.At) && Keys.map("old_instructions", Out.OldInstructions) &&
         Keys.map("alignment", Out.Alignment) && Keys.map("max_alignment", Out.MaxAlignment) &&
         Keys.map("has_calls", Out.HasCalls) && Keys.map("adjusts_stack", Out.AdjustsStack) &&
         Keys.map("registers", Out.Registers) && Keys.map("live_ins", Out.LiveIns) &&
         Keys.map("stack", Out.Stack) && Keys.map("constants", Out.Constants) &&
         Keys.map("jump_tables", Out.JumpTables) && Keys.map("blocks", Out.Blocks) &&
         Keys.map("frame_at", Out.FrameAt);
}

} // namespace mirkit
