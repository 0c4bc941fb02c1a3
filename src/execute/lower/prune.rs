//! Drops the operations whose results nothing reads, which are mostly those of flags.
//!
//! It walks the operations backwards, and keeps a set of the live flags at each label. A `dead` on
//! an operand is not trusted, since the code under test may be wrong about it.

use super::control::Flow;
use super::is_flag;
use crate::execute::op::{Kind, Op};
use crate::execute::program::{NamedRegister, Program, Purpose};
use crate::model::Function;

/// A bit for each flag.
type Flags = u32;

/// The operations that are left, each with its index in `ops`.
pub(super) fn prune(
    mut ops: Vec<Op>,
    flow: &Flow,
    program: &Program<'_>,
    function: Option<&Function>,
) -> impl Iterator<Item = (usize, Op)> + use<> {
    let mut is_temporary = vec![false; program.slots.words.len()];
    program.slots.temporaries().iter().for_each(|&slot| is_temporary[slot as usize] = true);
    // An outlined function leaves its flags to its caller.
    let is_outlined = function.is_some_and(|it| it.name().starts_with("OUTLINED_FUNCTION"));
    let always = if program.purpose == Purpose::Trace || is_outlined { Flags::MAX } else { 0 };
    let mut liveness = Liveness {
        flow,
        always,
        at_labels: vec![0; flow.labels as usize],
        is_live: vec![false; is_temporary.len()],
        is_temporary,
    };
    let mut is_kept = vec![false; ops.len()];
    while liveness.sweep(&ops, &mut is_kept) {}
    liveness.forward_results(&mut ops, &mut is_kept);
    ops.into_iter().enumerate().filter(move |&(index, _)| is_kept[index])
}

struct Liveness<'a> {
    flow: &'a Flow,
    always: Flags,
    at_labels: Vec<Flags>,
    is_temporary: Vec<bool>,
    /// For each temporary.
    is_live: Vec<bool>,
}

impl Liveness<'_> {
    /// Whether more flags have become live at a label.
    fn sweep(&mut self, ops: &[Op], is_kept: &mut [bool]) -> bool {
        let (mut flags, mut has_grown): (Flags, _) = (0, false);
        for (op, is_kept) in ops.iter().zip(is_kept).rev() {
            let is_read = match op.to as usize {
                _ if !op.kind.has_result() => true,
                slot if self.is_temporary[slot] => std::mem::take(&mut self.is_live[slot]),
                slot if is_flag(op.to) => {
                    let after = flags | self.always;
                    flags &= !(1 << slot);
                    after >> slot & 1 == 1
                }
                _ => true,
            };
            *is_kept = is_read || !op.kind.is_pure();
            if !*is_kept {
                continue;
            }
            let at = |label: u32| self.at_labels[label as usize];
            flags = match op.kind {
                Kind::Branch(label) => flags | at(label),
                Kind::Edge(index) => at(self.flow.edges[index as usize].start),
                Kind::IndirectBranch(index) => {
                    self.flow.tables[index as usize].values().fold(0, |all, &label| all | at(label))
                }
                Kind::Call(index) => flags | flags_of(&self.flow.calls[index as usize].arguments),
                Kind::Return(index) => flags_of(&self.flow.returns[index as usize].results),
                Kind::Label(label) => {
                    has_grown |= flags != at(label);
                    self.at_labels[label as usize] = flags;
                    flags
                }
                _ => flags,
            };
            for input in op.inputs.iter().filter(|it| it.bits > 0) {
                self.is_live[input.slot as usize] = true;
                flags |= if is_flag(input.slot) { 1 << input.slot } else { 0 };
            }
        }
        has_grown
    }

    /// Lets an operation fill a register itself, where the next one only moves its result there.
    fn forward_results(&mut self, ops: &mut [Op], is_kept: &mut [bool]) {
        self.is_live.fill(false);
        // The index of such a move, whose source nothing reads after it.
        let mut last_move: Option<usize> = None;
        for index in (0..ops.len()).rev() {
            if !is_kept[index] {
                continue;
            }
            let op = ops[index];
            if op.kind.has_result() {
                self.is_live[op.to as usize] = false;
                let bits = if matches!(op.kind, Kind::Binary(it) if it.is_comparison()) {
                    1
                } else {
                    op.bits
                };
                if let Some(next) = last_move
                    .filter(|&it| ops[it].inputs[0].slot == op.to && ops[it].inputs[0].bits >= bits)
                {
                    (ops[index].to, is_kept[next]) = (ops[next].to, false);
                }
            }
            let source = op.inputs[0];
            let is_last_read =
                self.is_temporary[source.slot as usize] && !self.is_live[source.slot as usize];
            last_move =
                (op.kind == Kind::Move && source.shift == 0 && is_last_read).then_some(index);
            op.inputs
                .iter()
                .filter(|it| it.bits > 0)
                .for_each(|it| self.is_live[it.slot as usize] = true);
        }
    }
}

fn flags_of(registers: &[NamedRegister]) -> Flags {
    let words = registers.iter().flat_map(|it| &it.fields).map(|it| it.word);
    words.filter(|&word| is_flag(word)).fold(0, |all, word| all | 1 << word)
}
