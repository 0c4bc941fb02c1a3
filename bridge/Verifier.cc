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

/// The headline and the details, less the function's name and the block's address.
static std::string describe(StringRef Complaint) {
  std::string Text = headline(Complaint).str();
  const StringRef Instruction = instructionIn(Complaint);
  for (StringRef Line : drop_begin(split(Complaint, '\n'))) {
    Line = Line.trim();
    if (Line.starts_with("- instruction:"))
      Text += ("\n  in " + Instruction).str();
    else if (Line.consume_front("- basic block: "))
      Text += Instruction.empty() ? ("\n  in " + Line.split(' ').first).str() : "";
    else if (!Line.empty() && !Line.starts_with("- function:")) {
      Line.consume_front("- ");
      Text += ("\n  " + Line).str();
    }
  }
  return Text;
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
  std::vector<std::string> New = complaints(Repaired);
  for (const StringRef Old : Repaired ? EarlierWithAnalyses : Earlier) {
    auto Same = find_if(New, [&](StringRef Now) { return headline(Now) == headline(Old); });
    if (Same != New.end())
      New.erase(Same);
  }
  if (New.empty())
    return;
  // Lead with a complaint about a line that the user touched.
  const auto Lead = find_if(New, [&](StringRef Now) { return Edited.contains(culprit(Now)); });
  if (Lead != New.end())
    std::rotate(New.begin(), Lead, Lead + 1);
  const StringRef Complaint = New.front();
  std::string Why = "llc's verifier rejects the edited code: " + describe(Complaint);
  for (const StringRef Other : drop_begin(New))
    Why += "\nand: " + describe(Other);
  const MachineInstr *MI = culprit(Complaint);
  const Place At = MI ? InstructionPlaces.lookup(MI) : BlockPlaces.lookup(blockIn(Complaint));
  refuse(At ? At : Otherwise, Why);
}

/// The verifier names an instruction only by printing it.
const MachineInstr *Verifier::culprit(StringRef Complaint) const {
  const MachineBasicBlock *MBB = blockIn(Complaint);
  if (!MBB)
    return nullptr;
  const StringRef Wanted = instructionIn(Complaint);
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  const MachineInstr *Found = nullptr;
  for (const MachineInstr &MI : MBB->instrs()) {
    if (!Wanted.contains(TII.getName(MI.getOpcode())))
      continue;
    std::string Text;
    raw_string_ostream Stream(Text);
    MI.print(Stream);
    if (StringRef(Text).trim() == Wanted && (!Found || Edited.contains(&MI)))
      Found = &MI;
  }
  return Found;
}

const MachineBasicBlock *Verifier::blockIn(StringRef Complaint) const {
  unsigned Number = 0;
  const bool IsNamed = !detail(Complaint, "- basic block: %bb.").consumeInteger(10, Number);
  return IsNamed && Number < MF.getNumBlockIDs() ? MF.getBlockNumbered(Number) : nullptr;
}

} // namespace mirkit
