//! Stages from dumps: those that a compiler is made to print, and those of a saved log.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Outline;
use super::history::Histories;
use super::window::{Dumped, Window};
use crate::driver::llc::{Compile, Error, Listener, PassInstance, Pipeline, Side, Transform};
use crate::support::demangle;
use crate::support::process::Running;
use crate::syntax::dump::log::{Entry, Log, LogInfo};
use crate::syntax::dump::{Banner, Moment, Succession};

/// The first release whose dumps name their pass, and whose `-print-after` takes any name.
const OLDEST_LLVM: u8 = 13;

/// The first release that runs the verifier after every machine pass, so that its listing shows them.
const LISTS_ALL_SINCE: u8 = 14;
/// The first release whose `-print-changed` shows machine passes.
const PRINTS_CHANGES_SINCE: u8 = 16;

/// Linux passes no longer argument to a program.
const MAX_ARGUMENT: usize = 128 << 10;

/// What stands for the pass of a dump that has no banner.
const UNKNOWN_PASS: &str = "(unknown pass)";

/// LLVM's options for a dump on each side of each pass.
///
/// `-print-after-all` would print the IR too. The dump ahead of a pass keeps it from being blamed for
/// the work of one without a name, which no option can ask for.
pub(super) fn printing(transforms: &[Transform]) -> Vec<String> {
    let names = list_of(transforms.iter().filter(|it| !it.is_module_pass));
    ["before", "after"].map(|side| format!("-print-{side}={names}")).into()
}

/// llc's options for a dump after each pass that changes a function, whether it has a name or not.
///
/// LLVM writes other dumps to its unbuffered standard error word by word, which costs more than the
/// printing. These it writes whole, and few passes change anything. clang would print its IR too.
fn printing_changes(transforms: &[Transform]) -> Vec<String> {
    // The empty name stands for the passes that have none.
    let unnamed = if transforms.iter().any(|it| it.id.is_none()) { "," } else { "" };
    let passes = format!("-filter-passes={unnamed}{}", list_of(transforms.iter()));
    // A module pass's work shows only in the input of the next.
    let followers =
        transforms.windows(2).filter(|it| it[0].is_module_pass && !it[1].is_module_pass);
    let followers = Some(list_of(followers.map(|it| &it[1]))).filter(|it| !it.is_empty());
    let inputs = followers.map(|names| format!("-print-before={names}"));
    ["-print-changed".to_owned(), passes].into_iter().chain(inputs).collect()
}

pub(super) fn can_print_changes(compile: &Compile) -> bool {
    compile.clang_files().is_none() && compile.llc().version().major() >= PRINTS_CHANGES_SINCE
}

fn list_of<'a>(passes: impl Iterator<Item = &'a Transform>) -> String {
    let names: BTreeSet<_> = passes.filter_map(|it| Some(&*it.id.as_ref()?.name)).collect();
    Vec::from_iter(names).join(",")
}

/// LLVM's option for dumps of these symbols only, if it can list them.
pub(super) fn filtering(symbols: Option<Vec<String>>) -> Option<String> {
    let listable = symbols.filter(|symbols| !symbols.iter().any(|it| it.contains([',', '\0'])))?;
    Some(format!("-filter-print-funcs={}", listable.join(","))).filter(|it| it.len() < MAX_ARGUMENT)
}

pub(super) fn of_compile<E: From<Error>>(
    compile: &Compile,
    dumped: &Dumped,
    wanted: &[String],
    histories: &mut Histories<'_, E>,
) -> Result<(), E> {
    if compile.llc().version().major() < OLDEST_LLVM {
        let why = format!(
            "following a compile needs LLVM {OLDEST_LLVM} or later; save its -print-after-all, and give that log"
        );
        return Err(Error::Environment(why).into());
    }
    let pipeline = compile.pipeline()?;
    let window = if let Dumped::Window(window) = dumped { Some(window) } else { None };
    let transforms = window.map_or(pipeline.transforms(), |it| it.split(&pipeline).1);
    let is_llc = compile.clang_files().is_none();
    // For clang, the names cost a second run of its front end.
    let defined =
        (is_llc || !wanted.is_empty() && window.is_none()).then(|| compile.function_names());
    let defined = defined.transpose()?.map(|it| Vec::from_iter(it.iter().map(ToString::to_string)));
    // A banner of `-print-changed` has the function's name in it, and must be one line.
    let prints_changes = can_print_changes(compile)
        && !defined.iter().flatten().any(|name| name.contains(char::is_control));
    let mut options = match dumped {
        Dumped::Checkpoints(passes) => vec![format!("-print-after={}", passes.join(","))],
        _ if prints_changes => printing_changes(transforms),
        _ => printing(transforms),
    };
    options.extend(window.and_then(|it| it.start.as_ref()).map(|it| format!("-print-after={it}")));
    options.extend(filtering(match defined {
        _ if window.is_some() => Some(wanted.to_vec()).filter(|it| !it.is_empty()),
        Some(defined) => histories.outline_mut().select(wanted, &defined)?,
        None => None,
    }));
    let (command, scratch) = compile.invocation_adding(&options)?;
    let renamed = |error: Error| {
        error.renaming(&scratch.input_path().to_string_lossy(), compile.source_name())
    };
    of_command(command, compile.llc().timeout(), (&pipeline, window), wanted, histories, renamed)
}

