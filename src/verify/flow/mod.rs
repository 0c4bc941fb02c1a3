//! The rules that look beyond one instruction: at blocks, edges, and the paths that values take.
//!
//! Most need the whole function resolved, and say nothing while a name is unknown or a line does
//! not parse. What llc checks against live intervals, which only a running compile has, is not here.

mod branches;
mod bundles;
mod convergence;
mod frames;
mod layout;
mod phis;
mod physical;
mod virtuals;

use super::Rule;
use super::context::Context;
use super::finding::Findings;

pub(super) fn check(cx: &Context, findings: &mut Findings) {
    layout::check(cx, findings);
    frames::check_protector(cx, findings);
    virtuals::check_defs(cx, findings);
    let Some(view) = cx.view else { return };
    branches::check(cx, view, findings);
    // After a wrong edge, the data-flow rules would only report the same mistake again.
    let has_sound_edges = ![Rule::WrongSuccessors, Rule::AfterTerminator, Rule::Phi]
        .into_iter()
        .any(|rule| findings.has(rule));
    if has_sound_edges {
        phis::check(cx, view, findings);
        frames::check_calls(cx, view, findings);
        convergence::check(cx, view, findings);
    }
    if cx.tracks_liveness {
        if has_sound_edges && !findings.has(Rule::Phi) {
            virtuals::check_paths(cx, view, findings);
        }
        physical::check(cx, view, has_sound_edges, findings);
    }
}
