//! The operands of PHIs, against the predecessors of their blocks.
//!
//! Whether each value reaches the end of its predecessor is checked with the virtual registers.

use rustc_hash::FxHashSet;

use crate::analysis::View;
use crate::model::{BlockId, InstId, Keyword, RegisterFlag};
use crate::verify::context::Context;
use crate::verify::finding::{Finding, Findings, Offender};
use crate::verify::{Location, Rule};

const FORBIDDEN: [RegisterFlag; 3] =
    [RegisterFlag::Implicit, RegisterFlag::Internal, RegisterFlag::EarlyClobber];

pub(super) fn check(cx: &Context, view: &View<'_>, findings: &mut Findings) {
    let function = cx.function;
    for &block in view.graph().blocks() {
        let mut phis = function.instructions_in(block).take_while(|&id| function[id].is_phi());
        // One changed edge shows in every PHI of the block.
        findings.extend(phis.find_map(|id| form(cx, id).or_else(|| edges(cx, view, block, id))));
    }
}

fn form(cx: &Context, id: InstId) -> Option<Finding> {
    let operands = &cx.function[id].operands;
    for (index, operand) in operands.iter().enumerate() {
        let named = operand.as_register();
        let has = |flag: &&RegisterFlag| named.is_some_and(|it| it.flags.contains(**flag));
        let message = match (index, named) {
            _ if let Some(flag) = FORBIDDEN.iter().find(has) => {
                format!("an operand of a PHI cannot be `{}`", flag.keyword())
            }
            (0, Some(result)) if result.register.is_virtual() => continue,
            (0, _) => "a PHI must define a virtual register".to_owned(),
            (_, None) if index % 2 == 1 => "expected a register".to_owned(),
            _ if index % 2 == 1 && index + 1 == operands.len() => {
                "this value of a PHI lacks its block".to_owned()
            }
            _ if index % 2 == 0 && operand.as_block().is_none() => "expected a block".to_owned(),
            _ => continue,
        };
        return Some(Finding::new(Rule::Phi, Location::Operand(id, index), message));
    }
    None
}

fn edges(cx: &Context, view: &View<'_>, block: BlockId, id: InstId) -> Option<Finding> {
    let (graph, operands) = (view.graph(), &cx.function[id].operands);
    let mut unmatched: FxHashSet<_> = graph.predecessors(block).iter().copied().collect();
    for (index, operand) in operands.iter().enumerate().skip(2).step_by(2) {
        let from = graph.block_numbered(operand.as_block()?.number)?;
        if !unmatched.remove(&from) && !graph.successors(from).contains(&block) {
            let message = format!("{} is no predecessor of {}", cx.label(from), cx.label(block));
            return Some(Finding::new(Rule::Phi, Location::Operand(id, index), message));
        }
    }
    let missing = graph.predecessors(block).iter().find(|from| unmatched.contains(from));
    if let Some(&from) = missing.filter(|_| graph.is_reachable(block)) {
        let message = format!("this PHI has no value for its predecessor {}", cx.label(from));
        return Some(Finding::new(Rule::Phi, Location::Instruction(id), message));
    }
    // Without the key llc takes nothing to be live, so no value reaches the PHI.
    let reads = || view.accesses(id).iter().any(|access| access.effect.reads());
    (!cx.tracks_liveness && graph.is_reachable(block) && reads()).then(|| {
        let message = "a function with PHIs needs `tracksRegLiveness: true`";
        let finding = Finding::new(Rule::Phi, Location::Instruction(id), message);
        finding.once_for(Offender::Key("tracksRegLiveness"))
    })
}
