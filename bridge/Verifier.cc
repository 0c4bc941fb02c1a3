#include "Verifier.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace mirkit {

static StringRef headline(StringRef Complaint) { return Complaint.split(" ***").first; }

/// The rest of the line that starts with `Label`.
static StringRef detail(StringRef Complaint, StringRef Label) {
  return Complaint.split(Label).second.split('\n').first.trim();
}

static StringRef instructionIn(StringRef Complaint) {
  const StringRef Text = detail(Complaint, "- instruction:");
  // A slot index may come first.
  return Text.contains('\t') ? Text.split('\t').second : Text;
}

Verifier::Verifier(Pass &Hook, const MachineFunction &MF)
    : Hook(Hook), MF(MF), Earlier(complaints(false)), EarlierWithAnalyses(complaints(true)) {}

std::vector<std::string> Verifier::complaints(bool WithAnalyses) const {
  std::string Report;
  raw_string_ostream Stream(Report);
  MF.verify(WithAnalyses ? &Hook : nullptr, nullptr, &Stream, /*AbortOnError=*/false);
  std::vector<std::string> Complaints;
  for (const StringRef Complaint : drop_begin(split(Report, "*** Bad machine code: ")))
    Complaints.push_back(Complaint.str());
  return Complaints;
}

void Verifier::check(bool Repaired, Place Otherwise) const {
  std::vector<std::string> Allowed = Repaired ? EarlierWithAnalyses : Earlier;
  for (StringRef Complaint : complaints(Repaired)) {
    auto Same =
        find_if(Allowed, [&](StringRef Old) { return headline(Old) == headline(Complaint); });
    if (Same != Allowed.end()) {
      Allowed.erase(Same);
      continue;
    }
    std::string Why = ("llc's verifier rejects the edited code: " + headline(Complaint)).str();
    if (const StringRef Instruction = instructionIn(Complaint); !Instruction.empty())
      Why += ("\n  in " + Instruction).str();
    const Place At = placeOf(Complaint);
    refuse(At ? At : Otherwise, Why);
  }
}

Place Verifier::placeOf(StringRef Complaint) const {
  StringRef Block = detail(Complaint, "- basic block: %bb."), Wanted = instructionIn(Complaint);
  int Number = 0;
  if (Block.consumeInteger(10, Number) || !BlockPlaces.contains(Number))
    return {};
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (const MachineInstr &MI : MF.getBlockNumbered(Number)->instrs()) {
    if (!Wanted.contains(TII.getName(MI.getOpcode())))
      continue;
    std::string Text;
    raw_string_ostream Stream(Text);
    MI.print(Stream);
    if (StringRef(Text).trim() == Wanted)
      return InstructionPlaces.lookup(&MI);
  }
  return BlockPlaces.lookup(Number);
}

} // namespace mirkit
