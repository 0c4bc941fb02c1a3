//! IR that declares all that the dumped functions name, and claims nothing else.
//!
//! Alias analysis reads this IR. So each value is a pointer of which nothing is known, and each
//! `alloca` escapes before those are made: a pass may then reorder less than it would have, never more.

mod frame;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use super::Note;
use super::debug_info::DebugInfo;
use crate::model::name::{is_name, push_quoted};
use crate::model::yaml::Value;
use crate::model::{
    BlockAddress, BlockFlag, Clause, Function, Instruction, Ir, IrName, LlvmVersion, MemoryOperand,
    MemorySource, Module, Name, OperandKind, Symbol,
};
use crate::target::machine::Machine;
use crate::target::tables::{OpcodeFlag, TableSet, Tables};
use crate::target::{Target, inline_asm};
use text::spelt;

/// IR numbers its unnamed globals without gaps. A global with a higher number gets a name instead.
const MAX_UNNAMED_GLOBAL: u32 = 1 << 12;

/// llc crashes on funclets without a personality that has them.
const FUNCLET_PERSONALITY: &str = "__CxxFrameHandler3";

const LOST_CONSTANT: &str = "lost.constant";

pub(super) fn heading(target: Option<&Target>) -> String {
    let mut text = "; From a dump, which holds no IR.\n".to_owned();
    if let Some(target) = target {
        text.push_str("target triple = ");
        push_quoted(&mut text, target.triple());
    }
    text
}

/// Gives the module its IR, and takes out of its functions what no stub can stand for.
pub(super) fn add_ir(
    module: &mut Module,
    target: Option<&Target>,
    set: &TableSet,
    notes: &mut BTreeSet<Note>,
) {
    let mut stub = Stub {
        machine: target.and_then(|target| Machine::new(set, target, module.dialect()).ok()),
        tables: target.and_then(|target| set.target(target.triple())).unwrap_or(set.common()),
        callees: BTreeSet::new(),
        release: module.dialect(),
        stack_space: target.and_then(|it| it.backend().quirks.stack_address_space).unwrap_or(0),
        globals: BTreeMap::new(),
        unnamed_globals: BTreeMap::new(),
        functions: BTreeMap::new(),
        debug_info: DebugInfo::default(),
        notes,
    };
    for (index, function) in module.functions_mut().enumerate() {
        if function.name().is_empty() {
            function.set_property("name", format!("unnamed.{index}"));
        }
        stub.take_function(function);
        let info = target.map(|target| (target.backend().dumps.function_info)(function));
        if let Some(info) = info.filter(|info| !info.is_empty()) {
            function.set_property("machineFunctionInfo", info);
            stub.notes.insert(Note::FunctionInfo);
        }
    }
    let order: Vec<_> = module.functions().map(|function| function.name().as_str()).collect();
    module.set_ir(Some(Ir::new(&(heading(target) + &stub.text(&order)))));
    notes.insert(Note::StubIr);
}

struct Stub<'a> {
    machine: Option<Machine<'a>>,
    tables: Tables<'a>,
    release: LlvmVersion,
    stack_space: u32,
    /// Each with its address space.
    globals: BTreeMap<&'static str, u32>,
    unnamed_globals: BTreeMap<u32, u32>,
    callees: BTreeSet<&'static str>,
    functions: BTreeMap<&'static str, Locals>,
    debug_info: DebugInfo,
    notes: &'a mut BTreeSet<Note>,
}

#[derive(Default)]
struct Locals {
    blocks: BTreeSet<&'static str>,
    /// The size of each `alloca` by name. `None` for a variable-sized one.
    allocas: BTreeMap<&'static str, Option<u64>>,
    /// Each with its address space.
    values: BTreeMap<&'static str, u32>,
    subprogram: Option<u32>,
    /// The blocks that must have a `blockaddress`.
    addressed: BTreeSet<&'static str>,
    has_frame_pointer: bool,
    has_funclets: bool,
}

