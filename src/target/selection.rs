//! Which target a file is for.

use crate::lit;
use crate::model::Module;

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
    #[cfg(feature = "cli")]
    pub(crate) fn is_in_run_line(module: &Module) -> bool {
        let arguments = module.source().and_then(lit::first_llc_arguments).unwrap_or_default();
        Self::with_llc_arguments(&Module::new(), None, &arguments).is_some()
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
