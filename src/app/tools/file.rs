//! A module, with all that the tools must know of where it came from.

use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use line_index::LineIndex;

use super::input::{self, Dump, Peeked};
use super::{Error, Mistakes, Settings, Warn, output};
use crate::driver::pass::Context;
use crate::model::{DebugInfo, Document, Function, FunctionId, Ir, Module, Span};
use crate::report::code::Code;
use crate::report::import::{Imported, Importer, StageChoice};
use crate::target::machine::{Machine, NoMachine};
use crate::target::{Platform, Stated, Target, header_value};
use crate::{Diagnostic, Parsed};

/// Machine code from MIR or from a dump, which can be edited and given to the tools.
#[derive(Clone)]
pub struct File {
    pub(super) code: Code,
    pub(super) settings: Settings,
    errors: Vec<Diagnostic>,
    /// What else the log has shown. Its module is empty.
    pub(super) dump: Option<Imported>,
    /// It is one function of a larger module, whose IR it lacks or has with other numbers.
    pub(super) is_excerpt: bool,
    is_checkpoint: OnceLock<bool>,
    /// The module no longer stands in its source.
    is_edited: bool,
    /// The module as it reads back, so that every span refers to one text.
    reread: OnceLock<Arc<Code>>,
    machine: OnceLock<Arc<Machine<'static>>>,
    lines: Arc<OnceLock<LineIndex>>,
    debug_info: DebugInfo,
}

impl File {
    fn new(code: Code, settings: Settings) -> Self {
        Self {
            debug_info: DebugInfo::of(&code.module),
            code,
            settings,
            errors: Vec::new(),
            dump: None,
            is_excerpt: false,
            is_checkpoint: OnceLock::new(),
            is_edited: false,
            reread: OnceLock::new(),
            machine: OnceLock::new(),
            lines: Arc::default(),
        }
    }

    /// Parses MIR, which messages call `name`. A bad line is kept, and is among its [`errors`](Self::errors).
    pub fn parse(name: &str, text: impl Into<String>, settings: Settings) -> Self {
        let parsed = crate::parse(text).in_release(settings.llvm);
        let several_files = parsed.several_files();
        let Parsed { module, errors } = parsed;
        let errors = several_files.map_or(errors, |it| vec![it]);
        Self { errors, ..Self::new(Code::of_mir(name.into(), module, settings.stated()), settings) }
    }

    /// Reads a log of dumps, with each function as `pass` left it, or else as it was last dumped.
    pub fn of_dump(
        name: &str,
        text: String,
        pass: Option<&str>,
        settings: Settings,
        warn: Warn<'_>,
    ) -> Result<Self, Error> {
        let peeked = Peeked::of(name.into(), Box::new(Cursor::new(text)), 0)?;
        Self::of_log(*peeked.into_dump(), pass, settings, warn)
    }

    fn of_log(
        Dump { name, log }: Dump,
        pass: Option<&str>,
        settings: Settings,
        warn: Warn<'_>,
    ) -> Result<Self, Error> {
        let importer = Importer::new(&settings.stated(), settings.tables.clone());
        let stage = pass.map_or(StageChoice::Last, StageChoice::At);
        // A note says which stage was taken, and the caller has chosen that.
        let say = |text: String| {
            if !text.starts_with(&format!("{name}: note: ")) {
                warn(text);
            }
        };
        let read = importer.read_log(&name, log, &[], [stage], say);
        let [mut dump] = read.map_err(|error| Error::of_log(name.clone(), error))?;
        let doubts = dump.notes.iter().filter(|note| note.is_warning());
        doubts.for_each(|note| warn(format!("{name}: warning: {note}")));
        let module = std::mem::take(&mut dump.module);
        let mut whole = dump.clone();
        whole.module = module;
        let code = Code::of_dump(name, whole, &settings.stated());
        Ok(Self { dump: Some(dump), ..Self::new(code, settings) })
    }

