//! Turning a function into a [`Program`].
//!
//! Each virtual register and private stack object gets cells. The opcodes that all targets share
//! become copies. Every other instruction gets a meaning from its description, which its target
//! refines, and that becomes steps.

mod control;
mod describe;
mod generic;
mod operation;
mod registers;
mod values;

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use generic::only_copies;

use super::layout::{DEFAULT_BYTES, VSCALE};
use super::overlap::Objects;
use super::program::{Action, Block, Cells, Edge, Input, Program, Row, Source, Step};
use super::storage::Storage;
use crate::analysis::{Loops, View, VirtReg};
use crate::model::{BlockId, Function, InstId, Instruction, JumpTable, Name, StackObject};
use crate::target::machine::{PhysReg, RegisterMask};
use crate::target::semantics::type_bytes;
use crate::verify::validate::{Finding, Reason, Side};

/// No register or spill slot is wider. AMX's tiles and SME's array come close.
const MAX_BYTES: u32 = 1 << 12;

/// What could not be lowered, in words that follow the opcode.
type Lowered<T = ()> = Result<T, &'static str>;

struct Lowering<'l, 'a> {
    view: &'l View<'a>,
    function: &'a Function,
    storage: &'l Storage<'l>,
    program: Program<'a>,
    virtuals: Vec<Cells>,
    slots: FxHashMap<u32, Cells>,

    constants: FxHashMap<u32, Name>,
    /// The instructions that write each virtual register, if a `SUBREG_TO_REG` has asked.
    defs: OnceCell<FxHashMap<VirtReg, Vec<InstId>>>,
    wider: FxHashMap<PhysReg, Vec<PhysReg>>,
    /// The cells that each mask leaves undefined, by its address.
    clobbers: FxHashMap<*const RegisterMask, Row>,
    /// The instruction at hand, the widths of its operands, and its first free scratch cell.
    id: InstId,
    widths: Arc<[Option<u32>]>,
    scratch: u32,
}

pub(super) fn lower<'a>(
    side: Side,
    view: &View<'a>,
    storage: &Storage<'_>,
) -> Result<Program<'a>, Finding> {
    let function = view.function();
    let Some(id) = function.instructions().next() else {
        return Err(Finding::new(Reason::Unsupported, "a version has no instructions"));
    };
    let mut lowering = Lowering::new(side, view, storage, id);
    let (blocks, cycles) = (view.graph().blocks(), Loops::cycles(view.graph()));
    match blocks.iter().try_for_each(|&block| lowering.block(block, cycles.depth(block) > 0)) {
        // A second version that has lost a branch may still show a difference.
        Ok(())
            if side == Side::Before
                && let Some(unreached) = unreached(&lowering.program) =>
        {
            Err(unreached)
        }
        Ok(()) => Ok(lowering.program),
        Err(why) => Err(lowering.program.finding(Reason::Unsupported, lowering.id, why)),
    }
}

/// Why `program` cannot be cleared, if one of its edges is never taken.
pub(super) fn unreached(program: &Program<'_>) -> Option<Finding> {
    let why = "ends a block that has a successor which nothing branches to";
    Some(program.finding(Reason::Unsupported, program.unreached?, why))
}

fn slot_bytes(slot: &StackObject) -> u32 {
    let scale = if slot.stack_id.is_some_and(|it| it.starts_with("scalable")) { VSCALE } else { 1 };
    slot.size.min(MAX_BYTES.into()) as u32 * scale
}

impl<'l, 'a> Lowering<'l, 'a> {
    fn new(side: Side, view: &'l View<'a>, storage: &'l Storage<'l>, id: InstId) -> Self {
        let (function, mut end) = (view.function(), storage.end);
        let mut take = |len: u32| {
            let cells = Cells { start: end, len: len.min(MAX_BYTES) };
            end += cells.len;
            cells
        };
        let width = |it| match view.class(it) {
            Some(class) => storage.layouts.class_bytes(class),
            None => view.ty(it).map_or(DEFAULT_BYTES, type_bytes).max(DEFAULT_BYTES),
        };
        let virtuals = view.virtual_registers().map(|it| take(width(it))).collect();
        let private = function.stack_objects().filter(|it| storage.is_private(side, it.id));
        let slots = private.map(|it| (it.id, take(slot_bytes(&it)))).collect();
        let position = |number| Some(view.graph().position(view.graph().block_numbered(number)?));
        let table = |it: JumpTable| {
            Some((
                it.id,
                it.blocks
                    .iter()
                    .map(|it| position(it.number))
                    .collect::<Option<Vec<_>>>()
                    .filter(|it| !it.is_empty())?,
            ))
        };
        let program = Program {
            side,
            function,
            steps: Vec::new(),
            blocks: Vec::new(),
            edges: Vec::new(),
            tables: function.jump_tables().filter_map(table).collect(),
            variables_end: end,
            cells: end,
            objects: Objects::new(function),

            unfollowed: None,
            unreached: None,
            implicit_part: None,
        };
        Self {
            view,
            function,
            storage,
            program,
            virtuals,
            slots,

            constants: function.constants().filter_map(|it| Some((it.id, it.value?))).collect(),
            defs: OnceCell::new(),
            wider: FxHashMap::default(),
            clobbers: FxHashMap::default(),
            id,
            widths: Arc::default(),
            scratch: end,
        }
    }

