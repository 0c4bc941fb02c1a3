// The plugin's entry: passes of our own, slipped into a pipeline that is already scheduled.
//
// TargetPassConfig::insertPass could follow only some passes, and precede none. Going round the
// scheduler also means that no hook can change which analyses run, or when.

#include "Editor.h"
#include "Tracer.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"

namespace mirkit {
namespace {

/// The state of one compile.
struct Session {
  /// A function's latest edit, which a later pass may turn out to undo.
  struct Edited {
    int64_t Stop;
    Place At;
  };

  Session(const Plan &Request, Module &M, MachineModuleInfo &MMI)
      : Request(Request), MMI(MMI), Text(M, MMI) {}

  void visit(Pass &Hook, MachineFunction &MF, int64_t StopIndex);
  void checkSelected(const MachineFunction &MF) const;
  void checkAllocated(const MachineFunction &MF) const;

  const Plan &Request;
  MachineModuleInfo &MMI;
  Printer Text;
  std::optional<Tracer> Trace;
  DenseMap<const Function *, Edited> Edits, NewRegisters;
};

void Session::visit(Pass &Hook, MachineFunction &MF, int64_t StopIndex) {
  const Stop &Here = Request.Stops[StopIndex];
  std::string Name = utf8(MF.getName());
  Text.meet(MF.getFunction());
  // mirkit has sorted the names.
  if (Here.Functions && !binary_search(*Here.Functions, Name))
    return;
  setSubject(Name, StopIndex);
  const std::string Printed = Text.print(MF);
  send(json::Object{{"kind", "function"},
                    {"function", Name},
                    {"stop", StopIndex},
                    {"debug_nodes", utf8(Text.printNewDebugNodes())}},
       Printed);
  auto Steps = receiveAs<std::optional<Script>>();
  if (!Steps)
    return;
  Edits[&MF.getFunction()] = {StopIndex, Steps->At};
  checkSelected(MF);
  Editor Edit(Hook, MF, Text, *Steps, Here.Settled);
  Edit.apply();
  if (std::optional<Place> At = Edit.firstNewRegister())
    NewRegisters[&MF.getFunction()] = {StopIndex, *At};
}

void Session::checkSelected(const MachineFunction &MF) const {
  auto Edit = Edits.find(&MF.getFunction());
  if (Edit == Edits.end() || !MF.getProperties().hasFailedISel())
    return;
  setSubject(MF.getName(), Edit->second.Stop);
  refuse(Edit->second.At, "GlobalISel gives up on this function, and its fallback starts again "
                          "from the IR, which would discard the edit; stop after finalize-isel");
}

/// Some targets allocate in rounds, each for its own classes, and pass over the rest in silence.
void Session::checkAllocated(const MachineFunction &MF) const {
  auto Edit = NewRegisters.find(&MF.getFunction());
  if (Edit == NewRegisters.end())
    return;
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB.instrs())
      for (const MachineOperand &Operand : MI.operands())
        if (Operand.isReg() && Operand.getReg().isVirtual() && !Operand.isDebug()) {
          setSubject(MF.getName(), Edit->second.Stop);
          refuse(Edit->second.At, "registers of this class have been allocated already, so a new "
                                  "virtual one would never get a home; stop earlier");
        }
}

class Hook : public FunctionPass {
public:
  using Action = std::function<void(Pass &, MachineFunction &)>;

  Hook(MachineModuleInfo &MMI, Action Run) : FunctionPass(Id), MMI(MMI), Run(std::move(Run)) {}
  StringRef getPassName() const override { return "mirkit bridge"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override { Usage.setPreservesAll(); }

  bool runOnFunction(Function &F) override {
    if (MachineFunction *MF = MMI.getMachineFunction(F))
      Run(*this, *MF);
    return false;
  }

private:
  static inline char Id;
  MachineModuleInfo &MMI;
  Action Run;
};

/// A manager's list of passes is open to its subclasses.
struct Managers : PMDataManager {
  static SmallVectorImpl<Pass *> &passesOf(PMDataManager &Manager) {
    return Manager.*&Managers::PassVector;
  }
};

struct Scheduled {
  Pass *Itself;
  PMDataManager *Manager;
  StringRef Name;
};

/// Lists passes in the order of `-debug-pass=Arguments`, unnamed ones included.
void flatten(PMDataManager &Manager, std::vector<Scheduled> &Pipeline) {
  for (Pass *Next : Managers::passesOf(Manager)) {
    if (PMDataManager *Inner = Next->getAsPMDataManager()) {
      flatten(*Inner, Pipeline);
      continue;
    }
    const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Next->getPassID());
    Pipeline.push_back({Next, &Manager, Info ? Info->getPassArgument() : ""});
  }
}

bool runsOnFunctions(const Scheduled &Next) {
  return Next.Manager->getPassManagerType() == PMT_FunctionPassManager;
}

/// Puts `New` at `Where`, behind any hook that is there already.
void insert(Pass *New, const Position &Where, ArrayRef<Scheduled> Pipeline) {
  int64_t Seen = 0;
  const Scheduled *Anchor = find_if(Pipeline, [&](const Scheduled &Next) {
    return Next.Name == Where.Pass && Seen++ == Where.Instance;
  });
  // A module pass such as the outliner has its hooks in the managers on either side of it.
  bool Behind = !Where.Before;
  if (Anchor != Pipeline.end() && !runsOnFunctions(*Anchor)) {
    Anchor += Behind ? 1 : -1;
    Behind = !Behind;
  }
  if (Anchor == Pipeline.end() || !runsOnFunctions(*Anchor))
    refuse({}, "the bridge cannot stop at " + Where.Pass + "," + Twine(Where.Instance));

  SmallVectorImpl<Pass *> &Passes = Managers::passesOf(*Anchor->Manager);
  const Scheduled *Follower = Behind ? Anchor + 1 : Anchor;
  Pass **Slot = Follower == Pipeline.end() ? Passes.end() : find(Passes, Follower->Itself);
  New->setResolver(new AnalysisResolver(*Anchor->Manager));
  Passes.insert(Slot, New);
}

/// Whether it works on machine code, and is there to change that.
bool mayChangeCode(const Scheduled &Next) {
  AnalysisUsage Usage;
  Next.Itself->getAnalysisUsage(Usage);
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Next.Itself->getPassID());
  return is_contained(Usage.getRequiredSet(), &MachineModuleInfoWrapperPass::ID) &&
         !(Info && Info->isAnalysis()) && Next.Name != "machineverifier";
}