    /// Reads a file of MIR or a log. `pass` is for a log, as in [`of_dump`](Self::of_dump).
    pub fn read(
        path: &Path,
        pass: Option<&str>,
        settings: Settings,
        warn: Warn<'_>,
    ) -> Result<Self, Error> {
        let peeked = Peeked::at(path)?;
        if peeked.is_dump == Some(true) {
            return Self::of_log(*peeked.into_dump(), pass, settings, warn);
        }
        let (name, bytes) = peeked.into_bytes()?;
        if pass.is_some() {
            return Err(Error::Usage(format!("{name} is MIR, and only a log has passes")));
        }
        Ok(Self::parse(&name, input::decode(&name, bytes)?, settings))
    }

    /// A copy of the function that a pass was given, with what its `context` says.
    pub fn of_pass(function: &Function, context: &Context<'_>) -> Self {
        let machine = context.machine().ok();
        let features = machine.map(|it| format!("-mattr={}", it.subtarget().features));
        let (target, llvm) = (context.target().cloned(), context.llvm());
        let settings = Settings {
            target: target.as_ref().map(|it| it.triple().to_owned()),
            llvm,
            tables: context.tables,
            formatters: context.formatters().clone(),
        };
        let stated = Stated { target, llvm, llc_arguments: Vec::from_iter(features) };
        Self {
            machine: machine.cloned().map_or_else(OnceLock::new, |it| Arc::new(it).into()),
            ..Self::of_function(function, context.ir, context.debug_info(), stated, settings)
        }
    }

    /// A copy of a function from a compile.
    pub(super) fn of_function(
        function: &Function,
        ir: Option<&Ir>,
        debug_info: &DebugInfo,
        stated: Stated,
        settings: Settings,
    ) -> Self {
        let mut module = Module::new();
        module.set_ir(ir.cloned());
        module.add_function(function.clone());
        let code = Code::of_mir(function.name().to_string(), module, stated);
        let code = Code { is_dump: function.source.is_dump, ..code };
        Self {
            is_edited: true,
            is_excerpt: true,
            debug_info: debug_info.clone(),
            ..Self::new(code, settings)
        }
    }

    /// A copy with no function but `id`. It is for the same machine, whatever that function shows.
    pub fn only(&self, id: FunctionId) -> Self {
        let Code { name, module, stated, loss, is_dump, is_cut_off } = &self.code;
        let is_other =
            |it: &Document| it.as_function().is_some_and(|it| !std::ptr::eq(it, &module[id]));
        let lines = module.lines.iter().filter(|line| !line.value().is_some_and(is_other));
        let module = Module {
            lines: lines.cloned().collect(),
            source: module.source.clone(),
            dialect: module.dialect,
        };
        let mut stated = stated.clone();
        if let Ok(machine) = self.machine() {
            let subtarget = machine.subtarget();
            stated.llvm = Some(machine.llvm());
            stated.target =
                stated.target.or(subtarget.is_inferred.then(|| Target::new(&subtarget.triple)));
        }
        let (is_dump, is_cut_off) = (*is_dump, *is_cut_off);
        let code =
            Code { name: name.clone(), module, stated, loss: loss.clone(), is_dump, is_cut_off };
        let span = self.code.module[id].span().unwrap_or_default().range();
        let errors = self.errors.iter().filter(|it| span.contains(&it.span().start()));
        Self {
            errors: errors.cloned().collect(),
            dump: self.dump.clone(),
            is_excerpt: self.is_excerpt,
            is_edited: true,
            machine: self.machine.clone(),
            lines: Arc::clone(&self.lines),
            debug_info: self.debug_info.clone(),
            ..Self::new(code, self.settings.clone())
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.code.name
    }

    /// What it was read with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The syntax errors of the text that it was parsed from.
    pub fn errors(&self) -> Mistakes {
        Mistakes::new(self.name(), self.module().source().unwrap_or_default(), &self.errors)
    }

    /// Its module.
    #[inline]
    pub fn module(&self) -> &Module {
        &self.code.module
    }

    /// Its module, for editing. For a function's body, see [`edit`](Self::edit).
    pub fn module_mut(&mut self) -> &mut Module {
        (self.is_edited, self.reread) = (true, OnceLock::new());
        &mut self.code.module
    }

    /// Adds, replaces or removes its IR.
    pub fn set_ir(&mut self, text: Option<&str>) {
        let module = self.module_mut();
        match (module.ir_mut(), text) {
            (Some(ir), Some(text)) => ir.set_text(text),
            _ => module.set_ir(text.map(Ir::new)),
        }
        self.debug_info = DebugInfo::of(self.module());
    }

    /// What finds the source line of an instruction.
    pub fn debug_info(&self) -> &DebugInfo {
        &self.debug_info
    }

    /// Edits one function. Entries such as those of `callSites:` go on naming the same calls.
    pub fn edit<T>(&mut self, id: FunctionId, edit: impl FnOnce(&mut Function) -> T) -> T {
        let is_checkpoint =
            *self.is_checkpoint.get_or_init(|| header_value(self.module(), "flags").is_some());
        let function = &mut self.module_mut()[id];
        // In a compile, llc moves those entries itself.
        match is_checkpoint {
            true => function.leaving_call_sites(edit),
            false => function.keeping_call_sites(edit),
        }
    }

    /// The machine that it is for. Once that is known, no edit changes it.
    pub fn machine(&self) -> Result<&Arc<Machine<'static>>, NoMachine> {
        if let Some(machine) = self.machine.get() {
            return Ok(machine);
        }
        let platform = Platform::of(self.module(), &self.code.stated, self.settings.tables);
        let machine = platform.machine()?;
        Ok(self.machine.get_or_init(|| Arc::new(machine.clone())))
    }

