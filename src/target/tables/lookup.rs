//! Asking about one target's names.

use std::fmt;
use std::sync::OnceLock;

use super::file::StoredTarget;
use super::page::{Description, Entry, Section};
use super::{NameKind, Opcode, RegisterClass, TableSet};
use crate::model::{LlvmVersion, Releases};
use crate::target::machine::RegisterFile;
use crate::targets::Backend;

/// The tables of one target, over one or more releases.
///
/// A name is known if any of the releases has it, on any subtarget. Where they describe it
/// differently, the newest answers. Numbers shift between releases, so narrow the tables with
/// [`at`](Self::at) before trusting one.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    set: &'a TableSet,
    target: &'a StoredTarget,
    releases: Releases,
    is_lent: bool,
}

impl<'a> Tables<'a> {
    pub(super) fn new(set: &'a TableSet, target: &'a StoredTarget) -> Self {
        Self { set, target, releases: Releases::ALL, is_lent: false }
    }

    /// The back end's name in lower case, such as `x86`, `amdgpu` or `ppc`.
    pub fn name(self) -> &'a str {
        &self.target.name
    }

    /// All else that mirkit knows about the target. A fork's tables share LLVM's own back end.
    pub(crate) fn backend(self) -> &'static Backend {
        Backend::named(self.name()).unwrap_or(Backend::OUT_OF_TREE)
    }

    /// The target's names for `-march` and in triples, without the many sub-architectures.
    pub fn architectures(self) -> impl Iterator<Item = &'a str> {
        self.target.architectures.iter().map(String::as_str)
    }

    /// Whether they are mirkit's own, and so those of LLVM itself and not of a fork.
    pub(crate) fn is_built_in(self) -> bool {
        self.set.is_built_in()
    }

    /// What all targets share, in the same releases.
    pub(crate) fn common(self) -> Self {
        Self { target: self.set.common_target(), ..self }
    }

    /// The releases that these tables answer for, oldest first.
    pub fn releases(self) -> impl DoubleEndedIterator<Item = LlvmVersion> + use<'a> {
        let known = self.target.releases.iter().filter_map(|&major| LlvmVersion::new(major));
        known.filter(move |&version| self.releases.contains(version))
    }

    /// These tables for `releases` alone, unless they have none of them, as for LLVM's trunk.
    ///
    /// The tables of [`LlvmVersion::NEWEST`] stand in for [`LlvmVersion::NEWEST_READ`] if it has none.
    pub fn within(self, releases: Releases) -> Option<Self> {
        let own = |releases| {
            let narrowed = Self { releases: self.releases.intersect(releases)?, ..self };
            narrowed.releases().next().map(|_| narrowed)
        };
        own(releases).or_else(|| {
            let (lender, borrower) = (LlvmVersion::NEWEST.major(), LlvmVersion::NEWEST_READ);
            let may_lend = self.is_lent || self.releases.contains(borrower);
            let lent = own(Releases::between(lender, lender))?;
            (may_lend && releases.contains(borrower)).then_some(Self { is_lent: true, ..lent })
        })
    }

    /// Whether they stand in for a later release, which may have more names and other numbers.
    pub(crate) fn is_lent(self) -> bool {
        self.is_lent
    }

    /// The one description that LLVM 23 is known to have changed on every target.
    fn as_lent(self, name: &str, opcode: &'a Opcode) -> &'a Opcode {
        static WITHOUT_IMMEDIATE: OnceLock<Opcode> = OnceLock::new();
        if !self.is_lent || name != "SUBREG_TO_REG" || opcode.operands.len() != 4 {
            return opcode;
        }
        WITHOUT_IMMEDIATE.get_or_init(|| {
            let mut changed = opcode.clone();
            changed.operands.remove(1);
            changed
        })
    }

    /// These tables for one release, if they have it.
    pub fn at(self, version: LlvmVersion) -> Option<Self> {
        self.within(Releases::between(version.major(), version.major()))
    }

    /// These tables from the first of `releases` to the last, or all of them if they have none.
    pub(crate) fn spanning(self, releases: &[LlvmVersion]) -> Self {
        let ends = releases.first().zip(releases.last());
        let run = ends.map(|(first, last)| Releases::between(first.major(), last.major()));
        run.and_then(|run| self.within(run)).unwrap_or(self)
    }

    /// Whether there is such a name.
    pub fn has(self, kind: NameKind, name: &str) -> bool {
        self.newest(kind, name).is_some()
    }

    /// The releases that have such a name, oldest first.
    pub fn releases_with(self, kind: NameKind, name: &str) -> Vec<LlvmVersion> {
        let has = |&version: &_| self.at(version).is_some_and(|tables| tables.has(kind, name));
        self.releases().filter(has).collect()
    }

    /// Every name of a kind, in order. This unpacks them all.
    pub fn names(self, kind: NameKind) -> impl Iterator<Item = &'a str> {
        let entries = self.section(kind).entries();
        entries.filter(move |&entry| self.values(entry).next().is_some()).map(|entry| entry.name)
    }

    /// The description of an opcode.
    pub fn opcode(self, name: &str) -> Option<&'a Opcode> {
        Some(self.as_lent(name, self.newest(NameKind::Opcode, name)?.as_opcode()?))
    }

    /// Each description that an opcode has had, newest first. An instruction of an unknown
    /// release is wrong only if it fits none.
    pub fn opcode_history(
        self,
        name: &str,
    ) -> impl Iterator<Item = (Releases, &'a Opcode)> + use<'a> {
        let history = self.history(self.section(NameKind::Opcode), name);
        let lent = self.is_lent.then(|| self.opcode(name)).flatten();
        history.filter_map(move |(releases, value)| Some((releases, lent.or(value.as_opcode())?)))
    }

    /// Whether a register has a DWARF number in any of the releases, as CFI directives require.
    pub fn has_dwarf_number(self, register: &str) -> bool {
        let mut history = self.history(self.section(NameKind::Register), register);
        history.any(|(_, flags)| flags.text.contains('d'))
    }

    /// The smallest registers that a register is made of: `ah`, `al` and `hax` for `eax`.
    pub fn register_parts(self, register: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let newest = self.history(self.target.section("parts"), register).take(1);
        newest.flat_map(|(_, parts)| parts.text.split_whitespace())
    }

    /// Whether a class holds a register in any of the releases.
    pub fn class_contains(self, class: &str, register: &str) -> bool {
        let mut history = self.history(self.target.section("classes"), register);
        history.any(|(_, classes)| classes.text.split(' ').any(|it| it == class))
    }

    /// The class with this name, in lower case as MIR spells it.
    pub fn class(self, name: &str) -> Option<RegisterClass<'a>> {
        RegisterClass::read(&self.newest(NameKind::Class, name)?.text)
    }

    /// The class with this number in the newest of the releases.
    pub fn class_with_id(self, id: u32) -> Option<RegisterClass<'a>> {
        self.class(self.name_of(NameKind::Class, id)?)
    }

    /// The number of a register, a class, a sub-register index or a memory constraint.
    pub fn number_of(self, kind: NameKind, name: &str) -> Option<u32> {
        number(kind, self.newest(kind, name)?)
    }

    /// The class, sub-register index or memory constraint with this number in the newest of the
    /// releases. This searches all names of the kind.
    pub fn name_of(self, kind: NameKind, wanted: u32) -> Option<&'a str> {
        let newest = self.at(self.releases().next_back()?)?;
        let mut entries = self.section(kind).entries();
        let is_wanted = |(_, value)| number(kind, value) == Some(wanted);
        entries.find(|&entry| newest.values(entry).any(is_wanted)).map(|entry| entry.name)
    }

    /// The intrinsic that `name` stands for: `llvm.ctpop` for `llvm.ctpop.i32`. Only an overloaded
    /// one takes such a suffix.
    pub fn intrinsic(self, name: &str) -> Option<&str> {
        if self.has(NameKind::Intrinsic, name) {
            return Some(name);
        }
        let section = self.section(NameKind::Intrinsic);
        let mut bases = name.rmatch_indices('.').map(|(dot, _)| &name[..dot]);
        bases.find(|base| self.history(section, base).any(|(_, flags)| flags.text.contains('o')))
    }

    /// The newest text of a row.
    pub(crate) fn row(self, section: &str, name: &str) -> Option<&'a str> {
        self.history(self.target.section(section), name).next().map(|(_, value)| &*value.text)
    }

    /// A row of the newest release, in a section that each release has for itself.
    pub(crate) fn numbered(self, section: &str, name: &str) -> Option<&'a str> {
        self.row(&self.of_newest_release(section), name)
    }

    /// Every name and text in such a section.
    pub(crate) fn all_numbered(
        self,
        section: &str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.rows(&self.of_newest_release(section))
    }

    /// The proper name of the triple's architecture. `armv7` is an `arm`, so the longest start counts.
    pub(crate) fn architecture_of(self, triple: &str) -> Option<&'a str> {
        let longest = |text: &str| {
            let starts = self.rows("architecture").filter(|(name, _)| text.starts_with(name));
            starts.max_by_key(|(name, _)| name.len()).map(|(_, proper)| proper)
        };
        longest(triple).or_else(|| longest(Backend::architecture_in(triple)))
    }

    /// The size of a pointer under `triple`. llc uses that, whatever the IR's data layout says.
    pub(crate) fn pointer_bits(self, triple: &str, space: u32) -> Option<u32> {
        let architecture = self.architecture_of(triple).unwrap_or(triple);
        (self.backend().quirks.pointer_bits)(architecture, triple, space)
    }

    /// Where the registers of the newest release are kept once they are read.
    pub(crate) fn register_file(self) -> Option<&'a OnceLock<Option<RegisterFile>>> {
        let newest = self.releases().next_back()?.major();
        self.target.register_files.get(self.target.releases.iter().position(|&it| it == newest)?)
    }

    fn of_newest_release(self, section: &str) -> String {
        format!("{section} {}", self.releases().next_back().unwrap_or_default())
    }

    fn rows(self, section: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let entries = self.target.section(section).entries();
        entries.filter_map(move |entry| Some((entry.name, &*self.values(entry).next()?.1.text)))
    }

    fn section(self, kind: NameKind) -> Section<'a> {
        let owner = match kind {
            NameKind::Intrinsic | NameKind::MemoryConstraint => self.set.common_target(),
            _ => self.target,
        };
        owner.section(kind.section())
    }

    fn values(self, entry: Entry<'a>) -> impl Iterator<Item = (Releases, &'a Description)> {
        entry.values(self.releases)
    }

    fn history(
        self,
        section: Section<'a>,
        name: &str,
    ) -> impl Iterator<Item = (Releases, &'a Description)> + use<'a> {
        section.find(name).into_iter().flat_map(move |entry| self.values(entry))
    }

    fn newest(self, kind: NameKind, name: &str) -> Option<&'a Description> {
        self.history(self.section(kind), name).next().map(|(_, value)| value)
    }
}

fn number(kind: NameKind, value: &Description) -> Option<u32> {
    match kind {
        NameKind::Class => RegisterClass::read(&value.text).map(|class| class.id),
        NameKind::Register => value.text.split(';').nth(1)?.parse().ok(),
        _ => value.text.parse().ok(),
    }
}

impl fmt::Debug for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let releases: Vec<_> = self.releases().map(LlvmVersion::major).collect();
        write!(f, "Tables({}, {releases:?})", self.name())
    }
}