/// Runs a compiler that prints dumps. `reword` may improve on its failure.
pub(super) fn of_command<E: From<Error>>(
    command: Command,
    timeout: Duration,
    (pipeline, window): (&Pipeline, Option<&Window>),
    wanted: &[String],
    histories: &mut Histories<'_, E>,
    reword: impl FnOnce(Error) -> Error,
) -> Result<(), E> {
    let (followed, ending) = while_running(command, timeout, |stream| {
        let mut log = Log::new(stream);
        let followed = take_entries(&mut log, Some(pipeline), window, wanted, histories);
        (followed.is_ok(), (followed, log.other_lines))
    })?;
    let (followed, messages) = followed;
    let symbols = followed?;
    ending.map_err(|error| reword(error.saying(&messages).into()))?;
    histories.listener.llc_said(&messages);
    Ok(super::demand_all(if window.is_some() { &[] } else { wanted }, &symbols)?)
}

/// LLVM writes a dump word by word. To wake for each word costs more than all the rest.
pub(super) struct BatchingReader(PipeReader);

impl Read for BatchingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if length < buffer.len() / 4 {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(length)
    }
}

/// Lets `read` have a tool's standard error. Unless it says to wait, the tool is then ended.
pub(super) fn while_running<T>(
    command: Command,
    timeout: Duration,
    read: impl FnOnce(BufReader<BatchingReader>) -> (bool, T),
) -> Result<(T, Result<(), crate::support::process::Error>), Error> {
    let (running, stream) = Running::start_piped(command, timeout)?;
    let abandoned = running.abandoned();
    Ok(thread::scope(|scope| {
        let supervisor = scope.spawn(|| running.finish().map(drop));
        let (waits, result) = read(BufReader::with_capacity(1 << 16, BatchingReader(stream)));
        abandoned.store(!waits, Ordering::Relaxed);
        (result, supervisor.join().expect("waiting for a tool does not panic"))
    }))
}

pub(super) fn follow<E: From<Error>>(
    log: &mut Log<impl BufRead>,
    wanted: &[String],
    histories: &mut Histories<'_, E>,
) -> Result<(), E> {
    let symbols = take_entries(log, None, None, wanted, histories)?;
    warn_of_damage(&log.clues, histories.listener);
    let is_incremental = log.other_lines.contains("-C incremental=");
    histories.outline_mut().omission = match log.clues.is_cut_off() {
        true => Some("the log is cut off"),
        false => is_incremental.then_some("an incremental build shows only what it compiles again"),
    };
    Ok(super::demand_all(wanted, &symbols)?)
}

fn warn_of_damage(clues: &LogInfo, listener: &dyn Listener) {
    clues.warnings().for_each(|(line, warning)| listener.warn(&format!("line {line}: {warning}")));
}

/// Returns the symbols of all the functions that were seen. A saved log has no `pipeline`.
fn take_entries<E: From<Error>>(
    log: &mut Log<impl BufRead>,
    pipeline: Option<&Pipeline>,
    window: Option<&Window>,
    wanted: &[String],
    histories: &mut Histories<'_, E>,
) -> Result<Vec<String>, E> {
    // `None` for a function that is not wanted.
    let mut functions = FxHashMap::<String, Option<(usize, BannerCounts)>>::default();
    let (mut is_inside, counts) =
        (window.map(Window::filter), BannerCounts::ahead_of(window.zip(pipeline)));
    while let Some(entry) = log.next() {
        let entry = entry.map_err(Error::Io)?;
        if is_inside.as_mut().is_some_and(|is_inside| !is_inside(&entry)) {
            continue;
        }
        if let Some(why) =
            entry.interleaving().filter(|_| demangle::is_wanted(wanted, &entry.function))
        {
            return Err(Error::refused(format!("{} {why}", histories.outline_mut().input)).into());
        }
        let Entry { function, banner, line, text, succession } = entry;
        // Ahead of instruction selection, a function is printed without a block.
        let is_unseen = || pipeline.is_some() && !functions.contains_key(&function);
        if text.as_ref().map_or_else(is_unseen, |text| !text.contains("bb.")) {
            continue;
        }
        let banner = banner.unwrap_or_else(unknown_pass);
        let mut begin = || (histories.begin(&function), counts.clone());
        let state = functions.entry(function.clone());
        let Some(state) =
            state.or_insert_with(|| demangle::is_wanted(wanted, &function).then(&mut begin))
        else {
            continue;
        };
        if succession == Succession::Restarts {
            *state = begin();
        }
        let (number, runs) = state;
        let argument = banner.argument.as_deref().unwrap_or_default();
        let (outline, instance) = (histories.outline_mut(), runs.count(&banner));
        let between = pipeline.filter(|_| banner.moment == Moment::Before).and_then(|pipeline| {
            let last = runs.last.map(|at| (&outline.passes[at].id, &*outline.passes[at].title));
            pipeline.between(last, &PassInstance { name: argument.to_owned(), instance })
        });
        let (pass, side) = match between {
            // An analysis counts as part of the pass that it is run for, as it does in the bridge.
            Some([]) if outline.release.major() >= LISTS_ALL_SINCE => continue,
            Some(undumped @ [_, ..]) => (add_undumped(outline, undumped), Side::After),
            _ => {
                let side = if banner.moment == Moment::After { Side::After } else { Side::Before };
                (outline.pass(argument, &banner.title, instance), side)
            }
        };
        runs.last = Some(pass);
        if let Some(text) = text {
            histories.heed(&log.clues);
            histories.take(*number, pass, side, text, line)?;
        }
    }
    Ok(functions.into_keys().collect())
}

