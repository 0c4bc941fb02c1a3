//! Cutting a file down to what a test needs. Unlike `simplify`, this loses information.

mod body;
mod extract;
pub(crate) mod ir;
mod stubs;

use std::fmt;

use crate::model::Module;
use crate::transform::simplify;

pub(crate) use extract::{extract, retain_functions};

/// What to drop.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub ir: Option<DropIr>,
    pub debug_info: bool,
    pub memory_operands: bool,
    pub block_names: bool,
    /// The function's `liveins:`, `alignment` and `noPhis`, which few passes read.
    pub minor_keys: bool,
}

/// How much of the IR may go.
#[derive(Clone, Copy)]
pub(crate) struct DropIr {
    /// Something other than the IR names the target.
    pub triple: bool,
    /// Function attributes, calling conventions and personalities go too.
    pub attributes: bool,
}

/// What was dropped, and what follows from that.
#[derive(Default)]
pub(crate) struct Report {
    counts: Vec<(&'static str, usize)>,
    /// Why some IR is still there.
    pub ir_kept_for: Vec<&'static str>,
    /// The flags by which llc can learn what the IR no longer says.
    pub llc_flags: Vec<String>,
}

impl Report {
    /// `what` is a noun whose plural takes an `s`.
    fn count(&mut self, what: &'static str, count: usize) {
        match self.counts.iter_mut().find(|(other, _)| *other == what) {
            Some((_, sum)) => *sum += count,
            None if count > 0 => self.counts.push((what, count)),
            None => {}
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |&(what, count): &(&str, usize)| {
            format!("{count} {what}{}", if count == 1 { "" } else { "s" })
        };
        match self.counts.iter().map(counted).collect::<Vec<_>>() {
            parts if parts.is_empty() => f.write_str("found nothing to drop"),
            parts => write!(f, "dropped {}", parts.join(", ")),
        }
    }
}

pub(crate) fn strip(module: &mut Module, options: Options) -> Report {
    let mut report = Report::default();
    for function in module.functions_mut() {
        if options.debug_info {
            body::drop_debug_info(function, &mut report);
        }
        if options.memory_operands {
            body::drop_memory_operands(function, &mut report);
        }
        if options.block_names || options.ir.is_some() {
            body::drop_block_names(function, &mut report);
        }
        if options.minor_keys {
            body::drop_minor_keys(function, &mut report);
        }
        if options.ir.is_some() {
            body::drop_ir_values(function, &mut report);
            for block in function.blocks().collect::<Vec<_>>() {
                simplify::close_gap_after_lists(function, block);
            }
        }
    }
    let ir_lines = |module: &Module| module.ir().map_or(0, |ir| ir.lines().count());
    let lines_before = ir_lines(module);
    if options.debug_info {
        ir::drop_debug_info(module);
    }
    if let Some(drop_ir) = options.ir {
        stubs::drop_ir(module, drop_ir, !options.debug_info, &mut report);
    }
    report.count("IR line", lines_before.saturating_sub(ir_lines(module)));
    if options.ir.is_some() || ir_lines(module) < lines_before {
        report.count("checkpoint record", drop_checkpoint_record(module).into());
    }
    report
}

/// A checkpoint whose IR was cut cannot be resumed, and its record holds a copy of the whole module.
fn drop_checkpoint_record(module: &mut Module) -> bool {
    let is_checkpoint = module.comments().any(|text| text.starts_with(" mirkit checkpoint:"));
    if is_checkpoint {
        module.retain_comments(|text| !text.trim_start_matches([' ', '`']).starts_with("mirkit "));
    }
    is_checkpoint
}
