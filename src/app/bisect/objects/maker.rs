//! The objects that can be made of one unit's source.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::mix::Module;
use super::tree::{Object, Tree};
use super::unit::{Named, Unit, run_compiler};
use crate::app::bisect::Options;
use crate::app::bisect::folder::Folder;
use crate::app::bisect::gate::{self, LIMIT, NO_LIMIT, PassRun};
use crate::driver::llc::{Compile, Error, TRANSLATOR};
use crate::model::LlvmVersion;
use crate::support::process;

/// These need no library in the link. Calls through a pointer of another type are common and harmless.
const CHECKS: [&str; 6] = [
    "-O0",
    "-fno-lto",
    "-fsanitize=undefined",
    "-fsanitize-trap=undefined",
    "-fno-sanitize=function,vptr",
    "-ftrivial-auto-var-init=pattern",
];

/// A way to make machine code of IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum BackEnd {
    AsBuilt,
    /// As built, by the build's own command, which may do more than the job that it lists.
    Wrapped,
    /// As built, but it skips all runs of passes after that one.
    Limited(usize),
    Unoptimized,
    /// At `-O0`, with GlobalISel for SelectionDAG or the reverse.
    OtherSelector,
    Named,
}

/// A way to make a whole object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    /// From the IR as built.
    BackEnd(BackEnd),
    /// The IR optimiser skips all runs of passes after that one, and the back end is at `-O0`.
    Optimizer(usize),
    /// Its command with `-O0` and without LTO, for a compile that cannot be taken apart.
    Unoptimized,
    /// The same, with a trap for undefined behaviour, and with junk in uninitialised variables.
    Checked,
    /// The user's good compile, from the source.
    Named,
}

impl Recipe {
    /// As in "the test passes …".
    pub(super) fn describe(self, options: &Options<'_>) -> String {
        match self {
            Self::BackEnd(BackEnd::AsBuilt | BackEnd::Wrapped | BackEnd::Limited(_)) => {
                "compiled again".into()
            }
            Self::BackEnd(BackEnd::Unoptimized) => "with the back end at -O0".into(),
            Self::BackEnd(BackEnd::OtherSelector) => "with the other instruction selector".into(),
            Self::BackEnd(BackEnd::Named) => {
                format!("with the back end of {}", options.named_good().unwrap_or_default())
            }
            Self::Optimizer(_) => "without the IR optimiser".into(),
            Self::Unoptimized => "at -O0".into(),
            Self::Checked => "at -O0, with traps for undefined behaviour".into(),
            Self::Named => format!("with {}", options.named_good().unwrap_or_default()),
        }
    }
}

/// Makes the objects of one unit, each once.
pub(super) struct Maker<'a> {
    pub unit: Unit,
    /// Its number in the tree.
    pub index: usize,
    folder: &'a Folder,
    options: &'a Options<'a>,
    /// The file of the IR as built.
    module: OnceLock<PathBuf>,
    made: Mutex<FxHashMap<Step, Object>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Step {
    Whole(Recipe),
    /// The file is named by its contents.
    Generate(PathBuf, BackEnd),
    Link([Object; 2]),
}

impl<'a> Maker<'a> {
    pub(super) fn new(unit: Unit, index: usize, folder: &'a Folder, options: &'a Options) -> Self {
        Self { unit, index, folder, options, module: OnceLock::new(), made: Mutex::default() }
    }

    fn once(
        &self,
        step: Step,
        make: impl FnOnce() -> Result<Object, Error>,
    ) -> Result<Object, Error> {
        let made = || self.made.lock().expect("no thread panics while it holds the lock");
        if let Some(&object) = made().get(&step) {
            return Ok(object);
        }
        let object = make()?;
        made().insert(step, object);
        Ok(object)
    }

