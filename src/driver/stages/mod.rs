//! Each function of a compile, after each pass that changed it, as one stream.
//!
//! The stages come through the bridge where that loads, else from the compiler's dumps, or from a
//! saved log. A compiler takes one function through many passes before it starts on the next, and
//! the steps come in that order. Only each function's latest text is kept.

mod divergence;
mod dumps;
mod history;
mod recording;
mod rustc;
mod snapshot;
mod stripping;
mod window;

use std::borrow::Cow;
use std::io::BufRead;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use divergence::{Divergence, DivergenceCounts};
pub(crate) use history::{asking_for, stand_in_name};
pub(crate) use recording::{Recording, Unheard, pair_functions};
pub(crate) use rustc::runs_rustc;

use super::llc::{
    Bridge, Compile, Error, Listener, Llc, PassInstance, References, Side, TRANSLATOR, Tool, Traced,
};
use crate::FixKind;
use crate::model::{DebugInfo, Function, InstId, Ir, LlvmVersion, Module};
use crate::report::check::Checker;
use crate::report::import::Importer;
use crate::support::demangle;
use crate::support::diagnostic::{did_you_mean, quote};
use crate::syntax::dump::log::Log;
use crate::target::Target;
use history::{Histories, Reader};
use rustc::Rustc;
use window::Dumped;

/// Passes make functions with such names, so no module has them beforehand.
const MADE_BY_PASSES: [&str; 2] = ["OUTLINED_FUNCTION", "__llvm_"];

/// A compile that is yet to be followed.
pub(crate) struct Stages {
    route: Route,
    outline: Outline,
    /// The user allows it. The route says whether the compile's own compiler can load it.
    may_use_bridge: bool,
    /// What llc or clang is to dump, should it come to dumps.
    dumped: Dumped,
}

enum Route {
    /// By llc or clang.
    Compile {
        compile: Box<Compile>,
        may_use_bridge: bool,
    },
    Rustc(Rustc),
    Log(Box<Log<Box<dyn BufRead + Send>>>, Importer),
}

/// What is known of a compile. The lists grow as it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// The name of the source or of the log.
    pub input: String,
    /// `None` only while a log has yet to show it.
    pub target: Option<Target>,
    /// Of a log, the newest that could have printed it.
    pub release: LlvmVersion,
    /// Such as `22.1.8`, unless the compile is a log.
    pub full_release: Option<String>,
    pub optimization_level: Option<u8>,
    /// In the order in which they run.
    pub passes: Vec<Pass>,
    /// The symbols, in the order of their first steps.
    pub functions: Vec<String>,
    /// How many functions will come, where that is known beforehand.
    pub expected_functions: Option<usize>,
    /// Then the stages have only what a dump carries.
    pub is_from_dumps: bool,
    /// Why a saved log may lack some of the compile's changes.
    pub omission: Option<&'static str>,
    /// The IR document that the stages refer to, once a compile through the bridge has ended well.
    pub ir: Option<String>,
    /// The source lines and variables of every stage so far. Only this has the stages' own numbers for
    /// metadata: those of `ir_for_selection` and of the references are from other runs.
    pub debug_info: DebugInfo,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pass {
    /// Its name for `-run-pass` or, if it has none, its title. Then which run of that it is.
    pub id: PassInstance,
    pub has_argument: bool,
    /// Such as `Greedy Register Allocator`.
    pub title: String,
}

/// One change to one function.
pub(crate) struct PassChange<'a> {
    pub outline: &'a Outline,
    /// Its index in the outline's `functions`.
    pub function: usize,
    /// Its index in the outline's `passes`.
    pub pass: usize,
    /// `After`: the pass made the change. `Before`, only from dumps: something ahead of it did, such
    /// as a pass without a name. A saved log may leave out passes, and nothing in it says so.
    pub side: Side,
    /// `None` for the function's first stage.
    pub before: Option<&'a Stage>,
    pub after: &'a Stage,
}

/// One function at one point. It is cheap to clone, and can go to another thread.
#[derive(Clone)]
pub(crate) struct Stage {
    module: Arc<Module>,
    /// The line of a saved log that [`text`](Self::text) starts on, or else 1.
    pub line: usize,
    /// Then its text is a dump, and not a MIR document.
    pub is_dump: bool,
}

