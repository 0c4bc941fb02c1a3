//! Branches, and the edges that PHIs are copied on.

use rustc_hash::FxHashMap;

use super::{Inst, Lowering};
use crate::execute::generic;
use crate::execute::image::{Image, Symbol};
use crate::execute::op::{Fault, Kind, Slice};
use crate::execute::processor::Clobbers;
use crate::execute::program::{CallSite, Edge, NamedRegister, Program, ReturnSite};
use crate::execute::value::Value;
use crate::model::{BlockId, Function, InstId, IrName, MemorySource, Name, OperandKind, Register};

/// The room that each block has among the addresses of a function's code.
const BLOCK_BYTES: u64 = 4;

/// The control flow of a function so far. Its indices are the function's own, and a block's label is its index.
#[derive(Default)]
pub(super) struct Flow {
    pub labels: u32,
    pub has_bad_line: bool,
    pub edges: Vec<Edge>,
    pub tables: Vec<FxHashMap<u64, u32>>,
    pub calls: Vec<CallSite>,
    pub returns: Vec<ReturnSite>,
    blocks: FxHashMap<u32, BlockId>,
    /// Where the addresses of the blocks start.
    code: Option<u64>,
    jump_tables: FxHashMap<u32, Option<u64>>,
    pub masks: FxHashMap<Name, Option<Clobbers>>,
    /// The edges whose operations follow all blocks, each with its label.
    deferred: Vec<(u32, BlockId, BlockId)>,
    current: Option<BlockId>,
    /// Nothing runs past the last instruction.
    has_ended: bool,
    /// What the current instruction does after its writes, and the label that skips it.
    transfer: Option<Transfer>,
    skip: Option<u32>,
    /// The registers that it passes on and gets back, besides its operands.
    pub unnamed: [Vec<NamedRegister>; 2],
    /// The operands whose values it passes in other registers.
    pub moved: Vec<Register>,
    /// The bytes for arguments that the open call frame has.
    pub call_frame: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Jump(BlockId),
    Branch(Slice, BlockId),
    Indirect(Slice),
    Call { target: Slice, is_tail: bool },
    Return { target: Slice, popped: u64 },
}

impl Flow {
    pub(super) fn new(function: &Function, image: &Image<'_>) -> Self {
        let labels = function.block_index_limit() as u32;
        let has_addresses = function.jump_tables().next().is_some()
            || function.blocks().any(|it| function[it].has_its_address_taken());
        let code = has_addresses.then(|| image.reserve(u64::from(labels) * BLOCK_BYTES)).flatten();
        Self {
            labels,
            code,
            blocks: function.blocks_by_number(),
            has_bad_line: function.bad_lines().next().is_some(),
            ..Self::default()
        }
    }

    pub(super) fn forget_instruction(&mut self) {
        (self.transfer, self.skip) = (None, None);
        self.unnamed.iter_mut().for_each(Vec::clear);
        self.moved.clear();
    }

    fn label(&mut self) -> u32 {
        self.labels += 1;
        self.labels - 1
    }

    /// The label of a new edge, whose operations come later.
    pub(super) fn defer(&mut self, to: BlockId) -> u32 {
        let (label, from) = (self.label(), self.current.expect("a block is being lowered"));
        self.deferred.push((label, from, to));
        label
    }

    /// Moves its tables into `program`, whose operations from `first` on are the function's. `places`
    /// has the index of the operation at each label.
    pub(super) fn link(&mut self, program: &mut Program<'_>, first: usize, places: &[u32]) {
        let [edges, tables, calls, returns] =
            [program.edges.len(), program.tables.len(), program.calls.len(), program.returns.len()]
                .map(|it| it as u32);
        for op in &mut program.ops[first..] {
            match &mut op.kind {
                Kind::Branch(label) => *label = places[*label as usize],
                Kind::Edge(index) => *index += edges,
                Kind::IndirectBranch(index) => *index += tables,
                Kind::Call(index) => *index += calls,
                Kind::Return(index) => *index += returns,
                _ => {}
            }
        }
        let landings =
            self.calls.iter_mut().filter_map(|it| it.landing.as_mut()).map(|(label, _)| label);
        let targets = self.tables.iter_mut().flat_map(|it| it.values_mut());
        for label in self.edges.iter_mut().map(|it| &mut it.start).chain(targets).chain(landings) {
            *label = places[*label as usize];
        }
        program.edges.append(&mut self.edges);
        program.tables.append(&mut self.tables);
        program.calls.append(&mut self.calls);
        program.returns.append(&mut self.returns);
    }
}

impl<'a> Inst<'a> {
    pub(super) fn transfer(self, transfer: Option<Transfer>) {
        self.lowering.flow.borrow_mut().transfer = transfer;
        if transfer.is_none() {
            self.lowering.emitter.fail();
        }
    }