    pub(super) fn whole(&self, tree: &Tree<'_>, recipe: Recipe) -> Result<Object, Error> {
        let is_opaque =
            self.unit.compile.is_err() && !matches!(recipe, Recipe::Named | Recipe::Checked);
        let recipe = if is_opaque { Recipe::Unoptimized } else { recipe };
        let run =
            |entry| Ok(tree.store(self.index, &run_compiler(&entry, self.options.timeout)?.bytes)?);
        self.once(Step::Whole(recipe), || match (recipe, &self.unit.named) {
            (Recipe::Unoptimized, _) => {
                run(self.unit.entry()?.adding(&["-O0".into(), "-fno-lto".into()]))
            }
            (Recipe::Checked, _) => run(self.unit.entry()?.adding(&CHECKS.map(String::from))),
            (Recipe::BackEnd(back_end), _) => self.generate(tree, self.module()?, back_end),
            (Recipe::Optimizer(limit), _) => {
                let limited = self.unit.compile()?.with_options(&[(LIMIT, &limit.to_string())]);
                let module = self.save(&limited.optimized_module()?.bytes)?;
                self.generate(tree, &module, BackEnd::Unoptimized)
            }
            (Recipe::Named, Some(Named::Command(entry))) => run(entry.clone()),
            (Recipe::Named, _) => self.generate(tree, self.module()?, BackEnd::Named),
        })
    }

    /// The file of the IR as built.
    pub(super) fn module(&self) -> Result<&Path, Error> {
        if let Some(path) = self.module.get() {
            return Ok(path);
        }
        let path = self.save(&self.unit.compile()?.optimized_module()?.bytes)?;
        Ok(self.module.get_or_init(|| path))
    }

    pub(super) fn parse_module(&self) -> Result<Module, Error> {
        Ok(Module::new(&self.unit.compile()?.back_end_on(self.module()?)?.printed_module()?))
    }

    /// Keeps a module of IR in a file.
    pub(super) fn save(&self, module: &[u8]) -> Result<PathBuf, Error> {
        let path = self.folder.join(&format!("module-{}-{:016x}", self.index, xxh3_64(module)));
        fs::write(&path, module)?;
        Ok(path)
    }

    pub(super) fn generate(
        &self,
        tree: &Tree<'_>,
        module: &Path,
        back_end: BackEnd,
    ) -> Result<Object, Error> {
        self.once(Step::Generate(module.to_owned(), back_end), || {
            let object = match back_end {
                BackEnd::Wrapped => {
                    run_compiler(&self.unit.entry_on(module)?, self.options.timeout)?.bytes
                }
                _ => self.back_end(back_end)?.back_end_on(module)?.run_adding(&[])?.bytes,
            };
            Ok(tree.store(self.index, &object)?)
        })
    }

    fn back_end(&self, back_end: BackEnd) -> Result<Compile, Error> {
        let own = self.unit.compile()?;
        match (back_end, &self.unit.named) {
            (BackEnd::AsBuilt | BackEnd::Wrapped, _) => Ok(own.clone()),
            (BackEnd::Limited(limit), _) => Ok(own.with_options(&[(LIMIT, &limit.to_string())])),
            (BackEnd::Unoptimized, _) => own.unoptimized(),
            (BackEnd::OtherSelector, _) => {
                let is_global = self.dag_selector()?.is_none();
                let other = ("global-isel", if is_global { "0" } else { "1" });
                let fallback =
                    if is_global { ("fast-isel", "0") } else { ("global-isel-abort", "0") };
                Ok(own.unoptimized()?.with_options(&[other, fallback]))
            }
            (BackEnd::Named, Some(Named::Llc(compile))) => Ok(*compile.clone()),
            (BackEnd::Named, Some(Named::Command(entry))) => {
                let none = || Error::environment("the good compile makes no machine code");
                entry.compile(self.options.timeout)?.ok_or_else(none)
            }
            (BackEnd::Named, None) => Err(Error::environment("no good compiler is named")),
        }
    }