    fn block(&mut self, block: BlockId, is_in_cycle: bool) -> Lowered {
        let (function, graph) = (self.function, self.view.graph());
        let (first_step, first_edge) = (self.program.steps.len(), self.program.edges.len());
        let mut next = None;
        let mut steps = first_step..first_step;
        if graph.is_reachable(block) {
            let invoke = self.invoke(block);
            for id in function.instructions_in(block).skip(self.above_label(block)) {
                self.begin(id);
                if !self.generic()? {
                    self.operation(block, invoke == Some(id))?;
                }
            }
            steps.end = self.program.steps.len();
            // With asynchronous exceptions, any instruction may unwind.
            if invoke.is_none() && graph.successors(block).iter().any(|&it| self.is_pad(it)) {
                self.unfollowed("ends a block that has a landing pad and no call");
            }
            next = function
                .next_block(block)
                .filter(|it| graph.successors(block).contains(it) && !self.is_pad(*it));
            if !self.reaches_successors(block, steps.clone(), next) {
                self.program.unreached.get_or_insert(self.id);
            }
            for &to in graph.successors(block) {
                let start = self.program.steps.len();
                self.edge(block, to)?;
                let (from, to) = (graph.position(block), graph.position(to));
                self.program.edges.push(Edge { from, to, steps: start..self.program.steps.len() });
            }
        }
        let (number, edges) = (function[block].header.number, first_edge..self.program.edges.len());
        self.program.blocks.push(Block {
            number,
            steps,
            edges,
            next: next.map(|it| graph.position(it)),
            is_in_cycle,
        });
        Ok(())
    }

    fn begin(&mut self, id: InstId) {
        (self.id, self.scratch) = (id, self.program.variables_end);
        self.widths = self
            .storage
            .layouts
            .operand_bytes(self.function[id].opcode, self.view.opcode(id).operands.len());
    }

    fn instruction(&self) -> &'a Instruction {
        &self.function[self.id]
    }

    fn push(&mut self, action: Action<'a>) {
        self.program.steps.push(Step { instruction: self.id, action });
    }

    /// Cells that live until the next instruction.
    fn scratch(&mut self, len: u32) -> Cells {
        let cells = Cells { start: self.scratch, len };
        self.scratch += len;
        self.program.cells = self.program.cells.max(self.scratch);
        cells
    }

    /// A copy of `input` that no write of this instruction changes.
    fn set_aside(&mut self, input: Input) -> Input {
        if !matches!(input.source, Source::Cells(at) if at < self.program.variables_end) {
            return input;
        }
        let cells = self.scratch(input.len);
        self.push(Action::Copy(input, cells.start));
        Input { operand: input.operand, ..cells.into() }
    }

    /// Puts `input` in the low cells of `row`, and leaves the others undefined.
    fn copy(&mut self, input: Input, row: &Row) {
        let input = if row.only_run().is_some() { input } else { self.set_aside(input) };
        let mut offset = 0;
        for run in row.slice(0..input.len).runs() {
            self.push(Action::Copy(input.slice(offset..offset + run.len), run.start));
            offset += run.len;
        }
        self.forget(&row.slice(input.len..u32::MAX));
    }

    fn forget(&mut self, row: &Row) {
        row.runs().for_each(|run| self.push(Action::Copy(Input::undefined(run.len), run.start)));
    }

    /// Notes that a mismatch may come from the way that this instruction was lowered.
    fn unfollowed(&mut self, why: &str) {
        let opcode = self.instruction().opcode;
        self.program.unfollowed.get_or_insert_with(|| format!("`{opcode}` {why}"));
    }
}
