//! The tokens that only a target's formatter understands: custom values and mnemonics.

use super::context::{Context, SINCE_23, at};
use crate::model::{Instruction, LlvmVersion, Name, Span};
use crate::support::diagnostic::quote;
use crate::target::{CustomValue, LlcReading, OperandSite, TargetFormatter};
use crate::{Diagnostic, Fix, FixKind};

pub(super) fn check_value(cx: &mut Context, spelling: Name, within: Span) {
    let exact = cx.find(within, &format!("\"{spelling}\""));
    let (span, llvm) = (exact.unwrap_or(within), cx.releases.newest());
    let known = cx.formatter.and_then(|it| Some((it, it.custom_value(&spelling, llvm)?)));
    let Some((formatter, CustomValue { name, in_llc })) = known else {
        return report_unknown_value(cx, spelling, span);
    };
    let shown = quote(&spelling);
    let message = match in_llc {
        LlcReading::Correct if name == spelling => return,
        LlcReading::Crashes => {
            let message = format!("llc prints the custom value {shown}, but crashes reading it");
            return cx.error("unreadable", span, message);
        }
        LlcReading::Correct => format!(
            "llc {llvm} does not know the old name {shown}, and reads it rightly only by chance"
        ),
        LlcReading::MistakenFor(other) if is_read(formatter, name, llvm) => {
            format!(
                "llc {llvm} does not know the old name {shown}, and silently takes it for `{other}`"
            )
        }
        LlcReading::MistakenFor(other) => {
            let proper = if name == spelling { String::new() } else { format!(" (`{name}`)") };
            format!(
                "{shown}{proper} no longer exists in LLVM {llvm}, and llc silently takes it for `{other}`"
            )
        }
    };
    let fix = exact.filter(|_| is_read(formatter, name, llvm)).map(|span| {
        Fix::new(FixKind::Certain, format!("write `{name}`")).replace(span, format!("\"{name}\""))
    });
    cx.report(Diagnostic::warning("misread_custom_value", span, message).with_fix(fix));
}

fn is_read(formatter: &dyn TargetFormatter, name: Name, llvm: LlvmVersion) -> bool {
    formatter.custom_value(&name, llvm).is_some_and(|value| value.in_llc == LlcReading::Correct)
}

fn report_unknown_value(cx: &mut Context, spelling: Name, span: Span) {
    let Some(tables) = cx.tables.filter(|_| cx.is_upstream) else { return };
    let names = cx.formatter.map(|it| it.custom_value_names()).unwrap_or_default();
    let llvm = cx.releases.newest();
    let message = format!("{} has no custom value {}", tables.name(), quote(&spelling));
    // A target that parses custom values at all reads an unknown name as one of its known values.
    let diagnostic =
        match cx.formatter.is_some_and(|it| names.iter().any(|&name| is_read(it, name, llvm))) {
            true => Diagnostic::warning("unknown_custom_value", span, message)
                .with_label("llc silently takes this for another value"),
            false => Diagnostic::error("unknown_custom_value", span, message)
                .with_label("llc crashes on this"),
        };
    let bare = cx.find(span, &spelling);
    let found = bare.and_then(|bare| {
        Some(
            cx.suggest(&spelling, bare, names.iter().map(|it| it.as_str()))?
                .doubtful()
                .fix(bare, ""),
        )
    });
    cx.report(diagnostic.with_fix(found));
}

pub(super) fn check_mnemonic(
    cx: &mut Context,
    instruction: &Instruction,
    index: usize,
    mnemonic: Name,
) {
    let spelling = format!(".{mnemonic}");
    let exact = cx.find(at(instruction.operands[index].span()), &spelling);
    let span = exact.unwrap_or(at(instruction.operands[index].span()));
    let target = cx.target.clone();
    let cpu = target.as_ref().and_then(|target| target.cpu());
    let site =
        OperandSite::new(&instruction.opcode, index).on_cpu(cpu).in_release(cx.releases.newest());
    let has_mnemonics =
        |site| cx.formatter.is_some_and(|it| it.immediate_mnemonic(site, 0).is_some());
    let is_read_here = has_mnemonics(site) || cx.may_be(SINCE_23);
    let message = format!("`{}` has no mnemonic {}", instruction.opcode, quote(&spelling));
    let latest = site.in_release(SINCE_23.oldest());
    // The formatter does not know this CPU, so nothing can be said of the mnemonic.
    if has_mnemonics(latest.on_cpu(None)) && !has_mnemonics(latest) {
        return;
    }
    match cx.formatter.and_then(|formatter| formatter.immediate_value(site, &mnemonic)) {
        Some(_) if is_read_here => {}
        // A formatter need have no mnemonic for 0.
        Some(value)
            if cx.formatter.is_some_and(|it| it.immediate_mnemonic(site, value).is_some()) => {}
        Some(value) => {
            let first = LlvmVersion::all().find(|&llvm| has_mnemonics(site.in_release(llvm)));
            let readers =
                first.map_or(SINCE_23, |first| crate::model::Releases::since(first.major()));
            // The bits of a counter differ between CPUs.
            let kind =
                if cpu.is_some() || first.is_some() { FixKind::Lossless } else { FixKind::Likely };
            let fix = exact.map(|span| {
                Fix::new(kind, format!("write `{value}`")).replace(span, value.to_string())
            });
            let error =
                cx.wrong_release(span, &format!("the mnemonic {}", quote(&spelling)), readers);
            cx.report(error.with_fix(fix));
        }
        None if !cx.is_upstream || cx.descriptions(instruction.opcode).is_empty() => {}
        // llc packs a mnemonic's numbers without checking that they fit their fields.
        None if is_read_here => cx.report(Diagnostic::warning("unknown_mnemonic", span, message)),
        None => cx.error("unknown_mnemonic", span, message),
    }
}