    /// The line, from 1, of a [`line_span`](Function::line_span) of `function`, unless the function
    /// was parsed from another text.
    pub fn line(&self, function: &Function, span: Span) -> Option<usize> {
        let source = self.module().source.as_ref()?;
        function.source.text.as_ref().filter(|own| Arc::ptr_eq(own, source))?;
        let lines = self.lines.get_or_init(|| LineIndex::new(source));
        Some(lines.try_line_col(u32::try_from(span.start()).ok()?.into())?.line as usize + 1)
    }

    /// Its lossless text.
    pub fn text(&self) -> String {
        self.module().to_lossless()
    }

    /// Text that llc can load. A dump gets IR, and a heading that says what was made up.
    pub fn to_mir(&self) -> String {
        self.imported().map_or_else(|| self.text(), |dump| dump.into_mir().0)
    }

    /// Its model, as `mirkit json` writes it.
    pub fn to_json(&self) -> String {
        let platform = Platform::of(self.module(), &self.code.stated, self.settings.tables);
        crate::report::json::to_string(self.module(), &self.settings.formatters, platform.target())
    }

    /// Makes `path` hold its text, wholly or not at all.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let text = self.to_mir();
        output::replace(path, |out| out.write_all(text.as_bytes()))
    }

    pub(super) fn imported(&self) -> Option<Imported> {
        let mut dump = self.dump.clone()?;
        dump.module = self.module().clone();
        Some(dump)
    }

    pub(super) fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// The code with spans that can be shown, unless it has syntax errors.
    pub(super) fn sound_code(&self) -> Result<&Code, Error> {
        let has_bad_lines = || self.module().functions().any(|it| it.bad_lines().next().is_some());
        if !self.errors.is_empty() && (!self.is_edited || has_bad_lines()) {
            return Err(self.errors().into());
        } else if !self.is_edited {
            return Ok(&self.code);
        }
        Ok(self.reread.get_or_init(|| {
            let Code { name, stated, loss, is_dump, is_cut_off, .. } = &self.code;
            let module = crate::parse(self.text()).module;
            let code = Code::of_mir(name.clone(), module, stated.clone());
            Arc::new(Code {
                loss: loss.clone(),
                is_dump: *is_dump,
                is_cut_off: *is_cut_off,
                ..code
            })
        }))
    }
}
