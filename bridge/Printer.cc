#include "Printer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineModuleSlotTracker.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"

namespace mirkit {

/// Nodes that only a machine function has are numbered from here, clear of the module's.
static constexpr unsigned FirstMachineNode = 1'000'000'000;

using NodeList = ModuleSlotTracker::MachineMDNodeListType;

/// The nodes that `Tracker` has numbered, by number.
static std::vector<const MDNode *> nodesOf(const ModuleSlotTracker &Tracker) {
  NodeList List;
  Tracker.collectMDNodes(List, 0, ~0U);
  std::vector<const MDNode *> Nodes(List.size());
  for (auto [Number, Node] : List)
    Nodes[Number] = Node;
  return Nodes;
}

/// Whether the `!` at `At` starts a reference, rather than standing in a string or a name.
static bool startsReference(StringRef Line, size_t At) {
  StringRef Before = Line.take_front(At);
  if (At + 1 == Line.size() || !isDigit(Line[At + 1]) || Before.count('"') % 2)
    return false;
  // llc glues the variables of a shared stack slot together, as in '!6!9'.
  Before = Before.rtrim("!0123456789");
  return !Before.empty() && StringRef(" '({").contains(Before.back());
}

static std::string renumber(StringRef Text, function_ref<unsigned(unsigned)> NewNumber) {
  std::string Result;
  size_t Copied = 0;
  for (size_t At = Text.find('!'); At != StringRef::npos; At = Text.find('!', At + 1)) {
    const size_t LineStart = Text.rfind('\n', At) + 1;
    const StringRef Line = Text.drop_front(LineStart);
    if (Line.starts_with("name:") || !startsReference(Line, At - LineStart))
      continue;
    StringRef Rest = Text.drop_front(At + 1);
    unsigned Number = 0;
    if (Rest.consumeInteger(10, Number))
      continue;
    Result += Text.slice(Copied, At + 1);
    Result += std::to_string(NewNumber(Number));
    Copied = Text.size() - Rest.size();
  }
  return Result += Text.drop_front(Copied);
}

/// A node without a number is printed as its address, which would differ from run to run.
static void hideAddresses(std::string &Text) {
  for (size_t At = Text.find(" <0x"); At != std::string::npos; At = Text.find(" <0x", At + 1)) {
    const size_t Digits = At + 4;
    const size_t End = Text.find_first_not_of("0123456789abcdef", Digits);
    if (End != std::string::npos && Text[End] == '>')
      Text.replace(Digits, End - Digits, "0");
  }
}

/// llc prints the name of a block or a stack object as it is, so a line break in it would end the
/// line. Such a name gets quotes and escapes.
static void quoteLineBreaks(std::string &Text, const MachineFunction &MF) {
  SmallVector<StringRef> Names;
  for (const MachineBasicBlock &MBB : MF)
    if (const BasicBlock *Block = MBB.getBasicBlock())
      Names.push_back(Block->getName());
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (int Index = 0; Index < Frame.getObjectIndexEnd(); ++Index)
    if (!Frame.isDeadObjectIndex(Index) && Frame.getObjectAllocation(Index))
      Names.push_back(Frame.getObjectAllocation(Index)->getName());
  erase_if(Names, [](StringRef Name) { return Name.find_first_of("\r\n") == StringRef::npos; });
  // One name may start with another.
  sort(Names, [](StringRef One, StringRef Other) { return One.size() > Other.size(); });
  for (const StringRef Name : Names) {
    // YAML has indented each line of the body.
    SmallVector<StringRef> Lines;
    Name.split(Lines, '\n');
    const std::string Printed = "." + join(Lines, "\n  ");
    std::string Quoted = ".\"";
    raw_string_ostream Stream(Quoted);
    printEscapedString(Name, Stream);
    Stream << '"';
    for (size_t At = Text.find("\nbody:"); (At = Text.find(Printed, At)) != std::string::npos;)
      Text.replace(At, Printed.size(), Quoted);
  }
}

Printer::Printer(Module &M, MachineModuleInfo &MMI)
    : M(M), MMI(MMI), Tracker(&M, /*ShouldInitializeAllMetadata=*/false) {
  Tracker.setProcessHook(
      [this](AbstractSlotTrackerStorage *Storage, const Module *, bool) { Table = Storage; });
}

void Printer::meet(const Function &F) {
  if (!Met.insert(&F).second)
    return;
  auto First = F.getIterator();
  while (First != M.begin() && !Numbered.contains(&*std::prev(First)))
    --First;
  for (const Function &Next : make_range(First, std::next(F.getIterator())))
    number(Next);
}

void Printer::number(const Function &F) {
  Numbered.insert(&F);
  if (F.isDeclaration() && !F.hasMetadata())
    return;
  Tracker.incorporateFunction(F);
  // A tracker numbers nothing until it is asked for something.
  Argument Stranger(Type::getInt1Ty(M.getContext()));
  Tracker.getLocalSlot(&Stranger);
}

std::string Printer::print(MachineFunction &MF) {
  std::string Text = printAlone(MF);
  // Unnamed globals and types have their numbers only in their own module.
  if (StringRef(Text).contains("<badref>") || (StringRef(Text).contains('`') && hasUnnamedTypes()))
    Text = printWhereItIs(MF);
  hideAddresses(Text);
  quoteLineBreaks(Text, MF);
  return Text;
}

bool Printer::hasUnnamedTypes() {
  if (!UnnamedTypes)
    UnnamedTypes = any_of(M.getIdentifiedStructTypes(), [](auto *T) { return !T->hasName(); });
  return *UnnamedTypes;
}

std::string Printer::printAlone(MachineFunction &MF) {
  Function &F = MF.getFunction();
  Module Alone("", M.getContext());
  Alone.setDataLayout(M.getDataLayout());
  Alone.setTargetTriple(M.getTargetTriple());
  auto Next = std::next(F.getIterator());
  Alone.getFunctionList().splice(Alone.end(), M.getFunctionList(), F.getIterator());
  std::string Text = printWhereItIs(MF);
  M.getFunctionList().splice(Next, Alone.getFunctionList(), F.getIterator());
  return Text;
}

std::string Printer::printWhereItIs(MachineFunction &MF) {
  std::string Text;
  raw_string_ostream Unbuffered(Text);
  // The YAML writer hands over a few bytes at a time.
  raw_ostream &Stream = Unbuffered;
  Stream.SetBufferSize(1 << 15);
  printMIR(Stream, MMI, MF);
  Stream.flush();
  LastPrinted.clear();
  if (!StringRef(Text).contains('!'))
    return Text;

#if LLVM_VERSION_MAJOR >= 22
  auto Lookup = [&](const Function &F) { return MMI.getMachineFunction(F); };
  MachineModuleSlotTracker AsPrinted(Lookup, &MF);
#else
  MachineModuleSlotTracker AsPrinted(MMI, &MF);
#endif
  AsPrinted.incorporateFunction(MF.getFunction());
  AsPrinted.getLocalSlot(&MF.getFunction().getEntryBlock());
  std::vector<const MDNode *> Nodes = nodesOf(AsPrinted);
  NodeList MachineOnly;
  AsPrinted.collectMachineMDNodes(MachineOnly);
  unsigned FirstOwn = Nodes.size() - MachineOnly.size();

  return renumber(Text, [&](unsigned Printed) {
    if (Printed >= Nodes.size())
      return Printed;
    unsigned Number = FirstMachineNode + Printed - FirstOwn;
    if (Printed < FirstOwn) {
      Table->createMetadataSlot(Nodes[Printed]);
      Number = Table->getMetadataSlot(Nodes[Printed]);
    }
    LastPrinted[Number] = Nodes[Printed];
    return Number;
  });
}

std::string Printer::printModule() {
  std::string Text;
  raw_string_ostream Stream(Text);
  printMIR(Stream, M);
  if (!Table)
    return Text;
  for (const Function &F : M)
    number(F);
  ModuleSlotTracker AsPrinted(&M);
  const Function &Any = **Met.begin();
  AsPrinted.incorporateFunction(Any);
  AsPrinted.getLocalSlot(&Any.getEntryBlock());
  std::vector<const MDNode *> Nodes = nodesOf(AsPrinted);
  return renumber(Text, [&](unsigned Printed) -> unsigned {
    if (Printed >= Nodes.size())
      return Printed;
    Table->createMetadataSlot(Nodes[Printed]);
    return Table->getMetadataSlot(Nodes[Printed]);
  });
}

std::string Printer::printNewDebugNodes() {
  SmallVector<const MDNode *> Pending;
  for (auto [Number, Node] : LastPrinted)
    if (Number < FirstMachineNode)
      Pending.push_back(Node);
  std::string Text;
  raw_string_ostream Stream(Text);
  while (!Pending.empty()) {
    const MDNode *Node = Pending.pop_back_val();
    if (!isa_and_present<DILocation, DILocalScope, DILocalVariable, DIFile>(Node) ||
        !Defined.insert(Node).second)
      continue;
    Node->print(Stream, Tracker, &M);
    Stream << '\n';
    for (const Metadata *Operand : Node->operands())
      Pending.push_back(dyn_cast_or_null<MDNode>(Operand));
  }
  return Text;
}

MDNode *Printer::node(unsigned Number) const {
  const MDNode *Node = Number < 2 * FirstMachineNode ? LastPrinted.lookup(Number) : nullptr;
  if (!Node) {
    NodeList Found;
    Tracker.collectMDNodes(Found, Number, Number + 1);
    Node = Found.empty() ? nullptr : Found.front().second;
  }
  return const_cast<MDNode *>(Node);
}

} // namespace mirkit
