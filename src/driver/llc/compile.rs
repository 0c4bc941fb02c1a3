//! One whole run of llc: the program, the module and the flags.

use super::settings::Settings;
use super::{Error, Flags, Llc, Output, Source};
use crate::model::{Ir, IrItemKind, IrName, Name, ir_index};
use crate::target::Target;

/// A compile that is ready to run, with its module's settings in force.
#[derive(Clone, Debug)]
pub struct Compile {
    pub(super) llc: Llc,
    pub(super) source: Source,
    pub(super) flags: Flags,
    /// The module's own triple.
    pub(super) triple: Option<String>,
}

impl Compile {
    /// The compile of `sources`, linked if there are several, with llc's `flags`.
    pub fn new(
        llc: Llc,
        sources: Vec<Source>,
        flags: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, Error> {
        let flags = Flags::new(flags)?;
        let mut source = Source::link(sources, &llc)?;
        let text = source.text(&llc)?;
        let settings = Settings::of(&text)?;
        let flags = settings.as_flags(flags, llc.version())?;
        let triple_line = text.lines().find(|line| line.trim_start().starts_with("target triple"));
        let triple = triple_line.and_then(|line| Ir::new(line).triple().map(str::to_owned));
        if let Some(with_attributes) = settings.as_attributes(&text) {
            source.demand_rewritable()?;
            source.bytes = with_attributes.into_bytes();
        }
        source.pin_name();
        Ok(Self { llc, source, flags, triple })
    }

    /// The llc that runs it.
    pub fn llc(&self) -> &Llc {
        &self.llc
    }

    /// The triple that it is for: that of `-mtriple`, else the module's, else llc's default.
    pub fn triple(&self) -> &str {
        let default = self.llc.host().split(' ').next().unwrap_or_default();
        self.flags.value("mtriple").or(self.triple.as_deref()).unwrap_or(default)
    }

    /// Its triple, or what `-march` puts in its place, with the CPU of `-mcpu`.
    pub(crate) fn target(&self) -> Target {
        let target = Target::new(self.flags.value("march").unwrap_or(self.triple()));
        self.flags.value("mcpu").into_iter().fold(target, Target::with_cpu)
    }

    /// The functions that the module defines.
    pub(crate) fn function_names(&self) -> Result<Vec<Name>, Error> {
        let items = ir_index::items(&self.source.text(&self.llc)?);
        let defined = items.into_iter().filter(|item| item.kind == IrItemKind::Definition);
        let name = |name| if let IrName::Named(name) = name { Some(name) } else { None };
        Ok(defined.filter_map(|item| name(item.name?)).collect())
    }

    /// Its optimisation level, from 0 to 3.
    pub fn optimization_level(&self) -> u8 {
        self.flags.value("O").and_then(|level| level.parse().ok()).unwrap_or(2)
    }

    /// Reads the module without compiling it.
    pub(crate) fn check_module(&self) -> Result<(), Error> {
        // Bitcode has been read already, for its settings.
        if self.source.is_bitcode() { Ok(()) } else { self.source.assemble(&self.llc).map(drop) }
    }

    /// Runs it without interruption.
    pub fn run(&self) -> Result<Output, Error> {
        self.run_with(&self.flags, [])
    }

    /// Runs it with other flags, and with those that only mirkit may give.
    pub(super) fn run_with<const N: usize>(
        &self,
        flags: &Flags,
        reserved: [&str; N],
    ) -> Result<Output, Error> {
        let arguments = flags.words().chain(reserved).chain(["-o", "-"]);
        let output = self.llc.run(arguments, &self.source.bytes);
        output.map_err(|error| error.renaming("<stdin>", &self.source.name))
    }
}
