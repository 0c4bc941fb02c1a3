//! One whole compile: the program, its input and its flags.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::clang::Job;
use super::header::Header;
use super::settings::Settings;
use super::{CompileOutput, Error, Flags, Llc, Output, Scratch, Source, Tool};
use crate::model::{Ir, IrItemKind, IrName, Module, Name, ir_index};
use crate::support::process;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::TableSet;
use crate::target::{Platform, Stated, Target};

/// A compile that is ready to run, with its module's settings in force.
#[derive(Clone, Debug)]
pub struct Compile {
    pub(super) llc: Llc,
    /// With a `job`, only its name.
    pub(super) source: Source,
    pub(super) flags: Flags,
    /// The module's own triple.
    pub(super) triple: Option<String>,
    /// For a clang that starts from a source file rather than from IR.
    pub(super) job: Option<Job>,
    /// Where the output will go. CodeView records that.
    pub(super) object_name: PathBuf,
    pub(super) has_code_view: bool,
    /// The module is marked as position-independent.
    pub(super) is_pic: bool,
}

impl Compile {
    /// The compile of `sources`, linked if there are several, with llc's `flags`.
    pub fn new(
        llc: Llc,
        sources: Vec<Source>,
        flags: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, Error> {
        let flags = Flags::new(flags, &llc)?;
        let mut source = Source::link(sources, &llc)?;
        let text = source.text(&llc)?;
        let settings = Settings::of(&text)?;
        let flags = settings.as_flags(flags, llc.version())?;
        let Header { triple, has_source_name, has_code_view, is_pic } = Header::of(&text);
        if let Some(with_attributes) = settings.as_attributes(&text) {
            source.demand_rewritable()?;
            source.bytes = with_attributes.into_bytes();
        }
        if !has_source_name && !source.is_bitcode() {
            source.pin_name();
        }
        Ok(Self { has_code_view, is_pic, ..Self::of_parts(llc, source, flags, triple) })
    }

    pub(super) fn of_parts(llc: Llc, source: Source, flags: Flags, triple: Option<String>) -> Self {
        let (object_name, job) = ("-".into(), None);
        Self { llc, source, flags, triple, job, object_name, has_code_view: false, is_pic: false }
    }

    /// The same compile, for an output that will be saved as `path`.
    pub(crate) fn writing_to(self, path: &Path) -> Self {
        Self { object_name: path.to_owned(), ..self }
    }

    /// The same compile, to be looked at only. It writes none of the files that its flags name.
    pub(crate) fn without_side_files(self) -> Self {
        Self { flags: self.flags.without_side_files(), ..self }
    }

    /// The same, but it keeps a `.dwo` apart in the scratch folder, so that its object is the one
    /// that the command would make.
    pub(crate) fn sparing_side_files(self) -> Self {
        Self { flags: self.flags.without_side_files_but(&["split-dwarf-output"]), ..self }
    }

    /// What messages call its input.
    pub(crate) fn source_name(&self) -> &str {
        &self.source.name
    }

    /// The llc that runs it.
    pub fn llc(&self) -> &Llc {
        &self.llc
    }

    /// The triple that it is for: that of `-mtriple`, else the module's, else llc's default.
    pub fn triple(&self) -> &str {
        let default = self.llc.host().split(' ').next().unwrap_or_default();
        self.flags.value("mtriple").or(self.triple.as_deref()).unwrap_or(default)
    }

    /// Its triple, or what `-march` puts in its place, with its CPU.
    pub(crate) fn target(&self) -> Target {
        let target = Target::new(self.flags.value("march").unwrap_or(self.triple()));
        let cpu = self.flags.value("mcpu").or(self.flags.value("target-cpu"));
        cpu.into_iter().fold(target, Target::with_cpu)
    }

    /// Its machine, with the features of its flags and of its functions.
    pub(crate) fn machine<'t>(&self, set: &'t TableSet) -> Result<Machine<'t>, NoMachine> {
        let (mut module, text) = (Module::new(), self.source.text(&self.llc).unwrap_or_default());
        let groups: Vec<_> = (ir_index::items(&text).into_iter())
            .filter_map(|item| (item.kind == IrItemKind::Attributes).then(|| &text[item.range]))
            .collect();
        module.set_ir(Some(Ir::new(&groups.join("\n"))));
        Platform::of(&module, &self.stated(), set).machine().cloned()
    }

    /// Its target, its release and its flags, with which to read its MIR.
    pub(crate) fn stated(&self) -> Stated {
        let llc_arguments = self.flags.words().map(str::to_owned).collect();
        Stated { target: Some(self.target()), llvm: Some(self.llc.version()), llc_arguments }
    }

    /// The flags by which llc can run some of its passes on MIR. The IR's attributes say the rest.
    pub(crate) fn flags_for_llc(&self) -> Vec<String> {
        let words: Vec<_> = self.flags.words().map(str::to_owned).collect();
        let triple =
            self.flags.value("mtriple").is_none().then(|| format!("-mtriple={}", self.triple()));
        let own = match self.llc.kind() {
            Tool::Llc => words.into_iter().filter(|it| !it.contains("-filetype=")).collect(),
            Tool::Clang => {
                let level = format!("-O{}", self.optimization_level());
                let model = self.flags.value("mrelocation-model");
                let forwarded = words.windows(2).filter(|it| it[0] == "-mllvm");
                let forwarded = forwarded.map(|it| it[1].clone());
                let model = model.map(|it| format!("-relocation-model={it}"));
                Vec::from_iter([level].into_iter().chain(model).chain(forwarded))
            }
        };
        triple.into_iter().chain(own).collect()
    }

    /// The IR that the code generator is given.
    pub(crate) fn ir(&self) -> Result<Cow<'_, str>, Error> {
        match self.llc.kind() {
            Tool::Llc => self.source.text(&self.llc),
            Tool::Clang => Ok(String::from_utf8_lossy(&self.emit_ir(&["-emit-llvm"])?.bytes)
                .into_owned()
                .into()),
        }
    }

    /// The functions that the module defines, and that get machine code.
    pub(crate) fn function_names(&self) -> Result<Vec<Name>, Error> {
        let ir = self.ir()?;
        let gets_code = |text: &str| {
            ir_index::tokens(text).nth(1).is_some_and(|(_, at)| &text[at] != "available_externally")
        };
        let defined = ir_index::items(&ir).into_iter().filter(|item| {
            item.kind == IrItemKind::Definition && gets_code(&ir[item.range.clone()])
        });
        let name = |name| if let IrName::Named(name) = name { Some(name) } else { None };
        Ok(defined.filter_map(|item| name(item.name?)).collect())
    }

    /// Its optimisation level, from 0 to 3.
    pub fn optimization_level(&self) -> u8 {
        match (self.flags.value("O"), self.llc.kind()) {
            (None, Tool::Clang) => 0,
            (Some("g"), _) => 1,
            (Some("fast"), _) => 3,
            (level, _) => level.and_then(|level| level.parse().ok()).unwrap_or(2),
        }
    }

    /// Reads the module without compiling it.
    pub(crate) fn check_module(&self) -> Result<(), Error> {
        // Bitcode has been read already, for its settings.
        let is_read = self.source.is_bitcode() || self.job.is_some();
        if is_read { Ok(()) } else { self.source.assemble(&self.llc).map(drop) }
    }

    /// Runs it without interruption.
    pub fn run(&self) -> Result<Output, Error> {
        self.run_with(&self.flags)?.deliver()
    }

    /// Runs it with more of LLVM's options, for an object or assembly that goes to no file.
    pub(crate) fn run_adding(&self, options: &[String]) -> Result<CompileOutput, Error> {
        self.run_with(&self.flags_adding(options))
    }

    fn flags_adding(&self, options: &[String]) -> Flags {
        options.iter().fold(self.flags.clone(), |flags, it| flags.and(it))
    }

    /// Runs it with other flags.
    pub(super) fn run_with(&self, flags: &Flags) -> Result<CompileOutput, Error> {
        if self.llc.kind() == Tool::Clang {
            let (command, scratch) = self.invocation_with(flags)?;
            return scratch.collect(process::run(command, b"", self.llc.timeout())?);
        }
        let name = self.has_code_view.then_some(&*self.object_name);
        let made = self.llc.generate(flags, [], &self.source.bytes, name);
        made.map_err(|error| error.renaming("<stdin>", &self.source.name))
    }

    /// The command that runs it with more of LLVM's options.
    pub(crate) fn invocation_adding(
        &self,
        options: &[String],
    ) -> Result<(Command, Scratch), Error> {
        self.invocation_with(&self.flags_adding(options))
    }

    /// The command that runs it with other flags. It does not read standard input.
    pub(crate) fn invocation_with(&self, flags: &Flags) -> Result<(Command, Scratch), Error> {
        let (mut command, mut scratch) = self.llc.invocation(flags)?;
        if let Some(directory) = self.job.as_ref().and_then(|job| job.directory.as_ref()) {
            command.current_dir(directory);
            scratch.directory.push(directory);
        }
        match (&self.job, self.llc.kind()) {
            (Some(job), _) => command.args(["-x", &job.language, &self.source.name]),
            (None, Tool::Llc) => command.arg(scratch.input(&self.source.bytes)?),
            (None, Tool::Clang) => command
                .args(["-disable-llvm-passes", "-x", "ir"])
                .arg(scratch.input(&self.source.bytes)?),
        };
        Ok((command, scratch))
    }
}
