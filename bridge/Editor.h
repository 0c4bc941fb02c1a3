// Applying a script to a live function.
#pragma once

#include "Analyses.h"
#include "LineParser.h"
#include "Verifier.h"

namespace mirkit {

/// What the script leaves alone keeps its object, and with it all that MIR does not show.
class Editor {
public:
  Editor(Pass &Hook, MachineFunction &MF, const Printer &Numbers, const Script &Steps,
         const Phase &Settled);

  void apply();

  /// Where the first new virtual register was named, if there is one.
  std::optional<Place> firstNewRegister() const;

private:
  void editRegister(const RegisterStep &Step);
  void clearStaleFlags();
  BitVector reservedRegisters() const;

  // Frame.cc
  void editAlignment();
  void demandOpenFrame(Place At) const;
  void alignFrame(Align Alignment, Place At);
  void editStack();
  void editStackObject(const StackStep &Step);
  void editConstants();
  void editJumpTables();
  void noteFrameUse(const MachineInstr &MI, Place At);
  void finishFrame();

  // Blocks.cc
  void planBlocks();
  void placeBlocks();
  void addBlock(const BlockStep &Step, MachineBasicBlock &Previous);
  void connect(const BlockStep &Step, MachineBasicBlock &MBB);
  void eraseBlocks();
  void finishNewBlocks();
  void pinLiveOutFlags();

  // Instructions.cc
  void liftInstructions();
  void placeInstructions(const BlockStep &Block, MachineBasicBlock &MBB);
  void bundle(const BlockStep &Block, MachineBasicBlock &MBB);
  void changeInPlace(MachineInstr &MI, const InstructionStep &Step);
  void replaceOperands(MachineInstr &MI, const MachineInstr &Parsed);
  void noteArrival(const MachineInstr &MI, Place At);

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const Script &Steps;
  const Phase &Settled;
  Verifier Checks;
  Analyses Live;
  LineParser Parser;
  Changes Changed;

  std::vector<MachineInstr *> OldInstructions;
  /// The number of the block that each of them ends up in.
  DenseMap<const MachineInstr *, int64_t> Destination;
  SmallVector<MachineBasicBlock *> RemovedBlocks;
  const bool HadFramePointer;
  const BitVector WereReserved;
  /// An instruction has arrived that must run between the prologue and the epilogue.
  bool NeedsFrame = false;
};

} // namespace mirkit
