//! One of the two modules, with all that its functions are read in the light of.

use std::sync::{Arc, LazyLock, OnceLock};

use super::Comparison;
use super::address_spaces::AddressSpaces;
use super::ir::Symbols;
use crate::model::data_layout::DataLayout;
use crate::model::{Definitions, Ir, LlvmVersion, Module, Name, Span};
use crate::support::diagnostic::LineIndex;
use crate::target::machine::Subtarget;
use crate::target::quirks::NarrowedRegister;
use crate::target::tables::Tables;
use crate::target::{Platform, Stated, Target, TargetFormatter};

pub(super) struct Side<'a> {
    pub module: &'a Module,
    pub bodies_only: bool,
    /// Whether its instructions need a text to be shown as.
    pub is_shown: bool,
    pub context: usize,
    pub target: Option<Target>,
    /// Its triple, unless only the names in the code tell the target.
    named_triple: Option<String>,
    pub llvm: LlvmVersion,
    /// Those of `llvm` alone, which give numbers their names.
    pub numbering: Tables<'a>,
    /// Those of every release that the file may be for.
    pub tables: Tables<'a>,
    pub formatter: Option<&'a dyn TargetFormatter>,
    pub lacks_tables: bool,
    pub layout: DataLayout<'a>,
    /// Only for a target whose registers depend on it. It is the other side's if this names no CPU.
    subtarget: Option<Subtarget>,
    definitions: Definitions<'a>,
    other: &'a Module,
    /// Whether the two sides have the same IR.
    pub shares_ir: bool,
    shares_metadata: OnceLock<bool>,
    symbols: Arc<OnceLock<Symbols>>,
    address_spaces: OnceLock<AddressSpaces>,
    /// A closure hides the index's lifetime, so that a side can lend itself for a shorter one.
    pub line_of: Box<dyn Fn(Span) -> Option<usize> + Sync + 'a>,
}

impl<'a> Side<'a> {
    /// A module that states no target takes the other module's.
    pub(super) fn pair(
        options: &'a Comparison,
        modules @ [old, new]: [&'a Module; 2],
    ) -> [Self; 2] {
        let platform =
            |at: usize, stated: &Stated| Platform::of(modules[at], stated, &options.tables);
        let given =
            Stated { target: options.target.clone(), llvm: options.llvm, ..Stated::default() };
        let platforms = [0, 1].map(|at| platform(at, &given));
        let mut stated = platforms.each_ref().map(Platform::named_target);
        let is_named = stated != [None, None];
        if !is_named {
            stated = platforms.each_ref().map(Platform::target);
        }
        let targets = [0, 1].map(|at| borrow_target(stated[at], stated[1 - at]));
        let all_tables = targets.each_ref().map(|target| {
            let own = target.as_ref().and_then(|target| options.tables.target(target.triple()));
            own.unwrap_or(options.tables.common())
        });
        let mut releases = [0, 1].map(|at| {
            if platforms[at].target() == targets[at].as_ref() {
                return platforms[at].likely_releases();
            }
            platform(at, &Stated { target: targets[at].clone(), ..given.clone() }).likely_releases()
        });
        let shared: Vec<_> =
            releases[0].iter().copied().filter(|it| releases[1].contains(it)).collect();
        if !shared.is_empty() {
            releases = [shared.clone(), shared];
        }
        let layouts = modules.map(|module| module.ir().and_then(Ir::data_layout));
        let shares_ir = old.ir() == new.ir();
        let shared_symbols = Arc::<OnceLock<Symbols>>::default();

        [0, 1].map(|at| {
            let llvm = releases[at].last().copied().unwrap_or_default();
            let tables = all_tables[at].spanning(&releases[at]);
            Self {
                module: modules[at],
                bodies_only: options.bodies_only,
                is_shown: true,
                context: options.context.unwrap_or(usize::MAX),
                formatter: targets[at].as_ref().and_then(|target| options.formatters.get(target)),
                target: targets[at].clone(),
                llvm,
                numbering: tables.at(llvm).unwrap_or(tables),
                tables,
                layout: DataLayout(layouts[at].or(layouts[1 - at])),
                subtarget: tables.backend().quirks.narrowed_register.and_then(|_| {
                    [at, 1 - at]
                        .into_iter()
                        .find_map(|it| platforms[it].subtarget(llvm).filter(|it| it.cpu.is_some()))
                }),
                definitions: Definitions::of_ir(modules[at].ir().or(modules[1 - at].ir())),
                named_triple: targets[at]
                    .as_ref()
                    .filter(|_| is_named)
                    .map(|it| it.triple().to_owned()),
                lacks_tables: tables.name() == options.tables.common().name(),
                other: modules[1 - at],
                shares_ir,
                shares_metadata: OnceLock::new(),
                symbols: if shares_ir { shared_symbols.clone() } else { Arc::default() },
                address_spaces: OnceLock::new(),
                line_of: Box::new(line_finder(modules[at])),
            }
        })
    }

    /// Whether equal text has equal meaning on both sides.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        self.shares_ir && self.target == other.target && self.llvm == other.llvm
    }

    /// Whether the IR of both sides has the same metadata under the same numbers.
    pub(super) fn shares_metadata(&self) -> bool {
        fn nodes(module: &Module) -> impl Iterator<Item = &str> {
            let lines = module.ir().into_iter().flat_map(Ir::lines).map(str::trim_ascii);
            lines.skip_while(|line| !line.starts_with('!')).filter(|line| !line.is_empty())
        }
        let has_ir = self.module.ir().is_some() && self.other.ir().is_some();
        let compare = || !has_ir || self.shares_ir || nodes(self.module).eq(nodes(self.other));
        *self.shares_metadata.get_or_init(compare)
    }

    /// llc goes by the triple. Where mirkit cannot, the data layout that llc printed stands in.
    pub(super) fn pointer_bits(&self, space: u32) -> Option<u64> {
        let by_triple =
            self.named_triple.as_ref().and_then(|it| self.tables.pointer_bits(it, space));
        by_triple.map(u64::from).or_else(|| self.layout.pointer_bits(space))
    }

    /// The implicit operand that llc narrows in this function.
    pub(super) fn narrowed_register(&self, function: Name) -> Option<NarrowedRegister> {
        let (subtarget, ir) = (self.subtarget.as_ref()?, self.definitions.defining(function));
        let narrowed = self.tables.backend().quirks.narrowed_register?;
        (narrowed.applies)(subtarget.cpu_of(ir)?, &subtarget.features_of(ir)).then_some(narrowed)
    }

    pub(super) fn symbols(&self) -> &Symbols {
        self.symbols.get_or_init(|| self.ir().map(Symbols::of).unwrap_or_default())
    }

    pub(super) fn address_spaces(&self) -> &AddressSpaces {
        self.address_spaces.get_or_init(|| self.ir().map(AddressSpaces::of).unwrap_or_default())
    }

    /// A side with no IR of its own is read against the other's.
    fn ir(&self) -> Option<&Ir> {
        self.module.ir().or(self.other.ir())
    }
}

fn line_finder(module: &Module) -> impl Fn(Span) -> Option<usize> + Sync {
    let lines = LazyLock::new(|| module.source().map(LineIndex::new));
    move |span| Some(lines.as_ref()?.line(span.start()))
}

fn borrow_target(own: Option<&Target>, other: Option<&Target>) -> Option<Target> {
    let target = own.or(other)?.clone();
    match other.and_then(Target::cpu) {
        Some(cpu) if target.cpu().is_none() => Some(target.with_cpu(cpu)),
        _ => Some(target),
    }
}
