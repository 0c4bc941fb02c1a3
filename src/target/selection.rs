//! Which target a file is for.

use crate::model::Module;
use crate::syntax::lit;
use crate::targets::Backend;

/// A triple, and a CPU if one is named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    triple: String,
    cpu: Option<String>,
}

impl Target {
    /// The target of a triple, or of a name as for `-march`.
    pub fn new(triple: impl Into<String>) -> Self {
        let target = Self { triple: triple.into(), cpu: None };
        Self { cpu: (target.backend().quirks.cpu_in_triple)(target.architecture()), ..target }
    }

    /// The same target with a CPU, as for `-mcpu`.
    #[must_use]
    pub fn with_cpu(self, cpu: impl Into<String>) -> Self {
        Self { cpu: Some(cpu.into()), ..self }
    }

    /// The target of `module`: `chosen` if given, else that of a checkpoint's flags or of the
    /// first RUN line that calls llc, else the IR's triple. The CPU comes from those flags, else
    /// from the IR's attributes, else from a triple such as `amdgpu11.00-amd-amdhsa`.
    pub fn of(module: &Module, chosen: Option<&str>) -> Option<Self> {
        let arguments = llc_arguments(module);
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
        let cpu = flag("mcpu").or_else(|| sole_cpu(module));
        Some(cpu.into_iter().fold(Self::new(triple), Self::with_cpu))
    }

    /// Whether a RUN line names the target of `module`, so that its IR need not.
    pub(crate) fn is_in_run_line(module: &Module) -> bool {
        let arguments = llc_arguments(module);
        Self::with_llc_arguments(&Module::new(), None, &arguments).is_some()
    }

    /// The triple or the name, as it was given.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The architecture in the triple, such as `amdgcn`.
    pub fn architecture(&self) -> &str {
        Backend::architecture_in(&self.triple)
    }

    pub(crate) fn backend(&self) -> &'static Backend {
        Backend::for_architecture(self.architecture()).unwrap_or(Backend::OUT_OF_TREE)
    }

    /// The CPU, such as `gfx900`.
    pub fn cpu(&self) -> Option<&str> {
        self.cpu.as_deref()
    }
}

/// The flags that the file says llc gets: a checkpoint's, or else those of its first RUN line.
pub(super) fn llc_arguments(module: &Module) -> Vec<String> {
    let recorded = header_value(module, "flags").and_then(shlex::split);
    recorded.or_else(|| lit::first_llc_arguments(module.source()?)).unwrap_or_default()
}

/// A value in a checkpoint's header.
pub(crate) fn header_value<'m>(module: &'m Module, key: &str) -> Option<&'m str> {
    let mut header = module.lines.iter().take_while(|line| line.value().is_none());
    header.find_map(|line| {
        let value = line.comment()?.strip_prefix(" mirkit ")?.strip_prefix(key)?.strip_prefix(':');
        value.map(str::trim)
    })
}

/// The CPU that the IR's attributes name, if they agree on one.
fn sole_cpu(module: &Module) -> Option<&str> {
    let mut cpus = module.ir()?.attribute_values("target-cpu");
    cpus.next().filter(|&first| cpus.all(|other| other == first))
}
