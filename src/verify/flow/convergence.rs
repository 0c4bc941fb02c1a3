//! Convergence tokens: who may make and use one, and how their regions nest and meet cycles.
//!
//! One misplaced token upsets the rest, so only the first fault is reported.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Dominators, LoopId, Loops, Moment, View};
use crate::model::{AsmEffect, BlockId, InstId, InstructionFlag, Name, Register};
use crate::target::inline_asm;
use crate::target::tables::OpcodeFlag;
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings};
use crate::verify::{Location, Rule};

const ENTRY: &str = "CONVERGENCECTRL_ENTRY";
const ANCHOR: &str = "CONVERGENCECTRL_ANCHOR";
const LOOP: &str = "CONVERGENCECTRL_LOOP";

type Checked<T = ()> = Result<T, (InstId, &'static str)>;

/// Maps each user of a convergence token to the token's def.
type Uses = FxHashMap<InstId, InstId>;

pub(super) fn check(cx: &Context, view: &View<'_>, findings: &mut Findings) {
    if !view.has_any_opcode(&[ENTRY, ANCHOR, LOOP].map(Name::new)) {
        return;
    }
    let function = cx.function;
    let makers = function.instructions().filter(|&id| makes_token(view, id));
    let tokens = makers.filter_map(|id| Some((function[id].defs().next()?, id))).collect();
    let outcome = check_each(cx, view, &tokens).and_then(|uses| check_regions(view, &uses));
    let finding =
        |(id, message)| Finding::new(Rule::Convergence, Location::Instruction(id), message);
    findings.extend(outcome.err().map(finding));
}

fn makes_token(view: &View<'_>, id: InstId) -> bool {
    view.opcode(id).is(OpcodeFlag::Convergent)
        && matches!(&*view.function()[id].opcode, ENTRY | ANCHOR | LOOP)
}

fn require(holds: bool, id: InstId, message: &'static str) -> Checked {
    if holds { Ok(()) } else { Err((id, message)) }
}

fn check_each(
    cx: &Context,
    view: &View<'_>,
    tokens: &FxHashMap<Register, InstId>,
) -> Checked<Uses> {
    let (function, mut uses) = (cx.function, Uses::default());
    for &block in view.graph().blocks() {
        let mut follows_convergent = false;
        for id in function.instructions_in(block) {
            let instruction = &function[id];
            let is_convergent = inline_asm::may_have(instruction, AsmEffect::IsConvergent)
                || view.opcode(id).is(OpcodeFlag::Convergent)
                    && !instruction.flags.contains(InstructionFlag::NoConvergent);
            let mut used = instruction.uses().filter_map(|it| tokens.get(&it).copied());
            let token = used.next();
            // What holds for a bundle's first instruction is what holds for any member.
            if function.opens_bundle(id) {
                continue;
            }
            require(
                token.is_none() || is_convergent,
                id,
                "only a convergent operation can use a token",
            )?;
            require(used.next().is_none(), id, "an operation can use only one convergence token")?;
            match &*instruction.opcode {
                LOOP => require(token.is_some(), id, "a loop's token must be made from another")?,
                ENTRY | ANCHOR => require(token.is_none(), id, "this cannot use another token")?,
                _ => require(
                    token.is_some() || !is_convergent,
                    id,
                    "where there are tokens, each convergent operation needs one",
                )?,
            }
            if instruction.opcode == ENTRY {
                require(
                    view.graph().entry() == Some(block),
                    id,
                    "this belongs in the entry block",
                )?;
            }
            if matches!(&*instruction.opcode, ENTRY | LOOP) {
                require(
                    !follows_convergent,
                    id,
                    "this must be its block's first convergent operation",
                )?;
            }
            if makes_token(view, id) {
                let mut defs = instruction.defs();
                let is_sole =
                    defs.next().is_some_and(|it| cx.writes(it).count == 1) && defs.next().is_none();
                require(
                    is_sole,
                    id,
                    "a token must have one def, and be its instruction's only one",
                )?;
            }
            follows_convergent |= is_convergent;
            uses.extend(token.map(|token| (id, token)));
        }
    }
    Ok(uses)
}

fn check_regions(view: &View<'_>, uses: &Uses) -> Checked {
    let (function, graph) = (view.function(), view.graph());
    let (dominators, cycles) = (Dominators::new(graph), Loops::cycles(graph));
    let home = |id| view.points().block(view.points().of(id, Moment::Before));
    let (mut open_at, mut hearts) = (graph.table::<Option<Vec<InstId>>>(), FxHashSet::default());
    for &block in graph.reverse_postorder() {
        // The tokens whose regions are open, from the outermost.
        let mut open = open_at[block].take().unwrap_or_default();
        for id in function.instructions_in(block) {
            if let Some(&token) = uses.get(&id) {
                require(
                    dominators.dominates(home(token), block),
                    id,
                    "its token does not dominate this",
                )?;
                let depth = open.iter().position(|&it| it == token);
                open.truncate(
                    1 + depth.ok_or((
                        id,
                        "the use of an outer token has ended the region of this one",
                    ))?,
                );
                if let Some(cycle) = crossed(&cycles, block, home(token)) {
                    require(
                        function[id].opcode == LOOP,
                        id,
                        "only a loop's token can use one from outside its cycle",
                    )?;
                    let is_header = cycles.entries(cycle) == [block];
                    require(
                        is_header,
                        id,
                        "a loop's token must be made where it dominates the cycle",
                    )?;
                    require(
                        hearts.insert(cycle),
                        id,
                        "a cycle can use only one token from outside",
                    )?;
                }
            }
            open.extend(makes_token(view, id).then_some(id));
        }
        for &to in graph.successors(block) {
            let reaching =
                open.iter().copied().take_while(|&it| dominators.dominates(home(it), to));
            open_at[to].get_or_insert_with(|| reaching.collect()).retain(|it| open.contains(it));
        }
    }
    Ok(())
}

/// The largest cycle that holds `inside` and not `outside`.
fn crossed(cycles: &Loops, inside: BlockId, outside: BlockId) -> Option<LoopId> {
    let around = std::iter::successors(cycles.innermost(inside), |&it| cycles.parent(it));
    around.take_while(|&it| !cycles.contains(it, outside)).last()
}
