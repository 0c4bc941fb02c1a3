//! The second reader of the model: what `-print-after-all`, `-print-changed` and the verifier print.
//!
//! A dump's body is MIR with decorations. [`respell`] blanks those in a copy of the text, byte for
//! byte, so the ordinary grammar reads the rest and every span points into the dump itself.
//! [`log`] finds the functions amid other output, and [`head`] reads what stands above the blocks.

mod banner;
mod constant;
mod fragment;
mod head;
mod jump_table;
mod lines;
pub(crate) mod log;
mod namesakes;
mod report;
mod respell;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use banner::{Banner, Moment};
pub(crate) use namesakes::Succession;
pub(crate) use report::{LocatedError, VerifierError};

use crate::Diagnostic;
use crate::model::yaml::{List, Map, Value};
use crate::model::{Function, InstId, Name, OperandKind, Origin, Register, Releases, Span};
use crate::support::sort;
use head::Head;
use respell::{Patch, Respelt};

const START: &str = "# Machine code for function ";
const END: &str = "# End machine code for function ";

/// The name and the properties in the header that `text` starts with, and what follows its line.
/// A name is printed as it is, line breaks included.
fn header(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.trim_ascii_start().strip_prefix(START)?;
    let colon = text.find(':')?;
    let end = text[colon..].find('\n').map_or(text.len(), |length| colon + length + 1);
    let (name, properties) = text[..end].rsplit_once(':')?;
    Some((name, properties, &text[end..]))
}

/// A function as far as it can be read without knowing its target.
///
/// Inline assembly is in words, every tie is spelt out, and frame offsets are as printed.
pub(crate) struct Dumped {
    pub function: Function,
    pub masks: Vec<ListedMask>,
    /// The releases whose dumps have this layout.
    pub releases: Releases,
    /// It has no header, and stubs for the blocks and frame objects that it does not hold.
    pub is_fragment: bool,
}

/// A register mask, which a dump gives as the start of a list. The operand holds that start.
pub(crate) struct ListedMask {
    pub instruction: InstId,
    pub operand: usize,
    /// How many more registers the mask keeps.
    pub unlisted: usize,
}

/// Reads the function at each of `places`, which run from a header line up to its end line.
pub(crate) fn read(text: &str, places: &[Range<usize>]) -> Result<Vec<Dumped>, Vec<Diagnostic>> {
    super::parse::check_length(text).map_err(|error| vec![error])?;
    let (mut copy, mut errors) = (text.as_bytes().to_vec(), Vec::new());
    let prepare = |place: &Range<usize>| {
        let head = Head::read(text, place.clone(), &mut errors);
        let respelt = respell::body(text, head.end..place.end, &mut copy);
        (head, respelt)
    };
    let prepared: Vec<_> = places.iter().map(prepare).collect();
    let copy = String::from_utf8(copy).expect("whole characters were replaced by ASCII");
    let finish = |((head, respelt), place): ((Head, Respelt), &Range<usize>)| {
        let mut function = head.function(&respelt.stack_names);
        function.origin = Origin::new(place.start, place.end);
        let body = &text[head.end..place.end];
        if head.is_fragment && !respell::without_slot_index(body).starts_with("bb.") {
            fragment::add_leading_block(&mut function, body);
        }
        super::parse::read_body(&copy, head.end..place.end, &mut function, &mut errors);
        if head.is_fragment {
            fragment::add_missing_blocks(&mut function, body);
        }
        for block in function.blocks().collect::<Vec<_>>() {
            function.retain_layout(block, |_| false);
            // In MIR a missing list is left to be guessed. In a dump it is empty.
            function[block].successors.get_or_insert_default();
        }
        let masks = apply(respelt.patches, &mut function);
        let classes = declare_registers(&mut function);
        head.finish(&mut function, &classes);
        Dumped { function, masks, releases: head.releases, is_fragment: head.is_fragment }
    };
    let functions = prepared.into_iter().zip(places).map(finish).collect();
    sort::by_key(&mut errors, Diagnostic::span);
    if errors.is_empty() { Ok(functions) } else { Err(errors) }
}

/// Puts the real operands in place of their stand-ins.
fn apply(patches: Vec<Patch>, function: &mut Function) -> Vec<ListedMask> {
    let (mut masks, mut patches) = (Vec::new(), patches.into_iter().peekable());
    for instruction in function.instructions().collect::<Vec<_>>() {
        let end = function[instruction].span().unwrap_or_default().end();
        while let Some(patch) = patches.next_if(|patch| patch.at < end) {
            let mut operands = function[instruction].operands.iter_mut().enumerate();
            let found = operands.find(|(_, it)| it.span().is_some_and(|it| it.start() == patch.at));
            let Some((operand, stand_in)) = found else { continue };
            if matches!(patch.kind, OperandKind::CustomRegisterMask(_)) {
                masks.push(ListedMask { instruction, operand, unlisted: patch.unlisted });
            }
            stand_in.kind = patch.kind;
            stand_in.set_span(Span::new(patch.at, patch.end));
        }
    }
    masks
}

/// A dump repeats a register's class at every use, where MIR lists it under `registers:`.
fn declare_registers(function: &mut Function) -> BTreeMap<u32, Name> {
    let mut classes = BTreeMap::new();
    function.edit_instructions(|instruction| {
        let defs = instruction.leading_defs();
        for (index, operand) in instruction.registers_mut().enumerate() {
            if let (Register::Virtual(id), Some(class)) = (operand.register, operand.class)
                && *classes.entry(id).or_insert(class) == class
                && index >= defs
            {
                operand.class = None;
            }
        }
    });
    let entry = |(&id, &class): (&u32, &Name)| {
        Map::from_iter([("id", id.into()), ("class", Value::from(class))])
    };
    if !classes.is_empty() {
        let list: List = classes.iter().map(entry).collect();
        function.set_property("registers", list);
    }
    classes
}