/// Follows every such pass, named or not, so that none is blamed for the work of another.
void installTrace(Session &State, const Module &M, const Pass *Installer,
                  ArrayRef<Scheduled> Pipeline) {
  json::Array Passes;
  StringMap<int64_t> Runs;
  for (const Scheduled &Next : Pipeline.drop_back()) {
    const Position Where{Next.Name.str(), Runs[Next.Name]++, /*Before=*/false};
    const bool HasPlace = runsOnFunctions(Next) || runsOnFunctions(*std::next(&Next));
    if (Next.Itself == Installer || !HasPlace || !mayChangeCode(Next))
      continue;
    auto Visit = [&State, Index = static_cast<int64_t>(Passes.size())](
                     Pass &, MachineFunction &MF) { State.Trace->visit(MF, Index); };
    insert(new Hook(State.MMI, Visit), Where, Pipeline);
    Passes.push_back(json::Array{Where.Pass, utf8(Next.Itself->getPassName())});
  }
  State.Trace.emplace(M, State.Text, std::move(Passes));
}

/// The first pass to run. By then the pipeline is complete, and no function pass has started.
class Installer : public ModulePass {
public:
  explicit Installer(Plan Request) : ModulePass(Id), Request(std::move(Request)) {}
  StringRef getPassName() const override { return "mirkit bridge"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineModuleInfoWrapperPass>();
    Usage.setPreservesAll();
  }

  bool runOnModule(Module &M) override {
    MachineModuleInfo &MMI = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    State = std::make_unique<Session>(Request, M, MMI);
    M.setModuleIdentifier(Request.ModuleName);
    std::vector<Scheduled> Pipeline;
    flatten(getResolver()->getPMDataManager(), Pipeline);
    auto Add = [&](const Position &Where, Hook::Action Run) {
      insert(new Hook(MMI, std::move(Run)), Where, Pipeline);
    };
    if (Request.Traces)
      installTrace(*State, M, this, Pipeline);
    if (Request.Selected)
      Add(*Request.Selected, [this](Pass &, MachineFunction &MF) { State->checkSelected(MF); });
    if (Request.Allocated)
      Add(*Request.Allocated, [this](Pass &, MachineFunction &MF) { State->checkAllocated(MF); });
    for (int64_t Index = 0; Index < static_cast<int64_t>(Request.Stops.size()); ++Index)
      Add(Request.Stops[Index].Where,
          [this, Index](Pass &Here, MachineFunction &MF) { State->visit(Here, MF, Index); });
    return false;
  }

  bool doFinalization(Module &) override {
    if (State)
      send(json::Object{{"kind", "end"}}, Request.SendModule ? State->Text.printModule() : "");
    return false;
  }

private:
  static inline char Id;
  const Plan Request;
  std::unique_ptr<Session> State;
};

void impose(const Overrides &Wanted, TargetOptions &Options) {
  if (Wanted.ObjectName)
    Options.ObjectFilenameForDebug = *Wanted.ObjectName;
  if (Wanted.FusesFloats)
    Options.AllowFPOpFusion = FPOpFusion::Fast;
  if (Wanted.SingleThread)
    Options.ThreadModel = ThreadModel::Single;
#if LLVM_VERSION_MAJOR <= 22
  Options.NoInfsFPMath |= Wanted.NoInfinities;
  Options.NoNaNsFPMath |= Wanted.NoNaNs;
#endif
}

void enter(TargetMachine &Machine, PassManagerBase &Manager, TargetPassConfig *) {
  Plan Request = receiveAs<Plan>();
  impose(Request.Options, Machine.Options);
  Manager.add(new Installer(std::move(Request)));
}

RegisterTargetPassConfigCallback Entry(enter);

} // namespace
} // namespace mirkit
