//! What `json --analyses` adds to each function. docs/analysis.md lists the fields.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use crate::analysis::{Analyses, Loops, Moment, Reg, Site, Unknown, Variables, VirtReg};
use crate::model::{BlockId, DebugInfo, Function, InstId};
use crate::target::machine::{Machine, NoMachine};
use crate::transform::edit::live_ins;

pub(super) fn of(
    function: &Function,
    machine: Result<&Machine<'_>, NoMachine>,
    debug_info: &DebugInfo,
) -> Value {
    match machine.map_err(Unknown::from).and_then(|machine| Analyses::new(function, machine)) {
        Ok(analyses) => Writer::new(&analyses, debug_info).all(),
        Err(why) => json!({ "unknown": why.to_string() }),
    }
}

struct Writer<'x> {
    analyses: &'x Analyses<'x>,
    function: &'x Function,
    debug_info: &'x DebugInfo,
    variables: Variables<'x>,
    /// The position of each instruction among those of its block.
    positions: FxHashMap<InstId, usize>,
}

impl<'x> Writer<'x> {
    fn new(analyses: &'x Analyses<'x>, debug_info: &'x DebugInfo) -> Self {
        let function = analyses.view().function();
        let positions =
            function.blocks().flat_map(|block| function.instructions_in(block).zip(0..));
        let variables = Variables::new(analyses, debug_info);
        Self { analyses, function, debug_info, variables, positions: positions.collect() }
    }

    fn all(&self) -> Value {
        let (view, graph) = (self.analyses.view(), self.analyses.graph());
        let registers = view.virtual_registers().map(|it| (self.name(it), self.register(it)));
        json!({
            "reverse_postorder": self.numbers(graph.reverse_postorder()),
            "blocks": Vec::from_iter(graph.blocks().iter().map(|&block| self.block(block))),
            "loops": self.loops(self.analyses.loops()),
            "cycles": self.loops(self.analyses.cycles()),
            "registers": Map::from_iter(registers),
            "pressure_unknown": self.analyses.pressure().err().map(|why| why.to_string()),
        })
    }

    fn block(&self, block: BlockId) -> Value {
        let (analyses, view) = (self.analyses, self.analyses.view());
        let virtuals = analyses.liveness().live_ins(view, block).virtuals.iter();
        let virtuals = virtuals.map(|&(it, lanes)| (self.name(it), json!(format!("{lanes:?}"))));
        let physical = live_ins(analyses, block).into_iter().map(|it| format!("${}", it.register));
        let pressure = analyses.pressure().ok().map(|pressure| {
            let counts = |set| {
                self.function
                    .instructions_in(block)
                    .map(|id| pressure.during(view, set, id))
                    .collect()
            };
            Map::from_iter(
                pressure
                    .main_sets()
                    .map(|set| (view.machine().pressure_set_name(set).into(), counts(set))),
            )
        });
        let sources = self
            .function
            .instructions_in(block)
            .map(|id| self.debug_info.location(self.function, id));
        let sources = Vec::from_iter(sources);
        let mut facts = json!({
            "number": self.number(block),
            "successors": self.numbers(analyses.graph().successors(block)),
            "predecessors": self.numbers(analyses.graph().predecessors(block)),
            "dominator": analyses.dominators().immediate(block).map(|it| self.number(it)),
            "post_dominator": analyses.post_dominators().immediate(block).map(|it| self.number(it)),
            "loop_depth": analyses.loops().depth(block),
            "cycle_depth": analyses.cycles().depth(block),
            "frequency": analyses.frequencies().of(block),
            "virtual_live_ins": Map::from_iter(virtuals),
            "physical_live_ins": Vec::from_iter(physical),
            "pressure": pressure,
        });
        if sources.iter().any(Option::is_some) {
            facts["sources"] = json!(sources);
        }
        facts
    }

    fn loops(&self, loops: &Loops) -> Value {
        let describe = |id| {
            json!({
                "entries": self.numbers(loops.entries(id)),
                "depth": loops.depth(loops.header(id)),
                "blocks": self.numbers(&loops.blocks(id)),
            })
        };
        loops.iter().rev().map(describe).collect()
    }

    fn register(&self, register: VirtReg) -> Value {
        let (view, def_use) = (self.analyses.view(), self.analyses.def_use());
        let place = |Site { instruction, access }: Site| {
            let block = self.function.block_of(instruction).map(|it| self.number(it));
            json!({ "block": block, "instruction": self.positions[&instruction], "operand": access.operand })
        };
        let def = |site: Site| {
            let (mut def, point) =
                (place(site), view.points().of(site.instruction, Moment::Writing));
            let variables = self.variables.at(point).of(site.access.register);
            if !variables.is_empty() {
                def["variables"] = json!(variables);
            }
            def
        };
        json!({
            "class": view.class(register).map(|class| view.machine().class_name(class)),
            "defs": Vec::from_iter(def_use.defs(view, Reg::Virtual(register)).into_iter().map(def)),
            "uses": Vec::from_iter(def_use.uses(view, Reg::Virtual(register)).into_iter().map(place)),
        })
    }

    fn name(&self, register: VirtReg) -> String {
        self.analyses.view().name(Reg::Virtual(register)).to_string()
    }

    fn number(&self, block: BlockId) -> u32 {
        self.function[block].header.number
    }

    fn numbers(&self, blocks: &[BlockId]) -> Vec<u32> {
        blocks.iter().map(|&block| self.number(block)).collect()
    }
}
