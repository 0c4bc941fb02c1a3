//! Call frames, which open and close in pairs on every path, and the place of the stack protector.
//!
//! One missing instruction upsets all that follows it, so only the first fault is reported.

use super::bundles::bundle_is;
use crate::analysis::View;
use crate::model::{BlockId, InstId, Operand, StackObject, StackObjectKind};
use crate::target::tables::OpcodeFlag;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings};
use crate::verify::{Location, Rule};

/// The instruction that opened the current frame, and the frame's size.
type OpenFrame = Option<(InstId, i64)>;

/// Why the walk ended early: with a finding, or at an operand that is not a number.
type WalkError = Option<Box<Finding>>;

pub(super) fn check_calls(cx: &Context, view: &View<'_>, findings: &mut Findings) {
    findings.extend(walk(cx, view).err().flatten().map(|finding| *finding));
}

fn walk(cx: &Context, view: &View<'_>) -> Result<(), WalkError> {
    let (function, graph) = (cx.function, view.graph());
    let opens = |id| view.opcode(id).is(OpcodeFlag::CallFrameSetup);
    let is_pseudo = |&id: &InstId| opens(id) || view.opcode(id).is(OpcodeFlag::CallFrameDestroy);
    let reachable = || graph.reverse_postorder().iter().copied();
    let Some(first) = reachable().flat_map(|block| view.points().bundles(block)).find(is_pseudo)
    else {
        return Ok(());
    };
    // For each block, the first predecessor visited and the call frame open at its end.
    let mut entries = graph.table::<Option<(BlockId, OpenFrame)>>();
    entries[graph.blocks()[0]] = Some((graph.blocks()[0], None));
    for block in reachable() {
        let mut open = entries[block].and_then(|(_, open)| open);
        let (size, stated) = (open.map_or(0, |it| it.1), function[block].header.call_frame_size);
        let last = function.last_instruction(block).filter(|_| graph.successors(block).is_empty());
        let on_entry = open;
        for id in view.points().bundles(block).filter(is_pseudo) {
            open = step(cx, id, opens(id), open)?;
        }
        if cx.since(18) && i64::from(stated.unwrap_or(0)) != size {
            let message = format!("{} needs `call-frame-size {size}`", cx.label(block));
            return fault(Location::Block(block), message, on_entry)
                .map_err(|it| upkeep(it, stated.is_none()));
        }
        if let Some(last) = last.filter(|&id| bundle_is(cx, id, OpcodeFlag::Return) == Some(true))
            && open.is_some()
        {
            return fault(
                Location::Instruction(last),
                "this returns with a call frame open".into(),
                open,
            );
        }
        for &to in graph.successors(block) {
            let (from, other) = *entries[to].get_or_insert((block, open));
            if other.map(|it| it.1) != open.map(|it| it.1) {
                let [to_name, one, two] = [to, from, block].map(|it| cx.label(it));
                let message =
                    format!("the call frames differ on the ways to {to_name} from {one} and {two}");
                return fault(Location::Block(to), message, open.or(other));
            }
        }
    }
    if cx.since(19) && !cx.is_ssa() && !function.frame_info().adjusts_stack {
        let message =
            "once SSA form is left, a call frame needs `adjustsStack: true` in `frameInfo:`";
        return fault(Location::Instruction(first), message.into(), None)
            .map_err(|it| upkeep(it, true));
    }
    Ok(())
}

fn step(cx: &Context, id: InstId, opens: bool, open: OpenFrame) -> Result<OpenFrame, WalkError> {
    let number =
        |index| cx.function[id].operands.get(index).and_then(Operand::as_immediate).ok_or(None);
    let place = Location::Instruction(id);
    match (opens, open) {
        // The second number counts the bytes that were pushed before the frame opened.
        (true, None) => Ok(Some((id, number(0)?.wrapping_add(number(1)?)))),
        (true, Some(_)) => fault(place, "this opens a call frame within another".into(), open),
        (false, None) => fault(place, "this closes a call frame, but none is open".into(), None),
        (false, Some((_, size))) => match number(0)? {
            closed if closed == size.wrapping_abs() => Ok(None),
            closed => {
                fault(place, format!("this closes {closed} bytes of a call frame of {size}"), open)
            }
        },
    }
}

fn upkeep(fault: WalkError, is_upkeep: bool) -> WalkError {
    fault.map(|finding| Box::new(finding.of_upkeep(is_upkeep)))
}

fn fault<T>(place: Location, message: String, open: OpenFrame) -> Result<T, WalkError> {
    let finding = Finding::new(Rule::CallFrame, place, message);
    Err(Some(Box::new(match open {
        Some((id, _)) => finding.with_related(Location::Instruction(id), "opened here"),
        None => finding,
    })))
}

/// Once the frame is laid out, no array may lie between the protector and the return address.
pub(super) fn check_protector(cx: &Context, findings: &mut Findings) {
    let function = cx.function;
    if function.stack_objects().next().is_none() {
        return;
    }
    let frame = function.frame_info();
    let is_checked = cx.since(20) && frame.stack_size != 0 && cx.machine.is_some();
    let Some(id) = frame.stack_protector.filter(|_| is_checked).map(|it| it.id) else { return };
    let Some(guard) = function.stack_objects().find(|it| it.id == id) else { return };
    let end = |object: &StackObject| object.offset.saturating_add_unsigned(object.size);
    let is_plain = |it: &StackObject| it.kind == StackObjectKind::Default && it.stack_id.is_none();
    let mut others = function.stack_objects().filter(|it| it.id != id && is_plain(it));
    findings.extend(others.find_map(|object| {
        let is_beyond = match cx.rules.stack_grows_up {
            true => object.offset <= guard.offset,
            false => object.offset >= guard.offset,
        };
        let verb = match guard.offset < end(&object) && object.offset < end(&guard) {
            true => "overlaps",
            false if is_beyond => "lies beyond",
            false => return None,
        };
        let message = format!("`%stack.{}` {verb} the stack protector", object.id);
        let finding = Finding::new(Rule::StackProtector, Location::StackObject(object.id), message);
        Some(finding.with_related(Location::StackObject(id), "the protector"))
    }));
}
