//! The bridge: a plugin that pauses llc or clang between passes, shows each function and edits it.
//!
//! The compile is never restarted, so it keeps all the state that MIR does not carry.

mod plan;
mod plugin;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::thread;

use serde::{Deserialize, Serialize};

use super::{Boundary, Compile, CompileOutput, Edit, Error, Llc, Pipeline};
use crate::model::Function;
use crate::support::process::{Running, Socket, socket_pair};
use plan::Plan;

/// The first release that lets a plugin see the code generator's pipeline.
const OLDEST_LLVM: u8 = 21;

/// The plugin, built for one llc.
#[derive(Debug)]
pub(crate) struct Bridge {
    plugin: PathBuf,
}

/// A place to pause.
#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub boundary: Boundary,
    /// The functions to show, or `None` for all. Others cost next to nothing.
    pub functions: Option<BTreeSet<String>>,
}

/// One function at one stop. llc takes each function through many passes before it starts on the
/// next, so visits come in that order.
pub(crate) struct Visit<'a> {
    /// The index of the stop.
    pub stop: usize,
    pub boundary: &'a Boundary,
    pub name: &'a str,
    /// The function's MIR document. A metadata node has one number for the whole run.
    pub text: &'a str,
    /// Defines the debug metadata that no earlier visit has referred to.
    pub debug_nodes: &'a str,
}

impl Visit<'_> {
    pub(crate) fn parse(&self) -> Result<Function, Error> {
        let mut parsed = crate::parse(self.text);
        let fault = parsed.errors.first().map(ToString::to_string);
        match (fault, parsed.module.functions_mut().next()) {
            (None, Some(function)) => Ok(std::mem::replace(function, Function::new(""))),
            (fault, _) => Err(Error::refused(format!(
                "cannot read what llc printed for `{}` {}: {}",
                self.name,
                self.boundary,
                fault.as_deref().unwrap_or("it is no function")
            ))),
        }
    }

    /// The edit that turns `before`, which is this function, into `after`, if they differ.
    pub(crate) fn edit(&self, before: &Function, after: &Function) -> Result<Option<Edit>, Error> {
        Edit::between(before, after).map_err(|refusal| self.refusal(refusal.at, &refusal.message))
    }

    /// The refusal of an edit to this function, at an offset in the edited text.
    pub(super) fn refusal(&self, offset: Option<usize>, message: &str) -> Error {
        let (function, message) = (self.name.to_owned(), message.to_owned());
        Error::Edit { function, stop: self.stop, offset, message }
    }
}

/// One run of llc through the bridge.
pub(crate) struct BridgedCompile<'a> {
    pub compile: &'a Compile,
    pub pipeline: &'a Pipeline,
    /// Two stops at one boundary are visited in this order.
    pub stops: &'a [Stop],
    pub extent: Extent,
}

/// How far a run goes, and what it yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// To the end, for llc's own output.
    Output,
    /// To the end, for the IR document that the functions' text refers to.
    IrDocument,
    /// For the same, but only to the last stop, which must also be last in the list.
    IrDocumentAtLastStop,
}

/// What a traced run tells.
pub(crate) enum Traced {
    /// This comes first. The answer is the sorted functions to show, or `None` for all.
    Outline {
        /// The argument, which may be empty, and the title of each pass that may change machine code.
        passes: Vec<(String, String)>,
        functions: Vec<String>,
    },
    /// A function after a pass that changed it. Functions are numbered as they are first shown.
    /// `debug_nodes` defines the debug metadata that no earlier stage has referred to.
    Stage { function: String, number: usize, pass: usize, text: String, debug_nodes: String },
}

/// What the plugin says. `size` bytes of text follow.
#[derive(Deserialize)]
struct Message {
    #[serde(flatten)]
    subject: Subject,
    size: u64,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Subject {
    Function { function: String, stop: usize, debug_nodes: String },
    Refusal { function: String, stop: usize, at: Option<usize> },
    Outline { passes: Vec<(String, String)>, functions: Vec<String> },
    Stage { function: String, number: usize, pass: usize, debug_nodes: String },
    End,
}

impl Bridge {
    pub(crate) fn supports(llc: &Llc) -> bool {
        llc.version().major() >= OLDEST_LLVM
    }

    /// The bridge for `llc`, or what stands in its way. `note` hears of a first, slow build.
    pub(crate) fn for_llc(llc: &Llc, note: &dyn Fn(&str)) -> Result<Self, Error> {
        plugin::for_llc(llc, note).map(|plugin| Self { plugin })
    }