/// Adds passes in a row that have no dumps of their own to `outline`, as one.
fn add_undumped(outline: &mut Outline, passes: &[Transform]) -> usize {
    match passes {
        [Transform { id: Some(id), title, is_module_pass: true }] => {
            outline.pass(&id.name, title, id.instance)
        }
        _ => outline.pass("", &Vec::from_iter(passes.iter().map(|it| &*it.title)).join(" or "), 0),
    }
}

/// The passes and the functions of a log.
pub(super) fn list(
    name: &str,
    mut log: Log<impl BufRead>,
    listener: &dyn Listener,
) -> Result<String, Error> {
    let (mut outline, mut functions) =
        (Outline::default(), FxHashMap::<String, BannerCounts>::default());
    let mut has_result = BTreeSet::new();
    for entry in &mut log {
        let Entry { function, banner, succession, .. } = entry?;
        outline.functions.extend((!functions.contains_key(&function)).then(|| function.clone()));
        let (runs, Some(banner)) = (functions.entry(function).or_default(), banner) else {
            continue;
        };
        if succession == Succession::Restarts {
            *runs = BannerCounts::default();
        }
        let argument = banner.argument.as_deref().unwrap_or_default();
        let pass = outline.pass(argument, &banner.title, runs.count(&banner));
        has_result.extend((banner.moment == Moment::After).then_some(pass));
    }
    warn_of_damage(&log.clues, listener);
    if functions.is_empty() {
        return Err(Error::refused(format!("{name} holds no whole dump of machine code")));
    }
    let passes = outline.passes.iter().enumerate().map(|(index, pass)| {
        format!(
            "{}{}\n",
            pass.id,
            if has_result.contains(&index) { "" } else { " # only its input" }
        )
    });
    let functions = outline
        .functions
        .iter()
        .map(|it| format!("# function: {}\n", demangle::demangled(it).replace('\n', "\\n")));
    Ok(passes.chain(functions).collect())
}

fn unknown_pass() -> Banner {
    Banner { moment: Moment::After, title: UNKNOWN_PASS.to_owned(), argument: None }
}

/// The banners that one function has had.
#[derive(Clone, Default)]
struct BannerCounts {
    /// The latest pass, by its index in the outline.
    last: Option<usize>,
    /// Of each pass, on each side. Names are hashed, since a large log has millions of these.
    counts: FxHashMap<(u64, bool), u16>,
}

impl BannerCounts {
    /// As if each pass had been dumped, up to the one whose dump opens the window.
    fn ahead_of(window: Option<(&Window, &Pipeline)>) -> Self {
        let (mut counts, ahead) =
            (Self::default(), window.map(|(it, pipeline)| it.split(pipeline).0));
        for pass in ahead.and_then(<[_]>::split_last).into_iter().flat_map(|it| it.1) {
            let name = pass.id.as_ref().map_or(&pass.title, |it| &it.name);
            counts.count_named(name, Moment::Before);
            counts.count_named(name, Moment::After);
        }
        counts
    }

    /// Which run of its pass `banner` is for.
    fn count(&mut self, banner: &Banner) -> usize {
        self.count_named(banner.name(), banner.moment)
    }

    fn count_named(&mut self, pass: &str, moment: Moment) -> usize {
        let name = xxhash_rust::xxh3::xxh3_64(pass.as_bytes());
        let count = self.counts.entry((name, moment == Moment::After)).or_default();
        std::mem::replace(count, count.saturating_add(1)).into()
    }
}