impl Stage {
    pub(crate) fn function(&self) -> &Function {
        self.module.functions().next().expect("a stage is made of one function")
    }

    /// What the compiler printed, and the function's spans refer to: a MIR document, or a dump.
    pub(crate) fn text(&self) -> &str {
        self.module.source().unwrap_or_default()
    }

    /// Whether the two are clones of one stage.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module)
    }

    /// `text` is the document of one function.
    pub(crate) fn of_mir(text: String) -> Self {
        Self {
            module: Arc::new(crate::syntax::parse::parse_documents(text).module),
            line: 1,
            is_dump: false,
        }
    }

    /// `module` has been imported from the dump of one function.
    pub(crate) fn of_dump(module: Module) -> Self {
        Self { module: Arc::new(module), line: 1, is_dump: true }
    }

    /// The same function, with a MIR document for its text in place of a dump.
    pub(crate) fn as_mir(&self) -> Self {
        let mut module = Module::clone(&self.module);
        module.set_ir(None);
        Self::of_mir(module.to_canonical())
    }

    /// What llc can load, unless the text will do as it is. That of a dump has its IR in it, and
    /// any other needs the outline's. `may_need_fix` is false for instructions that llc is known to read.
    pub(crate) fn loadable(
        &self,
        target: Option<&Target>,
        release: LlvmVersion,
        is_dump: bool,
        may_need_fix: impl Fn(InstId) -> bool,
    ) -> Option<String> {
        if is_dump {
            return Some(
                Importer::of(target.cloned(), release).read_alone(self.text()).ok()?.into_mir().0,
            );
        }
        // llc cannot read all that it prints.
        let checker = Checker::new().with_llvm(release).with_target(target.map(Target::triple));
        if !checker.has_lossless_fix(&self.module, may_need_fix) {
            return None;
        }
        // With no IR at all, a block's name would count as undefined and not as misspelt.
        const SOME_IR: &str = "--- |\n...\n";
        let text = format!("{SOME_IR}{}", self.text());
        let fixed = checker.with_verifier(false).fix(text, &[FixKind::Lossless]);
        let mended = fixed.report.text().strip_prefix(SOME_IR)?;
        (!fixed.repairs.is_empty()).then(|| mended.to_owned())
    }
}

impl Outline {
    /// The index of the pass `NAME,N`, or of the first run of `NAME`.
    fn find_pass(&self, name: &str) -> Option<usize> {
        self.passes.iter().position(|pass| pass.id.is_named(name))
    }

    /// With the number of its run, if the compile has several.
    pub(crate) fn pass_name(&self, pass: usize) -> String {
        let id = &self.passes[pass].id;
        let is_repeated = self.passes.iter().any(|it| it.id.name == id.name && it.id != *id);
        if is_repeated { id.to_string() } else { id.name.clone() }
    }

    /// Refuses a pass that the compile did not run. Dumps of a module without functions show none.
    pub(crate) fn demand_pass(&self, name: Option<&str>) -> Result<(), Error> {
        let name = name.filter(|_| !self.passes.is_empty());
        let Some(name) = name.filter(|name| self.find_pass(name).is_none()) else { return Ok(()) };
        let hint = did_you_mean(name, self.passes.iter().map(|pass| &*pass.id.name));
        Err(Error::refused(format!("the compile has no pass {}{hint}", quote(name))))
    }

    /// The index of that run of a pass, which is added if it is new.
    fn pass(&mut self, argument: &str, title: &str, instance: usize) -> usize {
        let name = if argument.is_empty() { title } else { argument };
        let known =
            self.passes.iter().position(|it| it.id.instance == instance && it.id.name == name);
        known.unwrap_or_else(|| {
            let id = PassInstance { name: name.to_owned(), instance };
            self.passes.push(Pass {
                id,
                has_argument: !argument.is_empty(),
                title: title.to_owned(),
            });
            self.passes.len() - 1
        })
    }

    /// The symbols that `wanted` stands for among those `defined`, or `None` for all of them.
    fn select(
        &mut self,
        wanted: &[String],
        defined: &[String],
    ) -> Result<Option<Vec<String>>, Error> {
        let is_made = |name: &String| MADE_BY_PASSES.iter().any(|start| name.starts_with(start));
        let (mut symbols, wanted_now): (Vec<_>, Vec<_>) = wanted.iter().cloned().partition(is_made);
        demand_all(&wanted_now, defined)?;
        symbols.extend(defined.iter().filter(|it| demangle::is_wanted(wanted, it)).cloned());
        symbols.sort();
        self.expected_functions = Some(symbols.len());
        Ok((!wanted.is_empty()).then_some(symbols))
    }
}

