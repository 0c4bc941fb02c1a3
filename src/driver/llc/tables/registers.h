// A target's registers by number: their units, sub-registers, classes, masks and pressure sets.
// src/target/machine/registers.rs reads these rows.

#ifndef MIRKIT_REGISTERS_H
#define MIRKIT_REGISTERS_H

#include "rows.h"

namespace llvm {

// Numbers the distinct lists. Told relative to their register, most registers share theirs.
class Shapes {
  std::map<std::string, size_t> Numbers;
  std::vector<std::string> Lists;

public:
  std::string number(const std::vector<std::string> &Items) {
    const auto Entry = Numbers.emplace(join(Items, ","), Lists.size());
    if (Entry.second)
      Lists.push_back(Entry.first->first);
    return utostr(Entry.first->second);
  }

  std::string all() const { return join(Lists, " "); }
};

inline std::string hex(LaneBitmask Lanes) { return utohexstr(Lanes.getAsInteger()); }

inline std::string pressureSets(const int *Sets) {
  std::vector<std::string> Numbers;
  for (; *Sets != -1; ++Sets)
    Numbers.push_back(itostr(*Sets));
  return join(Numbers, ",");
}

inline void dumpUnits(const TargetRegisterInfo &TRI, StringRef Section) {
  Shapes Lists;
  int64_t Previous = 0;
  row(Section, "units", list(1, TRI.getNumRegs(), " ", [&](unsigned Reg) {
        const int64_t Base = Previous;
        std::vector<std::string> Units;
        for (MCRegUnitMaskIterator It(Reg, &TRI); It.isValid(); ++It) {
          const auto Unit = static_cast<unsigned>((*It).first);
          if (Units.empty())
            Previous = Unit;
          // Older releases give no lanes to the unit of a register without parts.
          const LaneBitmask Lanes = (*It).second.none() ? LaneBitmask::getAll() : (*It).second;
          Units.push_back(itostr(Unit - Previous) + ':' + hex(Lanes));
        }
        return itostr(Previous - Base) + ';' + Lists.number(Units);
      }));
  row(Section, "unit-shapes", Lists.all());
  row(Section, "unit-pressure", list(0, TRI.getNumRegUnits(), " ", [&](unsigned Number) {
#if LLVM_VERSION_MAJOR >= 22
        const auto Unit = static_cast<MCRegUnit>(Number);
#else
        const unsigned Unit = Number;
#endif
        return utostr(TRI.getRegUnitWeight(Unit)) + ';' +
               pressureSets(TRI.getRegUnitPressureSets(Unit));
      }));
}

inline void dumpSubRegisters(const TargetRegisterInfo &TRI) {
  Shapes Lists;
  std::vector<std::set<unsigned>> Within(TRI.getNumSubRegIndices());
  const std::string Section = ofThisRelease("sub-registers");
  row(Section, "of", list(1, TRI.getNumRegs(), " ", [&](unsigned Reg) {
        std::map<unsigned, int64_t> Subs;
        for (MCSubRegIndexIterator It(Reg, &TRI); It.isValid(); ++It) {
          Subs[It.getSubRegIndex()] = It.getSubReg();
          for (MCSubRegIndexIterator Inner(It.getSubReg(), &TRI); Inner.isValid(); ++Inner)
            Within[It.getSubRegIndex()].insert(Inner.getSubRegIndex());
        }
        std::vector<std::string> Items;
        Items.reserve(Subs.size());
        for (const auto &Sub : Subs)
          Items.push_back(utostr(Sub.first) + ':' + itostr(Sub.second - Reg));
        return Lists.number(Items);
      }));
  row(Section, "shapes", Lists.all());
  // For a pair that no register has, `composeSubRegIndices` gives anything at all.
  row(ofThisRelease("compositions"), "of", list(1, Within.size(), " ", [&](unsigned Outer) {
        std::vector<std::string> Items;
        for (const unsigned Inner : Within[Outer])
          Items.push_back(utostr(Inner) + ':' + utostr(TRI.composeSubRegIndices(Outer, Inner)));
        return join(Items, ",");
      }));
}

inline std::string describeClass(const TargetRegisterInfo &TRI, unsigned ID) {
  const TargetRegisterClass *Class = TRI.getRegClass(ID);
  return join_items(';', className(TRI, ID),
                    letters({{'a', Class->isAllocatable()}, {'d', Class->HasDisjunctSubRegs}}),
                    hex(Class->getLaneMask()), utostr(TRI.getRegClassWeight(Class).RegWeight),
                    pressureSets(TRI.getRegClassPressureSets(Class)));
}

inline std::string describeContents(const TargetRegisterInfo &TRI, unsigned ID) {
  const TargetRegisterClass *Class = TRI.getRegClass(ID);
  return join_items(
      ';', runs(TRI.getNumRegs(), [&](unsigned Reg) { return Reg != 0 && Class->contains(Reg); }),
      runs(TRI.getNumRegClasses(),
           [&](unsigned Other) { return Class->hasSubClassEq(TRI.getRegClass(Other)); }));
}

inline void dumpRegisterFile(const TargetRegisterInfo &TRI) {
  const std::string Section = ofThisRelease("registers");
  dumpUnits(TRI, Section);
  row(Section, "indices", list(1, TRI.getNumSubRegIndices(), " ", [&](unsigned Index) {
        return std::string(TRI.getSubRegIndexName(Index)) + ';' +
               hex(TRI.getSubRegIndexLaneMask(Index));
      }));
  row(Section, "classes",
      list(0, TRI.getNumRegClasses(), " ", [&](unsigned ID) { return describeClass(TRI, ID); }));
  for (unsigned ID = 0; ID < TRI.getNumRegClasses(); ++ID)
    row(ofThisRelease("class-contents"), utostr(ID), describeContents(TRI, ID));
  row(Section, "masks", list(0, TRI.getRegMasks().size(), " ", [&](unsigned ID) {
        return StringRef(TRI.getRegMaskNames()[ID]).lower() + ';' +
               runs(TRI.getNumRegs(), [&](unsigned Reg) {
                 return Reg != 0 && !MachineOperand::clobbersPhysReg(TRI.getRegMasks()[ID], Reg);
               });
      }));
  row(Section, "pressure-sets", list(0, TRI.getNumRegPressureSets(), " ", [&](unsigned ID) {
        return std::string(TRI.getRegPressureSetName(ID));
      }));
  dumpSubRegisters(TRI);
}

} // namespace llvm

#endif
