//! Which findings an edit has brought in.

use rustc_hash::FxHashMap;

use super::{Finding, Location, Rule};
use crate::model::{Function, Name, Register};

/// What a finding is about, in terms that outlast renumbering and moving.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    rule: Rule,
    opcode: Option<Name>,
    physical: Option<Name>,
}

impl Identity {
    fn of(finding: &Finding, function: &Function) -> Self {
        let physical = match finding.place() {
            Location::Operand(id, index) => match function[id].operands[index].as_register() {
                Some(&it) if let Register::Physical(name) = it.register => Some(name),
                _ => None,
            },
            Location::LiveIn(block, index) => Some(function[block].live_ins[index].register),
            _ => None,
        };
        let opcode = finding.place().instruction().map(|id| function[id].opcode);
        Self { rule: finding.rule(), opcode, physical }
    }
}

/// The errors of `after` that `before` does not account for. llc itself writes some code that its
/// verifier refuses, and an edit is not to blame for that.
pub(crate) fn added(
    before: Option<&Function>,
    after: &Function,
    verify: impl Fn(&Function) -> Vec<Finding>,
) -> Vec<Finding> {
    let mut errors = verify(after);
    errors.retain(Finding::is_error);
    let Some(before) = before.filter(|_| !errors.is_empty()) else { return errors };
    let apart = |findings: Vec<Finding>| {
        findings.into_iter().flat_map(|mut finding| {
            let absorbed = std::mem::take(&mut finding.absorbed);
            [finding].into_iter().chain(absorbed)
        })
    };
    let mut errors = Vec::from_iter(apart(errors));
    let mut earlier = FxHashMap::<_, usize>::default();
    for finding in apart(verify(before)) {
        *earlier.entry(Identity::of(&finding, before)).or_default() += 1;
    }
    errors.retain(|error| {
        let left = earlier.get_mut(&Identity::of(error, after)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    });
    errors
}
