//! Each block's successors against its branches.
//!
//! llc compares the two only where the target's `analyzeBranch` understands the block's end: no
//! terminator, a jump, a conditional branch, or that and then a jump. The target's rules name those
//! opcodes. At any other end, a branch to a block that is no successor gets a warning. The blocks
//! that a jump table or an indirect branch leads to are not checked.

use super::bundles::bundle_is;
use crate::FixKind;
use crate::analysis::View;
use crate::model::name::names;
use crate::model::{BlockFlag, BlockId, Function, InstId, RegisterFlag, RegisterOperand};
use crate::target::tables::OpcodeFlag;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings, FixIt};
use crate::verify::target_rules::AfterJump;
use crate::verify::{Location, Rule};

/// The personalities under which a call unwinds to one landing pad.
const ONE_PAD: [&str; 3] = ["__gxx_personality_v0", "__gcc_personality_v0", "rust_eh_personality"];

/// An operand of a terminator, and the block that it names.
type BranchTarget = (Location, BlockId);

/// How a block ends.
#[derive(Default)]
struct Exit {
    conditional: Option<BranchTarget>,
    jump: Option<BranchTarget>,
}

pub(super) fn check(cx: &Context, view: &View<'_>, findings: &mut Findings) {
    let is_analysed = (cx.rules.branches.applies)(cx);
    let mut outer = Vec::new();
    for &block in view.graph().blocks() {
        outer.clear();
        outer.extend(view.points().bundles(block));
        let terminates = |&id: &InstId| bundle_is(cx, id, OpcodeFlag::Terminator) == Some(true);
        let terminators = &outer[outer.iter().position(terminates).unwrap_or(outer.len())..];
        let exit = is_analysed.then(|| exit(cx, view, &outer, terminators)).flatten();
        let mismatch = exit.and_then(|exit| compare(cx, view, block, &exit, outer.last().copied()));
        let finding = mismatch.or_else(|| after_jump(cx, view, block, terminators));
        let finding = finding.or_else(|| unlisted(cx, view, block, &outer));
        findings.extend(finding.or_else(|| second_pad(cx, view, block)));
    }
}

fn exit(cx: &Context, view: &View<'_>, outer: &[InstId], terminators: &[InstId]) -> Option<Exit> {
    let (function, known) = (cx.function, &cx.rules.branches);
    let is_among = |names: &[&str], id: InstId| names.iter().any(|&it| function[id].opcode == it);
    if outer.iter().any(|&id| is_among(known.unanalyzable, id))
        || terminators.iter().any(|&id| function.opens_bundle(id))
    {
        return None;
    }
    let is_skipped = |&&id: &&InstId| (known.is_skipped)(&function[id].opcode);
    let branches = &terminators[terminators.iter().take_while(is_skipped).count()..];
    let target = |names: &[&str], id: InstId| {
        // x86 gives up on a branch whose flags are `undef`.
        let is_undefined = |it: &RegisterOperand| it.flags.contains(RegisterFlag::Undef);
        let is_plain = !function[id].registers().any(is_undefined);
        targets(view, id).last().filter(|_| is_among(names, id) && is_plain)
    };
    match *branches {
        [] => Some(Exit::default()),
        [only] if is_among(known.jumps, only) => {
            Some(Exit { conditional: None, jump: Some(target(known.jumps, only)?) })
        }
        [only] => Some(Exit { conditional: Some(target(known.conditional, only)?), jump: None }),
        [first, last] => Some(Exit {
            conditional: Some(target(known.conditional, first)?),
            jump: Some(target(known.jumps, last)?),
        }),
        _ => None,
    }
}

fn after_jump(
    cx: &Context,
    view: &View<'_>,
    block: BlockId,
    terminators: &[InstId],
) -> Option<Finding> {
    let (known, opcode) = (&cx.rules.branches, |id: InstId| cx.function[id].opcode.as_str());
    let &[jump, last] = terminators else { return None };
    let is_swapped =
        known.jumps.contains(&opcode(jump)) && known.conditional.contains(&opcode(last));
    let is_refused = is_swapped
        && match known.after_jump {
            AfterJump::GivesUp => false,
            AfterJump::Ignores => true,
            AfterJump::Mixes => {
                let exit = Exit { conditional: Some(targets(view, jump).last()?), jump: None };
                compare(cx, view, block, &exit, None).is_some()
            }
        };
    is_refused.then(|| {
        let message = "this branch follows a jump, so it never runs";
        let finding = Finding::new(Rule::AfterTerminator, Location::Instruction(last), message);
        finding.with_related(Location::Instruction(jump), "the block ends here")
    })
}

fn targets<'v>(view: &'v View<'_>, id: InstId) -> impl Iterator<Item = BranchTarget> + 'v {
    view.function()[id].operands.iter().enumerate().filter_map(move |(index, operand)| {
        Some((
            Location::Operand(id, index),
            view.graph().block_numbered(operand.as_block()?.number)?,
        ))
    })
}

