//! What follows from a function: its graph, dominators, loops, def-use chains, liveness and pressure.
//!
//! ```
//! use mirkit::analysis::Analyses;
//! use mirkit::target::machine::Machine;
//! use mirkit::target::tables::TableSet;
//!
//! let text = "
//! name: count_down
//! body: |
//!   bb.0:
//!     %0:gr32 = MOV32ri 10
//!   bb.1:
//!     %0 = DEC32r %0, implicit-def $eflags
//!     JCC_1 %bb.1, 5, implicit $eflags
//!   bb.2:
//!     RET64
//! ";
//! let (module, set) = (mirkit::parse(text).module, TableSet::built_in());
//! let machine = Machine::of(&module, &set)?;
//! let analyses = Analyses::new(module.function("count_down").unwrap(), &machine)?;
//!
//! let (view, body) = (analyses.view(), analyses.graph().block_numbered(1).unwrap());
//! assert_eq!(analyses.loops().depth(body), 1);
//! assert_eq!(analyses.liveness().live_ins(view, body).virtuals.len(), 1);
//! # Ok::<(), mirkit::analysis::Unknown>(())
//! ```
//!
//! [`Analyses`] borrows its function, so an edit ends its life and nothing needs invalidating. Where
//! a line does not parse or a name is not the target's, the answer is [`Unknown`] and never a guess.

mod access;
pub(crate) mod aliases;
mod caller;
mod def_use;
mod dependences;
mod dominators;
mod frequency;
mod graph;
mod liveness;
mod loops;
mod next_use;
mod occupancy;
mod points;
mod pressure;
mod spills;
pub(crate) mod table;
mod unknown;
mod variables;
mod view;

use std::sync::OnceLock;

pub use access::{Access, Effect};
pub use def_use::{DefUse, Reaching, Site};
pub use dependences::{Dependence, DependenceKind, Dependences};
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use graph::Graph;
pub use liveness::{LiveIns, LiveRange, Liveness};
pub use loops::{LoopId, Loops};
pub use next_use::NextUses;
pub use occupancy::{Amount, NextOccupancy, Occupancies, Occupancy, Usage};
pub(crate) use occupancy::{MeasureUsage, OwnUsage};
pub use points::{Moment, Point, Points};
pub use pressure::{Peak, Pressure};
pub use spills::Spills;
pub use unknown::Unknown;
pub use variables::{Variables, VariablesAt};
pub use view::{Reg, View, VirtReg};

use crate::model::{Function, InstId};
use crate::target::machine::Machine;

/// All the analyses of one function, each computed when it is first asked for.
pub struct Analyses<'a> {
    view: View<'a>,
    dominators: OnceLock<Dominators>,
    post_dominators: OnceLock<Dominators>,
    loops: OnceLock<Loops>,
    cycles: OnceLock<Loops>,
    frequencies: OnceLock<Frequencies>,
    def_use: OnceLock<DefUse>,
    liveness: OnceLock<Liveness>,
    dependences: OnceLock<Dependences>,
    pressure: OnceLock<Result<Pressure, Unknown>>,
}

impl<'a> Analyses<'a> {
    /// Resolves `function`.
    pub fn new(function: &'a Function, machine: &'a Machine<'a>) -> Result<Self, Unknown> {
        Ok(Self {
            view: View::new(function, machine)?,
            dominators: OnceLock::new(),
            post_dominators: OnceLock::new(),
            loops: OnceLock::new(),
            cycles: OnceLock::new(),
            frequencies: OnceLock::new(),
            def_use: OnceLock::new(),
            liveness: OnceLock::new(),
            dependences: OnceLock::new(),
            pressure: OnceLock::new(),
        })
    }

    /// The function with its names resolved, and what each instruction reads and writes.
    pub fn view(&self) -> &View<'a> {
        &self.view
    }

    /// Its blocks and edges.
    pub fn graph(&self) -> &Graph {
        self.view.graph()
    }

    /// Its dominators.
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.graph()))
    }

    /// Its post-dominators.
    pub fn post_dominators(&self) -> &Dominators {
        self.post_dominators.get_or_init(|| Dominators::post(self.graph()))
    }

    /// Its natural loops.
    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::natural(self.graph(), self.dominators()))
    }

    /// Its cycles, irreducible ones too.
    pub fn cycles(&self) -> &Loops {
        self.cycles.get_or_init(|| Loops::cycles(self.graph()))
    }

    /// How often each block runs.
    pub fn frequencies(&self) -> &Frequencies {
        self.frequencies.get_or_init(|| Frequencies::new(self.graph(), self.cycles()))
    }

    /// The writes and reads of each register.
    pub fn def_use(&self) -> &DefUse {
        self.def_use.get_or_init(|| DefUse::new(&self.view))
    }

    /// Where each register is live.
    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::new(&self.view, self.def_use()))
    }

    /// Whether the instruction has no side effects, and it is certain that nothing reads its results.
    pub fn is_dead(&self, id: InstId) -> bool {
        let view = &self.view;
        let mut writes = view.accesses(id).iter().filter(|access| access.effect.writes());
        !view.has_side_effects(id) && writes.all(|&write| self.liveness().is_dead(view, id, write))
    }

    /// Which instructions of a block must stay ahead of which.
    pub fn dependences(&self) -> &Dependences {
        self.dependences.get_or_init(|| Dependences::new(&self.view, self.liveness()))
    }

    /// How many registers are taken at each point.
    pub fn pressure(&self) -> Result<&Pressure, Unknown> {
        let pressure = self.pressure.get_or_init(|| Pressure::new(&self.view, self.liveness()));
        pressure.as_ref().map_err(Clone::clone)
    }
}