    /// Runs llc, and calls `visit` at each stop with each function. What it returns is applied.
    pub(crate) fn run<E: From<Error>>(
        &self,
        run: &BridgedCompile<'_>,
        visit: impl FnMut(&Visit<'_>) -> Result<Option<Edit>, E>,
    ) -> Result<CompileOutput, E> {
        let BridgedCompile { compile, pipeline, stops, extent } = *run;
        let cut_short = extent == Extent::IrDocumentAtLastStop;
        let plan = Plan::new(compile, pipeline, stops, extent != Extent::Output, cut_short)?;

        let last = stops.last().filter(|_| cut_short).map(|last| last.boundary.stop_flag());
        self.host(compile, &plan, last.as_slice(), extent, |socket| converse(socket, stops, visit))
    }

    /// Runs the compile to its end, and tells `hear` of each change to a function. It yields the IR
    /// document that their text refers to.
    pub(crate) fn trace<E: From<Error>>(
        &self,
        compile: &Compile,
        mut hear: impl FnMut(Traced) -> Result<Option<Vec<String>>, E>,
    ) -> Result<CompileOutput, E> {
        self.host(compile, &Plan::tracing(compile), &[], Extent::IrDocument, |mut socket| {
            while let Some((subject, text)) = receive(&mut socket) {
                match subject {
                    Subject::Outline { passes, functions } => {
                        send(socket.get_mut(), &hear(Traced::Outline { passes, functions })?);
                    }
                    Subject::Stage { function, number, pass, debug_nodes } => {
                        hear(Traced::Stage { function, number, pass, text, debug_nodes })?;
                    }
                    Subject::End => return Ok(Some(text)),
                    _ => return Err(Error::Refused(text).into()),
                }
            }
            Ok(None)
        })
    }

    /// Runs the compile with the plugin and more `options`. `talk` returns the plugin's last text.
    fn host<E: From<Error>>(
        &self,
        compile: &Compile,
        plan: &Plan<'_>,
        options: &[String],
        extent: Extent,
        talk: impl FnOnce(BufReader<Socket>) -> Result<Option<String>, E>,
    ) -> Result<CompileOutput, E> {
        let name = &compile.source.name;
        let (mut command, scratch) = compile.invocation_adding(options)?;
        command.arg("-load").arg(&self.plugin);
        let (mut socket, far_end) = socket_pair().map_err(Error::Io)?;
        let llc = Running::start(command, far_end, compile.llc.timeout()).map_err(Error::from)?;

        let abandoned = llc.abandoned();
        let (heard, finished) = thread::scope(|scope| {
            let supervisor = scope.spawn(|| llc.finish());
            send(&mut socket, plan);
            let heard = talk(BufReader::new(socket));
            abandoned.store(heard.is_err(), std::sync::atomic::Ordering::Relaxed);
            (heard, supervisor.join().expect("waiting for llc does not panic"))
        });
        let document = heard?;
        let output = finished.map_err(|error| {
            Error::from(error).renaming(&scratch.input_path().to_string_lossy(), name)
        })?;
        let output = scratch.collect(output)?;
        match document {
            Some(_) if extent == Extent::Output => Ok(output),
            Some(document) => Ok(output.with_text(document.into_bytes())),
            None => Err(Error::environment(format!(
                "{} did not run the bridge, {}. Delete that file to have it built again.\n{}",
                compile.llc.kind(),
                self.plugin.display(),
                output.messages.trim()
            ))
            .into()),
        }
    }
}

/// Answers the plugin, and returns its last text. `None` means that llc ended first.
fn converse<E: From<Error>>(
    mut socket: BufReader<Socket>,
    stops: &[Stop],
    mut visit: impl FnMut(&Visit<'_>) -> Result<Option<Edit>, E>,
) -> Result<Option<String>, E> {
    while let Some((subject, text)) = receive(&mut socket) {
        match subject {
            Subject::Function { function, stop, debug_nodes } => {
                let boundary = &stops[stop].boundary;
                let edit = visit(&Visit {
                    stop,
                    boundary,
                    name: &function,
                    text: &text,
                    debug_nodes: &debug_nodes,
                })?;
                send(socket.get_mut(), &edit);
            }
            Subject::Refusal { function, .. } if function.is_empty() => {
                return Err(Error::Refused(text).into());
            }
            Subject::Refusal { function, stop, at } => {
                return Err(Error::Edit { function, stop, offset: at, message: text }.into());
            }
            Subject::Outline { .. } | Subject::Stage { .. } => {}
            Subject::End => return Ok(Some(text)),
        }
    }
    Ok(None)
}

fn send(socket: &mut impl Write, message: &impl Serialize) {
    let mut line = serde_json::to_vec(message).expect("plans and edits are plain data");
    line.push(b'\n');
    // This fails only once llc is gone, and how it went is the better report.
    let _ = socket.write_all(&line);
}

fn receive(socket: &mut impl BufRead) -> Option<(Subject, String)> {
    const MAX_RESERVED: u64 = 16 << 20;
    let mut line = String::new();
    socket.read_line(&mut line).ok()?;
    let Message { subject, size } = serde_json::from_str(&line).ok()?;
    let mut text = Vec::with_capacity(size.min(MAX_RESERVED) as usize);
    let received = socket.take(size).read_to_end(&mut text).ok()?;
    let text =
        String::from_utf8(text).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into());
    (received as u64 == size).then_some((subject, text))
}