    /// The pass that selects instructions, unless GlobalISel does.
    pub(super) fn dag_selector(&self) -> Result<Option<String>, Error> {
        let pipeline = self.unit.compile()?.pipeline()?;
        let mut names = pipeline.passes().map(|it| &it.name);
        let first = names.find(|it| *it == TRANSLATOR || it.ends_with("-isel"));
        Ok(first.filter(|it| *it != TRANSLATOR).cloned())
    }

    /// Whether [`link`](Self::link) has its tools, and an object format that they can merge.
    pub(super) fn can_link(&self, tree: &Tree<'_>, object: Object) -> bool {
        let is_elf =
            fs::read(tree.path(self.index, object)).is_ok_and(|it| it.starts_with(b"\x7fELF"));
        let objcopy = self.unit.compile().and_then(|it| it.llc().tool("llvm-objcopy"));
        is_elf && objcopy.is_ok() && self.linker().is_ok()
    }

    /// lld of any release serves every target, and the system's linker only its own.
    fn linker(&self) -> Result<PathBuf, Error> {
        let numbered = LlvmVersion::all().rev().map(|it| format!("ld.lld-{it}"));
        let mut others = numbered.chain(["ld.lld", "ld"].map(String::from));
        let own = self.unit.compile()?.llc().tool("ld.lld");
        own.or_else(|error| others.find_map(|it| which::which(it).ok()).ok_or(error))
    }

    /// One object of the two halves of a split, with those symbols local again.
    pub(super) fn link(
        &self,
        tree: &Tree<'_>,
        halves: [Object; 2],
        locals: &[String],
    ) -> Result<Object, Error> {
        self.once(Step::Link(halves), || {
            let scratch = tempfile::tempdir()?;
            let [linked, list] = ["linked.o", "locals"].map(|it| scratch.path().join(it));
            let mut linker = Command::new(self.linker()?);
            linker.args(["-r", "-o"]).arg(&linked).args(halves.map(|it| tree.path(self.index, it)));
            process::run(linker, b"", self.options.timeout)?;
            fs::write(&list, locals.join("\n") + "\n")?;
            let arguments = ["--localize-symbols".as_ref(), list.as_path(), &linked];
            self.unit.compile()?.llc().run_tool("llvm-objcopy", arguments, b"")?;
            Ok(tree.store(self.index, &fs::read(linked)?)?)
        })
    }

    /// The runs of the back end's passes on that module which can be skipped.
    pub(super) fn back_end_runs(&self, module: &Path) -> Result<Vec<PassRun>, Error> {
        let listing =
            self.unit.compile()?.with_options(&[(LIMIT, NO_LIMIT)]).back_end_on(module)?;
        Ok(gate::read(&listing.run_adding(&[])?.messages))
    }

    /// The same of the IR optimiser.
    pub(super) fn optimizer_runs(&self) -> Result<Vec<PassRun>, Error> {
        let listing = self.unit.compile()?.with_options(&[(LIMIT, NO_LIMIT)]);
        Ok(gate::read(&listing.optimized_module()?.messages))
    }

    /// The name for `-run-pass` of a pass of the back end. Where a listing has only the title, a
    /// dump's banner has both.
    pub(super) fn pass_argument(&self, module: &Path, run: &PassRun) -> Result<String, Error> {
        let Some(function) =
            run.function.as_ref().filter(|_| run.pass.contains(char::is_uppercase))
        else {
            return Ok(run.pass.clone());
        };
        let options = [("print-before-all", "1"), ("filter-print-funcs", function)];
        let dumps =
            self.unit.compile()?.with_options(&options).back_end_on(module)?.run_adding(&[])?;
        let banner = dumps.messages.split_once(&format!("IR Dump Before {} (", run.pass));
        let argument = banner.and_then(|it| it.1.split_once(')')).map(|it| it.0);
        Ok(argument.filter(|it| !it.is_empty()).unwrap_or(&run.pass).to_owned())
    }
}
