//! Which target a file is for.

use rustc_hash::FxHashSet;

use super::tables::{NameKind, TableSet, Tables};
use crate::model::{Module, Name, Register};
use crate::syntax::lit;

/// A triple, and a CPU if one is named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    triple: String,
    cpu: Option<String>,
}

impl Target {
    /// The target of a triple, or of a name as for `-march`.
    pub fn new(triple: impl Into<String>) -> Self {
        Self { triple: triple.into(), cpu: None }
    }

    /// The same target with a CPU, as for `-mcpu`.
    #[must_use]
    pub fn with_cpu(self, cpu: impl Into<String>) -> Self {
        Self { cpu: Some(cpu.into()), ..self }
    }

    /// The target of `module`: `chosen` if given, else that of the first RUN line that calls llc,
    /// else the IR's triple. The CPU comes from that RUN line, else from the IR's attributes.
    pub fn of(module: &Module, chosen: Option<&str>) -> Option<Self> {
        let arguments = module.source().and_then(lit::first_llc_arguments).unwrap_or_default();
        Self::with_llc_arguments(module, chosen, &arguments)
    }

    /// As [`of`](Self::of), with these arguments in place of the RUN line's.
    pub(crate) fn with_llc_arguments(
        module: &Module,
        chosen: Option<&str>,
        arguments: &[String],
    ) -> Option<Self> {
        // A value with `%` is a lit substitution, which only the test suite can expand.
        let flag = |name| {
            lit::flag_value(arguments, name)
                .filter(|value| !value.is_empty() && !value.contains('%'))
        };
        let triple =
            chosen.or(flag("march")).or(flag("mtriple")).or_else(|| module.ir()?.triple())?;
        let cpu = flag("mcpu").or_else(|| sole_cpu(&module.ir()?.indented));
        Some(Self { triple: triple.to_owned(), cpu: cpu.map(str::to_owned) })
    }

    /// Whether a RUN line names the target of `module`, so that its IR need not.
    pub(crate) fn is_in_run_line(module: &Module) -> bool {
        let arguments = module.source().and_then(lit::first_llc_arguments).unwrap_or_default();
        Self::with_llc_arguments(&Module::new(), None, &arguments).is_some()
    }

    /// The only target that has all of the module's opcodes, registers and classes. llc writes no
    /// triple into a file that it compiled under `-march`, so this may be all that tells.
    pub(crate) fn by_vocabulary(module: &Module, set: &TableSet) -> Option<Self> {
        let mut names = FxHashSet::default();
        for function in module.functions() {
            names.extend(function.registers().filter_map(|it| Some((NameKind::Class, it.class?))));
            for instruction in function.instructions().map(|id| &function[id]) {
                names.insert((NameKind::Opcode, instruction.opcode));
                for operand in instruction.registers() {
                    names.extend(operand.class.map(|class| (NameKind::Class, class)));
                    if let Register::Physical(name) = operand.register {
                        names.insert((NameKind::Register, name));
                    }
                }
            }
        }
        names.retain(|&(kind, name)| name != "_" && !set.common().has(kind, &name));
        let has = |tables: Tables<'_>, &(kind, name): &(NameKind, Name)| {
            tables.has(kind, &name) || kind == NameKind::Class && tables.has(NameKind::Bank, &name)
        };
        let all = if names.is_empty() { Vec::new() } else { set.targets() };
        let mut fitting = all.into_iter().filter(|&tables| names.iter().all(|it| has(tables, it)));
        let only = fitting.next().filter(|_| fitting.next().is_none())?;
        only.architectures().next().map(Self::new)
    }

    /// The triple or the name, as it was given.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The first part of the triple, such as `amdgcn`.
    pub fn architecture(&self) -> &str {
        self.triple.split('-').next().unwrap_or_default()
    }

    /// The CPU, such as `gfx900`.
    pub fn cpu(&self) -> Option<&str> {
        self.cpu.as_deref()
    }
}

/// The CPU that the IR's attributes name, if they agree on one.
fn sole_cpu(ir: &str) -> Option<&str> {
    let key = "\"target-cpu\"=\"";
    let found = memchr::memmem::find_iter(ir.as_bytes(), key);
    let mut cpus = found.filter_map(|at| ir[at + key.len()..].split('"').next());
    cpus.next().filter(|&first| cpus.all(|other| other == first))
}