impl Stages {
    /// Through the bridge if `may_use_bridge` and it can be had, and else from dumps.
    pub(crate) fn of_compile(compile: Compile, may_use_bridge: bool) -> Self {
        let compile = compile.without_side_files();
        let outline = Outline {
            input: compile.source_name().to_owned(),
            target: Some(compile.target()),
            release: compile.llc().version(),
            full_release: Some(compile.llc().release().to_owned()),
            optimization_level: Some(compile.optimization_level()),
            ..Outline::default()
        };
        Self {
            route: Route::Compile { compile: Box::new(compile), may_use_bridge },
            outline,
            may_use_bridge,
            dumped: Dumped::All,
        }
    }

    /// `words` is a whole command of clang or rustc.
    pub(crate) fn of_command(
        words: &[String],
        may_use_bridge: bool,
        timeout: Duration,
    ) -> Result<Self, Error> {
        if !runs_rustc(words) {
            return Ok(Self::of_compile(Compile::of_clang(words, timeout)?, may_use_bridge));
        }
        let (rustc, outline) = Rustc::new(words, timeout)?;
        Ok(Self { route: Route::Rustc(rustc), outline, may_use_bridge: true, dumped: Dumped::All })
    }

    pub(crate) fn of_log(
        name: String,
        log: Log<Box<dyn BufRead + Send>>,
        importer: Importer,
    ) -> Self {
        Self {
            route: Route::Log(Box::new(log), importer),
            outline: Outline { input: name, ..Outline::default() },
            may_use_bridge: false,
            dumped: Dumped::All,
        }
    }

    /// The compile by llc or clang, if it is one.
    pub(crate) fn compile(&self) -> Option<&Compile> {
        if let Route::Compile { compile, .. } = &self.route { Some(compile) } else { None }
    }

    /// The llc that runs it, unless that is another compiler's job.
    pub(crate) fn llc(&self) -> Option<&Llc> {
        self.compile().map(Compile::llc).filter(|it| it.kind() == Tool::Llc)
    }

    /// The IR that instruction selection is given, where that can be had. It costs a short compile.
    pub(crate) fn ir_for_selection(&self) -> Result<Option<Ir>, Error> {
        match &self.route {
            Route::Compile { compile, .. } => compile.ir_for_selection(),
            Route::Rustc(rustc) => rustc.ir_for_selection(),
            Route::Log(..) => Ok(None),
        }
    }

    /// Whether it selects with SelectionDAG or FastISel, and so has no `irtranslator` stage.
    fn needs_references(&self) -> Result<bool, Error> {
        let pipeline = match &self.route {
            Route::Compile { compile, .. } => compile.pipeline()?,
            Route::Rustc(rustc) => rustc.pipeline()?,
            Route::Log(..) => return Ok(false),
        };
        Ok(pipeline.passes().all(|pass| pass.name != TRANSLATOR))
    }

    /// The reference for each of the `wanted` functions of that IR, or for all if none is named.
    /// A compile that has an `irtranslator` stage of its own gets none.
    pub(crate) fn references(
        &mut self,
        ir: &Ir,
        wanted: &[String],
        listener: &dyn Listener,
    ) -> Result<References, Error> {
        // A first, slow build of the bridge is announced here.
        self.bridge(listener);
        let compile = match &self.route {
            _ if !self.needs_references()? => None,
            Route::Rustc(rustc) => rustc.stand_in(ir, self.outline.release)?.map(Cow::Owned),
            _ => self.compile().map(Cow::Borrowed),
        };
        let Some(compile) = compile else { return Ok(References::default()) };
        compile.references(ir, |name| demangle::is_wanted(wanted, name), self.may_use_bridge)
    }

    /// What is known so far. After a run that failed, it has all that the steps referred to.
    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The passes, one on a line.
    pub(crate) fn list_passes(self, listener: &dyn Listener) -> Result<String, Error> {
        match self.route {
            Route::Compile { compile, .. } => {
                compile.check_module()?;
                Ok(compile.pipeline()?.to_string())
            }
            Route::Rustc(rustc) => {
                Ok(rustc.pipeline()?.passes().map(|pass| format!("{pass}\n")).collect())
            }
            Route::Log(log, _) => dumps::list(&self.outline.input, *log, listener),
        }
    }

