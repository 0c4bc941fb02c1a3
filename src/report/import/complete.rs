//! What follows for a dumped function once its target and release are known.

use std::collections::BTreeSet;

use super::{Note, masks};
use crate::model::yaml::{Map, Value};
use crate::model::{Function, Instruction, LlvmVersion, OperandKind, keys};
use crate::syntax::dump::ListedMask;
use crate::target::inline_asm::{self, FlagWord};
use crate::target::machine::Machine;
use crate::target::tables::{OpcodeFlag, TableSet, Tables};
use crate::target::{Target, successors};

/// Completes the functions of one target in one release.
pub(super) struct Completer<'a> {
    release: LlvmVersion,
    /// The target's tables, or else the ones that all targets share.
    tables: Tables<'a>,
    machine: Option<Machine<'a>>,
    local_area_offset: i64,
}

impl<'a> Completer<'a> {
    pub(super) fn new(target: Option<&Target>, release: LlvmVersion, set: &'a TableSet) -> Self {
        let all = target.and_then(|target| set.target(target.triple())).unwrap_or(set.common());
        let local_area_offset =
            target.map_or(0, |it| (it.backend().dumps.local_area_offset)(it.architecture()));
        let machine = target.and_then(|target| Machine::new(set, target, release).ok());
        Self { release, machine, tables: all.at(release).unwrap_or(all), local_area_offset }
    }

    pub(super) fn complete(
        &self,
        function: &mut Function,
        masks: &[ListedMask],
        notes: &mut BTreeSet<Note>,
    ) {
        masks::name(function, masks, self.machine.as_ref(), notes);
        let (mut has_calls, mut adjusts_stack, mut refers_to_instructions) = (false, false, false);
        function.edit_instructions(|instruction| {
            let opcode = self.tables.opcode(&instruction.opcode);
            has_calls |=
                opcode.is_some_and(|it| it.is(OpcodeFlag::Call) && !it.is(OpcodeFlag::Return));
            adjusts_stack |= opcode.is_some_and(|it| it.is(OpcodeFlag::CallFrameSetup));
            refers_to_instructions |= matches!(&*instruction.opcode, "DBG_INSTR_REF" | "DBG_PHI");
            match inline_asm::is_inline_asm(instruction) {
                true => notes.extend(
                    self.number_asm(instruction).is_none().then_some(Note::UnknownAsmConstraint),
                ),
                false => self.drop_implied_ties(instruction),
            }
        });
        if refers_to_instructions {
            function.set_property("debugInstrRef", true);
        }
        let frame = [("adjustsStack", adjusts_stack || has_calls), ("hasCalls", has_calls)];
        self.complete_frame(
            function,
            frame.into_iter().filter(|(_, holds)| *holds).map(|(key, _)| key),
        );
        self.drop_implied_successors(function);
        let is_read =
            |key: &str| keys::FUNCTION.key(key).is_none_or(|it| it.releases.contains(self.release));
        function.properties_mut().retain(|key, _| is_read(key));
    }

    /// Releases read the descriptors of inline assembly only as numbers.
    fn number_asm(&self, instruction: &mut Instruction) -> Option<()> {
        if self.release > LlvmVersion::NEWEST {
            return Some(());
        }
        let mut numbers = Vec::new();
        for group in inline_asm::groups(instruction) {
            if let OperandKind::AsmGroup(words) = instruction.operands[group.flag].kind {
                numbers.push((
                    group.flag,
                    FlagWord::encode(words, group.operands.len(), self.tables)?.value(),
                ));
            }
        }
        if let OperandKind::AsmExtraInfo(info) =
            instruction.operands.get(inline_asm::EXTRA_INFO)?.kind
        {
            numbers.push((inline_asm::EXTRA_INFO, inline_asm::encode_extra_info(info)));
        }
        for (index, number) in numbers {
            let operand = &mut instruction.operands[index];
            let words = operand.to_string();
            operand.kind = OperandKind::Immediate(number);
            operand.set_comment(Some(&words));
        }
        Some(())
    }

    /// llc makes the ties that an opcode demands by itself, and must not be told them again.
    fn drop_implied_ties(&self, instruction: &mut Instruction) {
        let (opcode, is_statepoint) =
            (self.tables.opcode(&instruction.opcode), instruction.opcode == "STATEPOINT");
        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            let Some(register) = operand.as_register_mut() else { continue };
            let is_explicit = !register.is_implicit();
            let is_implied = |&def: &u32| match opcode {
                Some(opcode) => {
                    opcode.operands.get(index).is_some_and(|it| it.tied_to == Some(def as usize))
                }
                None => is_explicit && !is_statepoint,
            };
            register.set_tied_def(register.tied_def().filter(|def| !is_implied(def)));
        }
    }

    fn complete_frame(&self, function: &mut Function, flags: impl Iterator<Item = &'static str>) {
        let mut info: Map = flags.map(|key| (key, true)).collect();
        let points = function.properties().get("frameInfo").and_then(Value::as_map);
        points
            .into_iter()
            .flat_map(Map::members)
            .for_each(|it| info.set(it.key(), it.value().clone()));
        if !info.is_empty() {
            function.set_property("frameInfo", info);
        }
        for key in ["fixedStack", "stack"] {
            let list = function.properties_mut().get_mut(key).and_then(Value::as_list_mut);
            for object in
                list.into_iter().flat_map(|it| it.iter_mut()).filter_map(Value::as_map_mut)
            {
                if let Some(printed) = object.int::<i64>("offset") {
                    object.set("offset", printed.wrapping_add(self.local_area_offset));
                }
            }
        }
    }

    /// Like llc's printer, keeps an empty `successors:` only where the parser would guess an edge.
    fn drop_implied_successors(&self, function: &mut Function) {
        for block in function.blocks().collect::<Vec<_>>() {
            if function[block].successors.as_ref().is_some_and(Vec::is_empty)
                && successors::guess(function, block, self.tables).edges.is_empty()
            {
                function[block].successors = None;
            }
        }
    }
}
