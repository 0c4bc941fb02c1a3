//! The function that is being verified, with all that rules may ask about it.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::Verifier;
use super::target_rules::Rules;
use crate::analysis::View;
use crate::model::{
    BlockId, Declarations, Definition, Function, InstId, Name, Register, ScalarType,
};
use crate::target::machine::{ClassId, Machine, PhysReg};
use crate::target::tables::{Opcode, Tables};
use crate::targets::Backend;

pub(crate) struct Context<'a> {
    pub function: &'a Function,
    pub tables: Option<Tables<'a>>,
    pub machine: Option<&'a Machine<'a>>,
    /// Absent while a line does not parse or a name is unknown.
    pub view: Option<&'a View<'a>>,
    pub rules: &'static Rules,
    pub is_in_compile: bool,
    pub tracks_liveness: bool,
    verifier: &'a Verifier<'a>,
    declarations: &'a Declarations,
    writes: OnceCell<Vec<Writes>>,
    answers: RefCell<FxHashMap<Query, bool>>,
}

/// How a virtual register is written.
#[derive(Clone, Copy, Default)]
pub(super) struct Writes {
    pub count: u32,
    pub any_is_partial: bool,
}

/// A query that is slow to answer and often repeated, so the answer is cached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Query {
    BankHolds(Name, u64),
    CopiesBits(PhysReg, u64),
    MayBeReserved(PhysReg),
    MayBePristine(PhysReg),
    StandsAlone(PhysReg),
    IsSsa,
    MaySelect(ClassId),
    HasUnsampled(ClassId),
}

impl<'a> Context<'a> {
    pub(super) fn new(
        verifier: &'a Verifier<'a>,
        function: &'a Function,
        declarations: &'a Declarations,
        view: Option<&'a View<'a>>,
    ) -> Self {
        let &Verifier { tables, machine, is_in_compile, .. } = verifier;
        Self {
            function,
            tables,
            machine,
            view,
            rules: &tables.map_or(Backend::OUT_OF_TREE, Tables::backend).rules,
            is_in_compile,
            tracks_liveness: function.has_property("tracksRegLiveness"),
            verifier,
            declarations,
            writes: OnceCell::new(),
            answers: RefCell::default(),
        }
    }

    /// Whether the release is `major` or later.
    pub(crate) fn since(&self, major: u8) -> bool {
        self.verifier.llvm.major() >= major
    }

    /// Its IR function, if that is known.
    pub(crate) fn definition(&self) -> Option<&'a Definition> {
        self.verifier.definitions.as_ref()?.get(self.function.name(), self.is_in_compile)
    }

    /// The function's CPU, if it is known.
    pub(crate) fn cpu(&self) -> Option<&'a str> {
        self.machine?.subtarget().cpu_of(self.definition())
    }

    /// Whether the feature is known to be turned on for the function.
    pub(crate) fn has_feature(&self, name: &str) -> bool {
        let known = self.machine.zip(self.definition());
        known.is_some_and(|(it, own)| {
            it.subtarget().features_of(Some(own)).setting(name) == Some(true)
        })
    }

    /// The triple as it was given, unless only the names in the code tell the target.
    pub(crate) fn triple(&self) -> Option<&'a str> {
        self.machine?.subtarget().exact_triple()
    }

    pub(crate) fn pointer_bits(&self, space: u32) -> Option<u32> {
        self.machine?.pointer_bits(space)
    }

    pub(super) fn bits(&self, ty: ScalarType) -> Option<u32> {
        match ty {
            ScalarType::Pointer(space) => self.pointer_bits(space),
            _ => ty.bits(),
        }
    }

    pub(super) fn declarations(&self) -> &Declarations {
        self.declarations
    }

    /// The description of the instruction's opcode, if the tables have it.
    #[inline]
    pub(super) fn opcode(&self, id: InstId) -> Option<&'a Opcode> {
        match self.view {
            Some(view) => Some(view.opcode(id)),
            None => self.tables?.opcode(&self.function[id].opcode),
        }
    }

    #[inline]
    pub(super) fn physical(&self, name: Name) -> Option<PhysReg> {
        match self.view {
            Some(view) => view.physical_named(name),
            None => self.machine?.register(&name),
        }
    }

    pub(super) fn writes(&self, register: Register) -> Writes {
        let position = self.declarations().position(register);
        position.map_or(Writes::default(), |position| self.all_writes()[position])
    }

    /// For each virtual register, in the order of the declarations.
    pub(super) fn all_writes(&self) -> &[Writes] {
        self.writes.get_or_init(|| {
            let (function, declarations) = (self.function, self.declarations());
            let mut all = vec![Writes::default(); declarations.iter().len()];
            let operands = function.instructions().flat_map(|id| function[id].registers());
            operands.filter(|it| it.is_def() && it.register.is_virtual()).for_each(|def| {
                if let Some(position) = declarations.position(def.register) {
                    all[position].count += 1;
                    all[position].any_is_partial |= def.sub_register.is_some();
                }
            });
            all
        })
    }

    /// As `isSSA` says, or else as llc works it out.
    pub(crate) fn is_ssa(&self) -> bool {
        let computed = || self.all_writes().iter().all(|it| it.count < 2 && !it.any_is_partial);
        let stated = || self.function.properties().bool("isSSA").unwrap_or_else(computed);
        self.cached(Query::IsSsa, stated)
    }

    pub(super) fn cached(&self, question: Query, answer: impl FnOnce() -> bool) -> bool {
        let known = self.answers.borrow().get(&question).copied();
        known.unwrap_or_else(|| {
            let answer = answer();
            self.answers.borrow_mut().insert(question, answer);
            answer
        })
    }

    /// `%bb.3`, in backquotes.
    pub(super) fn label(&self, block: BlockId) -> String {
        format!("`%bb.{}`", self.function[block].header.number)
    }

    /// `%bb.0 -> %bb.3`, with the middle of a long path left out.
    pub(super) fn path(&self, blocks: &[BlockId]) -> String {
        const SHOWN: usize = 4;
        let name = |&block: &BlockId| format!("%bb.{}", self.function[block].header.number);
        let mut names: Vec<_> = blocks.iter().map(name).collect();
        if names.len() > 2 * SHOWN + 1 {
            names.splice(SHOWN..blocks.len() - SHOWN, ["...".to_owned()]);
        }
        names.join(" -> ")
    }
}