    /// Runs the compile, once, and gives `visit` each change to the `wanted` functions, or to all if
    /// none is named. A name may be demangled, and a wrong one is refused as early as can be.
    pub(crate) fn run<E: From<Error>>(
        &mut self,
        wanted: &[String],
        listener: &dyn Listener,
        mut visit: impl FnMut(PassChange<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let bridge = self.bridge(listener);
        self.outline.is_from_dumps = bridge.is_none();
        if bridge.is_none() {
            self.outline.debug_info = DebugInfo::of_dumps();
        }
        let reader = match (&self.route, &bridge) {
            (_, Some(_)) => Reader::Mir,
            (Route::Log(_, importer), _) => Reader::Dumps(importer.clone()),
            _ => Reader::Dumps(Importer::of(self.outline.target.clone(), self.outline.release)),
        };
        let mut histories = Histories::new(&mut self.outline, reader, listener, &mut visit);
        let ending = match (&mut self.route, bridge) {
            (Route::Compile { compile, .. }, Some(bridge)) => {
                through_bridge(&bridge, compile, wanted, &mut histories)
            }
            (Route::Compile { compile, .. }, None) => {
                dumps::of_compile(compile, &self.dumped, wanted, &mut histories)
            }
            (Route::Rustc(rustc), _) => rustc.follow(wanted, &mut histories),
            (Route::Log(log, _), _) => dumps::follow(log, wanted, &mut histories),
        };
        if let (Err(_), Some((function, pass))) = (&ending, histories.last_change()) {
            listener.note(&format!(
                "the last change was to {}, at {}",
                quote(&demangle::demangled(function)),
                pass.id
            ));
        }
        ending?;
        match self.outline.functions.is_empty() {
            true if self.outline.full_release.is_none() => {
                Err(Error::refused("the log holds no machine code").into())
            }
            true if self.outline.expected_functions.is_some_and(|count| count > 0) => {
                Err(Error::refused("the compiler showed no machine code").into())
            }
            _ => Ok(demand_all(wanted, &self.outline.functions)?),
        }
    }

    /// Whether [`run`](Self::run) would go through the bridge. If not, `listener` hears why.
    pub(crate) fn bridge(&mut self, listener: &dyn Listener) -> Option<Bridge> {
        let Route::Compile { compile, may_use_bridge: may_use_bridge @ true } = &mut self.route
        else {
            return None;
        };
        let bridge = Bridge::for_llc(compile.llc(), &|message| listener.note(message));
        *may_use_bridge = bridge.is_ok();
        bridge
            .inspect_err(|why| {
                listener.note(&format!("following the compile by its dumps, since {why}"))
            })
            .ok()
    }
}

fn through_bridge<E: From<Error>>(
    bridge: &Bridge,
    compile: &Compile,
    wanted: &[String],
    histories: &mut Histories<'_, E>,
) -> Result<(), E> {
    let made = bridge.trace(compile, |traced| match traced {
        Traced::Outline { passes, functions } => {
            let outline = histories.outline_mut();
            for (argument, title) in &passes {
                let name = if argument.is_empty() { title } else { argument };
                let runs = outline.passes.iter().filter(|it| it.id.name == *name).count();
                outline.pass(argument, title, runs);
            }
            Ok(outline.select(wanted, &functions)?)
        }
        Traced::Stage { function, number, pass, text, debug_nodes } => {
            histories.outline_mut().debug_info.define(debug_nodes);
            if number == histories.outline_mut().functions.len() {
                histories.begin(&function);
            }
            histories.take(number, pass, Side::After, text, 1).map(|()| None)
        }
    })?;
    histories.listener.llc_said(&made.messages);
    histories.outline_mut().ir = Some(String::from_utf8_lossy(&made.bytes).into_owned());
    Ok(())
}

fn demand_all(wanted: &[String], symbols: &[String]) -> Result<(), Error> {
    let lack = demangle::demand_all(wanted, symbols.iter().map(String::as_str));
    lack.map_err(|lack| Error::refused(format!("the compile {lack}")))
}