impl Stub<'_> {
    fn take_function(&mut self, function: &mut Function) {
        let name = function.name().as_str();
        let subprogram = self.debug_info.describe(function);
        self.notes.extend(subprogram.map(|_| Note::DebugInfo));
        let locals = self.functions.entry(name).or_default();
        locals.subprogram = subprogram;
        locals.has_frame_pointer =
            self.machine.as_ref().is_some_and(|it| frame::has_frame_pointer(function, it));
        self.notes.extend(locals.has_frame_pointer.then_some(Note::FramePointer));
        // Older releases have no key for it.
        let machine = self.machine.as_ref().filter(|_| self.release.major() >= 19);
        if machine.is_some_and(|it| frame::reads_unsaved_register(function, it)) {
            let info = function.properties().get("frameInfo").and_then(Value::as_map);
            let mut info = info.cloned().unwrap_or_default();
            info.set("isCalleeSavedInfoValid", true);
            function.set_property("frameInfo", info);
            self.notes.insert(Note::UnsavedRegisters);
        }
        for (object, _) in function.properties().records("stack") {
            locals.allocas.extend(object.text("name").map(|it| (it.as_str(), object.int("size"))));
        }
        for block in function.blocks().collect::<Vec<_>>() {
            let header = &mut function[block].header;
            header.ir_block = None;
            locals.blocks.extend(header.name.map(|label| label.name().as_str()));
            locals.addressed.extend(header.ir_block_address_taken.as_mut().map(local_name));
            locals.has_funclets |= header.flags.contains(BlockFlag::EhFuncletEntry);
        }
        locals.blocks.extend(&locals.addressed);
        if locals.has_funclets {
            self.callees.insert(FUNCLET_PERSONALITY);
            self.notes.insert(Note::Personality);
        }
        let objects: BTreeSet<_> = function.stack_objects().map(|object| object.id).collect();
        let fixed: BTreeSet<_> = function.fixed_stack_objects().map(|object| object.id).collect();
        for id in function.instructions().collect::<Vec<_>>() {
            function.set_trailing_comment(id, None);
            self.take_instruction(&mut function[id]);
            for access in &mut function[id].memory {
                let is_defined = match &mut access.source {
                    Some(MemorySource::StackObject(object)) => objects.contains(&object.id),
                    Some(MemorySource::FixedStackObject(id)) => fixed.contains(id),
                    _ => true,
                };
                self.take_access(name, access, is_defined);
            }
        }
        self.take_constants(function);
    }

    fn take_instruction(&mut self, instruction: &mut Instruction) {
        if inline_asm::is_inline_asm(instruction) {
            self.debug_info.blank_asm_place(instruction);
        }
        let before = instruction.clauses.len();
        instruction.clauses.retain(|clause| {
            !matches!(clause, Clause::HeapAllocMarker(_) | Clause::PcSections(_) | Clause::Mmra(_))
        });
        self.notes.extend((instruction.clauses.len() < before).then_some(Note::Metadata));
        for clause in &mut instruction.clauses {
            if let Clause::DeactivationSymbol(global) = clause {
                self.take_global(global, None);
            }
        }
        let is_call =
            self.tables.opcode(&instruction.opcode).is_some_and(|it| it.is(OpcodeFlag::Call));
        // A call through memory names a variable, among the other parts of an address.
        let is_direct_call = is_call && instruction.memory.is_empty();
        for operand in &mut instruction.operands {
            match &mut operand.kind {
                OperandKind::Symbol { symbol: Symbol::Global(IrName::Named(name)), .. }
                    if is_direct_call =>
                {
                    self.callees.insert(name.as_str());
                }
                OperandKind::Symbol { symbol: Symbol::Global(global), .. } => {
                    self.take_global(global, None)
                }
                OperandKind::Symbol { symbol: Symbol::BlockAddress(address), .. } => {
                    let (mut function, mut block) = (address.function(), address.block());
                    let stub = self.functions.entry(local_name(&mut function)).or_default();
                    stub.blocks.insert(local_name(&mut block));
                    *address = BlockAddress::new(function, block);
                }
                _ => {}
            }
        }
    }

    fn take_access(
        &mut self,
        function: &'static str,
        access: &mut MemoryOperand,
        is_defined: bool,
    ) {
        for (_, node) in access.metadata_mut() {
            self.notes.extend(node.take().map(|_| Note::Metadata));
        }
        let space = access.address_space.unwrap_or(0);
        let is_lost = match &mut access.source {
            Some(MemorySource::Value(IrName::Bad) | MemorySource::Global(IrName::Bad)) => true,
            Some(MemorySource::Value(value)) => {
                self.functions.entry(function).or_default().values.insert(local_name(value), space);
                false
            }
            Some(MemorySource::Global(global) | MemorySource::GlobalCallEntry(global)) => {
                self.take_global(global, Some(space));
                false
            }
            // It would need the types of the globals, and the named types, that it mentions.
            Some(MemorySource::Constant(constant)) => constant.as_str().contains(['@', '%']),
            _ => !is_defined,
        };
        if is_lost {
            (access.source, access.offset, access.base_align) = (None, 0, None);
            self.notes.insert(Note::LostAddress);
        }
    }

    fn take_global(&mut self, global: &mut IrName, space: Option<u32>) {
        let known = match *global {
            IrName::Slot(slot) if slot <= MAX_UNNAMED_GLOBAL => {
                self.unnamed_globals.entry(slot).or_default()
            }
            _ => self.globals.entry(local_name(global)).or_default(),
        };
        *known = space.unwrap_or(*known);
    }

    /// An entry that cannot be written becomes an address that no program can be linked with.
    fn take_constants(&mut self, function: &mut Function) {
        let list = function.properties_mut().get_mut("constants").and_then(Value::as_list_mut);
        for constant in list.into_iter().flat_map(|it| it.iter_mut()).filter_map(Value::as_map_mut)
        {
            if constant.remove("isTargetSpecific").is_none() {
                continue;
            }
            let value = constant.text("value").map_or("", Name::as_str);
            let global = value.strip_prefix('@').filter(|it| is_name(it)).and_then(IrName::read);
            let mut global = global.unwrap_or_else(|| {
                self.notes.insert(Note::LostConstant(value.to_owned()));
                IrName::Named(format!("{LOST_CONSTANT}.{}", self.globals.len()).into())
            });
            self.take_global(&mut global, None);
            let name = match global {
                IrName::Named(name) => spelt(&name),
                _ => value[1..].to_owned(),
            };
            // llc reads a global's address only inside an expression or an aggregate.
            constant.set("value", format!("[1 x {0}] [{0} @{name}]", self.pointer(0)));
        }
    }
}

/// The name of a value or a block. One that has only a number gets that for a name, in quotes,
/// since IR's numbers can have no gaps.
fn local_name(name: &mut IrName) -> &'static str {
    let text: Name = match *name {
        IrName::Named(text) => text,
        IrName::Slot(slot) => slot.to_string().into(),
        IrName::Bad => "badref".into(),
    };
    *name = IrName::Named(text);
    text.as_str()
}