    fn block(self, operand: usize) -> Option<BlockId> {
        let number = self.instruction.operands.get(operand)?.as_block()?.number;
        self.lowering.flow.borrow().blocks.get(&number).copied()
    }

    /// Goes to the block that an operand names.
    pub fn jump(self, operand: usize) {
        self.transfer(self.block(operand).map(Transfer::Jump));
    }

    /// The same if `condition` holds.
    pub fn branch_if(self, condition: Value<'a>, operand: usize) {
        self.transfer(self.block(operand).map(|block| Transfer::Branch(condition.slice(), block)));
    }

    /// Goes to the block at `address`.
    pub fn jump_to(self, address: Value<'a>) {
        self.transfer(Some(Transfer::Indirect(address.slice())));
    }

    /// The address of the block that the entry `index` has, of the jump table that an operand names.
    pub fn jump_table_target(self, operand: usize, index: Value<'a>) -> Option<Value<'a>> {
        let OperandKind::JumpTable(id) = *self.kind(operand)? else { return None };
        let table = self.lowering.function.jump_tables().find(|it| it.id == id)?;
        let (bytes, is_relative) = self.lowering.entry_form(table.kind);
        let (base, index) = (self.address(operand)?, index.zext(self.pointer_bits()));
        self.trap_if(!index.ult(table.blocks.len()), Fault::Unreachable);
        let entry = self.load(base + index * bytes, bytes * 8).sext(self.pointer_bits());
        Some(if is_relative { base + entry } else { entry })
    }

    /// Unless `condition` holds, skips all that the meaning does from here on, and all its writes.
    pub fn only_if(self, condition: Value<'a>) {
        let mut flow = self.lowering.flow.borrow_mut();
        let label = flow.skip.unwrap_or_else(|| flow.label());
        flow.skip = Some(label);
        self.lowering.emitter.effect(Kind::Branch(label), &[(!condition).slice()]);
    }
}

impl Lowering<'_> {
    pub(super) fn successors(&self, block: BlockId) -> Option<Vec<BlockId>> {
        let (flow, listed) = (self.flow.borrow(), self.function[block].successors.as_ref()?);
        Some(listed.iter().filter_map(|it| flow.blocks.get(&it.block.number).copied()).collect())
    }

    pub(super) fn block_address(&self, number: u32) -> Option<u64> {
        let flow = self.flow.borrow();
        Some(flow.code? + u64::from(flow.blocks.get(&number)?.index()) * BLOCK_BYTES)
    }

    /// The bytes of an entry in a jump table of this kind, and whether it is measured from the table.
    fn entry_form(&self, kind: Option<Name>) -> (u32, bool) {
        match kind.as_deref() {
            Some("label-difference32") => (4, true),
            Some("label-difference64") => (8, true),
            Some("custom32") => (4, false),
            _ => (
                self.loaded_entry_bits().unwrap_or(self.processor.convention.pointer_bits) / 8,
                false,
            ),
        }
    }

    /// A dump's `block-address` also stands for RISC-V's addresses of 32 bits, as only its loads show.
    fn loaded_entry_bits(&self) -> Option<u32> {
        self.function.instructions().find_map(|id| {
            let mut accesses = self.function[id].memory.iter();
            self.inst(id)
                .memory_bits(accesses.find(|it| it.source == Some(MemorySource::JumpTable))?)
        })
    }

    pub(super) fn jump_table(&self, id: u32) -> Option<u64> {
        if let Some(&known) = self.flow.borrow().jump_tables.get(&id) {
            return known;
        }
        let place = || {
            let table = self.function.jump_tables().find(|it| it.id == id)?;
            let targets: Vec<_> = table
                .blocks
                .iter()
                .map(|it| self.block_address(it.number))
                .collect::<Option<_>>()?;
            let (bytes, is_relative) = self.entry_form(table.kind);
            let address = self.image.reserve(targets.len() as u64 * u64::from(bytes))?;
            self.image.fill(
                address,
                bytes,
                targets.iter().map(|it| it.wrapping_sub(if is_relative { address } else { 0 })),
            );
            Some(address)
        };
        let address = place();
        self.flow.borrow_mut().jump_tables.insert(id, address);
        address
    }

    pub(super) fn enter_function(&self) {
        match self.function.blocks().next() {
            Some(entry) => self.take_edge(None, entry),
            None => self.stop(Fault::Unreachable),
        }
    }

    pub(super) fn start_block(&self, block: BlockId) {
        let mut flow = self.flow.borrow_mut();
        (flow.current, flow.has_ended) = (Some(block), false);
        self.emitter.effect(Kind::Label(block.index()), &[]);
        if let Some(saved) =
            self.operands.try_stack_pointer.filter(|_| self.function[block].is_landing_pad())
        {
            self.emitter.start_instruction();
            self.write(self.processor.stack_pointer, self.read(saved));
            self.commit_writes();
        }
    }