fn compare(
    cx: &Context,
    view: &View<'_>,
    block: BlockId,
    exit: &Exit,
    last: Option<InstId>,
) -> Option<Finding> {
    let (function, listed) = (cx.function, view.graph().successors(block));
    let name = || cx.label(block);
    let wrong = |place, message| Finding::new(Rule::WrongSuccessors, place, message);
    let next = function.next_block(block).filter(|_| exit.jump.is_none());
    match (exit.conditional, exit.jump, last) {
        (Some((place, _)), None, _) if next.is_none() => {
            let message = format!("{} is the last block, so nothing follows this branch", name());
            return Some(wrong(place, message));
        }
        (None, None, Some(last)) if is_barrier(cx, view, last) => {
            let opcode = function[last].opcode;
            let message = format!("{} ends in `{opcode}`, a barrier that is no terminator", name());
            return Some(wrong(Location::Instruction(last), message));
        }
        _ => {}
    }
    let branches = || exit.conditional.into_iter().chain(exit.jump);
    let reached = [exit.conditional.map(|it| it.1), exit.jump.map(|it| it.1), next];
    let is_stale = |&to: &BlockId| !reached.contains(&Some(to)) && !has_hidden_way_in(function, to);
    let stale = listed.iter().copied().find(is_stale);
    let finding = if let Some((place, to)) = branches().find(|(_, to)| !listed.contains(to)) {
        wrong(
            place,
            format!("{} branches to {}, which its `successors:` lacks", name(), cx.label(to)),
        )
    } else if let Some(to) = next.filter(|to| !listed.contains(to))
        && (exit.conditional.is_some() || stale.is_some())
    {
        let message =
            format!("{} falls through to {}, which its `successors:` lacks", name(), cx.label(to));
        wrong(stale.map_or(Location::Block(block), |it| entry(function, block, it)), message)
    } else {
        let stale = stale?;
        let message =
            format!("{} neither branches nor falls through to {}", name(), cx.label(stale));
        wrong(entry(function, block, stale), message)
    };
    if function[block].successors.is_none() {
        return Some(finding);
    }
    // The new successor inherits the position and the probability of the old one.
    let mut missing: Vec<_> =
        reached.into_iter().flatten().filter(|to| !listed.contains(to)).collect();
    missing.dedup();
    let mut changed = listed.iter().copied().filter(is_stale).chain(missing.iter().copied());
    let starts_with_phi =
        |to| function.instructions_in(to).next().is_some_and(|id| function[id].is_phi());
    let kind = if changed.any(starts_with_phi) { FixKind::Likely } else { FixKind::Certain };
    let mut missing = missing.into_iter();
    let kept = listed.iter().filter_map(|to| if is_stale(to) { missing.next() } else { Some(*to) });
    let right: Vec<_> = kept.collect();
    let numbers = right.into_iter().chain(missing).map(|to| function[to].header.number);
    Some(finding.with_remedy(kind, FixIt::SetSuccessors(block, numbers.collect())))
}

/// A predicated barrier can fall through, and only the target can tell whether it is predicated.
fn is_barrier(cx: &Context, view: &View<'_>, id: InstId) -> bool {
    let description = view.opcode(id);
    description.is(OpcodeFlag::Barrier)
        && !description.is(OpcodeFlag::Predicable)
        && !cx.function.opens_bundle(id)
}

/// Whether control can come to `block` from the middle of another one.
pub(super) fn has_hidden_way_in(function: &Function, block: BlockId) -> bool {
    let flags = function[block].header.flags;
    flags.contains(BlockFlag::LandingPad) || flags.contains(BlockFlag::InlineAsmBrIndirectTarget)
}

/// Where `from` lists the successor `to`.
fn entry(function: &Function, from: BlockId, to: BlockId) -> Location {
    let mut listed = function[from].successors.iter().flatten();
    let index = listed.position(|it| it.block.number == function[to].header.number);
    index.map_or(Location::Block(from), |index| Location::Successor(from, index))
}

fn unlisted(cx: &Context, view: &View<'_>, block: BlockId, outer: &[InstId]) -> Option<Finding> {
    let (function, listed) = (cx.function, view.graph().successors(block));
    outer.iter().find_map(|&id| {
        let rule = match names!["INLINEASM_BR"].contains(&function[id].opcode) && cx.since(16) {
            true => Rule::WrongSuccessors,
            false if view.opcode(id).is(OpcodeFlag::Branch) => Rule::UnlistedTarget,
            false => return None,
        };
        let (place, to) = targets(view, id).find(|(_, to)| !listed.contains(to))?;
        let (from, to) = (cx.label(block), cx.label(to));
        Some(Finding::new(
            rule,
            place,
            format!("{from} branches to {to}, which its `successors:` lacks"),
        ))
    })
}

fn second_pad(cx: &Context, view: &View<'_>, block: BlockId) -> Option<Finding> {
    let is_pad = |&&to: &&BlockId| cx.function[to].header.flags.contains(BlockFlag::LandingPad);
    let &second = view.graph().successors(block).iter().filter(is_pad).nth(1)?;
    let message = format!("{} has more than one landing pad among its successors", cx.label(block));
    let finding = Finding::new(Rule::WrongSuccessors, entry(cx.function, block, second), message);
    // With SjLj exceptions, which any triple may be given, a `switch` dispatches to the pads.
    let definition = cx.definition().filter(|it| !it.has_switch)?;
    ONE_PAD.contains(&definition.personality()?).then_some(finding)
}
