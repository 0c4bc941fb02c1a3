//! Starting llc from MIR text, which is all there is to a file that mirkit did not write.

use std::path::Path;

use super::{Resume, losses};
use crate::FixKind;
use crate::driver::llc::header::Header;
use crate::driver::llc::{Boundary, CompileOutput, Error, Flags, Llc, Pipeline, Side};
use crate::model::Ir;
use crate::model::{Function, Module, Register};
use crate::report::check::Checker;
use crate::support::diagnostic::LineIndex;
use crate::support::text::{with_final_newline, without_bom};
use crate::syntax::lit;

/// The flags of a RUN line that say what the code is for.
const TARGET_FLAGS: [&str; 4] = ["mtriple", "march", "mcpu", "mattr"];

/// Resumes MIR that has no record of its compile, on the given side of the named pass.
pub(crate) fn resume_plain(
    text: &str,
    start: Option<(Side, &str)>,
    how: &Resume<'_>,
) -> Result<Vec<u8>, Error> {
    let module = crate::parse(text).module;
    let run_line = lit::first_llc_arguments(text).unwrap_or_default();
    if module.functions().next().is_none() {
        return Err(Error::refused(
            "there is no machine function to resume; `mirkit stop` starts from IR",
        ));
    }
    let Some((side, pass)) = start else {
        return Err(ask_for_pass(text, &module, lit::flag_value(&run_line, "start-after")));
    };
    if let Some(loss) = losses::landing_pads(&module) {
        return Err(Error::refused(format!(
            "{loss}; resume a checkpoint of `mirkit stop` instead"
        )));
    }
    let mut flags = how.flags.clone();
    for name in TARGET_FLAGS.into_iter().filter(|name| how.flags.value(name).is_none()) {
        let values: Vec<_> = lit::flag_values(&run_line, name).collect();
        if !values.is_empty() {
            flags = flags.with(name, &values.join(","));
        }
    }
    let pipeline = Pipeline::of(&how.llc, &flags, module.ir().and_then(|ir| ir.triple()))?;
    // As in the RUN lines that such files are written for, a bare name means the pass's first run.
    let from = pipeline.find(side, &format!("{pass},0")).or_else(|_| pipeline.find(side, pass))?;
    let until = how.until.map(|(side, pass)| pipeline.find(side, pass)).transpose()?;
    if let Some(until) = &until
        && !pipeline.precedes(&from, until)?
    {
        return Err(Error::refused(format!("the file stands {from}, and {until} is no later")));
    }
    let output = start_llc(&how.llc, text, &flags, &from, until.as_ref(), how.output)?.deliver()?;
    how.listener.warn("this file is no checkpoint, so nothing could be proved about the result");
    how.listener.llc_said(&output.messages);
    Ok(output.bytes)
}

fn ask_for_pass(text: &str, module: &Module, in_run_line: Option<&str>) -> Error {
    let is_allocated = |function: &&Function| {
        let mut registers = function.instructions().flat_map(|id| function[id].registers());
        let is_fixed = |register| matches!(register, Register::Physical(_) | Register::None);
        function.has_property("noVRegs") || registers.all(|operand| is_fixed(operand.register))
    };
    let allocated = module.functions().find(is_allocated);
    let example = in_run_line.unwrap_or(if allocated.is_some() {
        "virtregrewriter"
    } else {
        "finalize-isel"
    });
    let request = format!(
        "this file records no pass; name one to start from, as in `--start-after {example}`"
    );
    match allocated.and_then(|function| Some((function.name(), function.span()?))) {
        Some((name, span)) => Error::AtLine {
            line: LineIndex::new(text).line(span.start()),
            message: format!("`{name}` is past register allocation, and {request}"),
        },
        None => Error::Refused(request),
    }
}

/// Runs llc on `mir` from one boundary, to another or to the end, after mending what llc prints
/// but cannot read.
pub(super) fn start_llc(
    llc: &Llc,
    mir: &str,
    flags: &Flags,
    from: &Boundary,
    until: Option<&Boundary>,
    object_name: &Path,
) -> Result<CompileOutput, Error> {
    let (start, stop) = (from.start_flag(), until.map(Boundary::stop_flag));
    let arguments = [&*start, "-x=mir"].into_iter().chain(stop.as_deref());
    let checker = Checker::new().with_llvm(llc.version()).with_target(flags.value("mtriple"));
    let mir = with_final_newline(without_bom(mir).to_owned());
    let repaired = checker.with_verifier(false).fix(mir, &[FixKind::Lossless]).report;
    let ir = crate::parse(repaired.text()).module.ir().map(Ir::text).unwrap_or_default();
    let name = Header::of(&ir).has_code_view.then_some(object_name);
    let made = llc.generate(flags, arguments, repaired.text().as_bytes(), name);
    let made = made.map(|made| if until.is_some() { made.without_object() } else { made });
    made.map_err(|error| match &error {
        Error::Failed { messages, .. } => reading_error(messages).unwrap_or(error),
        Error::Crashed { messages, .. } => verifier_error(messages).unwrap_or(error),
        _ => error,
    })
}

/// The first of llc's `messages` that has a line of the MIR.
fn reading_error(messages: &str) -> Option<Error> {
    messages.lines().find_map(|line| {
        let (_, place) = line.split_once("<stdin>:").or_else(|| line.split_once("YAML:"))?;
        let mut parts = place.splitn(3, ':');
        let (line, message) = (parts.next()?.parse().ok()?, parts.nth(1)?.trim());
        let message = format!("llc cannot read this: {}", message.trim_start_matches("error: "));
        Some(Error::AtLine { line, message })
    })
}

/// The verifier's complaints, without the listing of the function that comes before them.
fn verifier_error(messages: &str) -> Option<Error> {
    let complaints =
        messages[messages.find("*** Bad machine code")?..].split("LLVM ERROR").next()?;
    Some(Error::Failed {
        tool: "llc's verifier".to_owned(),
        messages: complaints.trim_end().to_owned(),
    })
}