    pub(super) fn fall_through(&self, block: BlockId) {
        let is_listed = |next: &BlockId| self.successors(block).is_none_or(|it| it.contains(next));
        match self.function.next_block(block).filter(is_listed) {
            _ if self.flow.borrow().has_ended => {}
            Some(next) if !self.function[next].is_landing_pad() => {
                self.take_edge(Some(block), next)
            }
            _ => self.stop(Fault::Unreachable),
        }
    }

    pub(super) fn lower_deferred_edges(&self) {
        let deferred = std::mem::take(&mut self.flow.borrow_mut().deferred);
        for (label, from, to) in deferred {
            self.emitter.effect(Kind::Label(label), &[]);
            self.attribute_to(self.function.last_instruction(from));
            self.take_edge(Some(from), to);
        }
    }

    /// Copies the inputs of the PHIs, all at once, and goes on in `to`.
    fn take_edge(&self, from: Option<BlockId>, to: BlockId) {
        let function = self.function;
        let mut phis = function
            .instructions_in(to)
            .filter(|&id| !function[id].is_debug())
            .take_while(|&id| function[id].is_phi());
        let number = from.map(|it| function[it].header.number);
        let copy = |id: InstId| {
            let block = function[id]
                .operands
                .iter()
                .position(|it| it.as_block().is_some_and(|it| Some(it.number) == number));
            generic::copy(self.inst(id), 0, block?.checked_sub(1)?)
        };
        if !self.attempt(|| phis.try_for_each(copy)) {
            self.attribute_to(function.instructions_in(to).next());
            self.stop(Fault::Unknown);
        }
        self.commit_writes();
        let edges = &mut self.flow.borrow_mut().edges;
        self.emitter.effect(Kind::Edge(edges.len() as u32), &[]);
        let cost =
            function.instructions_in(to).filter(|&id| !function[id].is_debug()).count().max(1)
                as u32;
        edges.push(Edge { from, to, start: to.index(), cost });
    }

    /// What the current instruction does after its writes, which do not change its condition or target.
    pub(super) fn take_transfer(&self) -> Option<Transfer> {
        let mut transfer = self.flow.borrow_mut().transfer.take()?;
        if let Transfer::Branch(input, _)
        | Transfer::Indirect(input)
        | Transfer::Call { target: input, .. }
        | Transfer::Return { target: input, .. } = &mut transfer
        {
            *input = self.spare(*input);
        }
        Some(transfer)
    }

    pub(super) fn lower_transfer(&self, inst: Inst<'_>, transfer: Option<Transfer>) {
        let (emitter, current) = (&self.emitter, self.flow.borrow().current);
        let skip = self.flow.borrow_mut().skip.take();
        match transfer {
            None => {}
            Some(Transfer::Jump(to)) => self.take_edge(current, to),
            Some(Transfer::Branch(condition, to)) => {
                emitter.effect(Kind::Branch(self.flow.borrow_mut().defer(to)), &[condition])
            }
            Some(Transfer::Indirect(target)) => {
                let table = self.indirect_targets(current);
                let tables = &mut self.flow.borrow_mut().tables;
                emitter.effect(Kind::IndirectBranch(tables.len() as u32), &[target]);
                tables.push(table);
            }
            Some(Transfer::Call { target, is_tail }) => self.lower_call(inst, target, is_tail),
            Some(Transfer::Return { target, popped }) => self.lower_return(inst, target, popped),
        }
        let goes_on = matches!(
            transfer,
            None | Some(Transfer::Branch(..) | Transfer::Call { is_tail: false, .. })
        );
        self.flow.borrow_mut().has_ended = !goes_on && skip.is_none();
        skip.into_iter().for_each(|label| emitter.effect(Kind::Label(label), &[]));
    }

    /// An edge for each address that an indirect branch at the end of `block` may go to.
    fn indirect_targets(&self, block: Option<BlockId>) -> FxHashMap<u64, u32> {
        let function = self.function;
        let targets =
            block.and_then(|it| self.successors(it)).unwrap_or_else(|| function.blocks().collect());
        let mut table = FxHashMap::default();
        for to in targets {
            let (header, label) = (&function[to].header, self.flow.borrow_mut().defer(to));
            let of_ir = header
                .ir_block_address_taken
                .or(header.ir_block)
                .or(header.name.map(|it| IrName::Named(it.name())));
            let of_ir = of_ir.filter(|_| function[to].has_its_address_taken());
            let taken = of_ir.and_then(|it| {
                self.image.address(Symbol::Block(IrName::Named(function.name()), it))
            });
            table.extend(
                self.block_address(header.number)
                    .into_iter()
                    .chain(taken)
                    .map(|address| (address, label)),
            );
        }
        table
    }
}
