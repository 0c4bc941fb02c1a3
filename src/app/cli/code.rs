//! Reading machine code, which is MIR or a dump. Every command that takes both does it here.

use std::collections::BTreeSet;
use std::path::Path;

use super::io::{self, Input};
use super::{Failure, Outcome, report};
use crate::Parsed;
use crate::app::tools::Error;
pub(super) use crate::app::tools::input::{Dump, Peeked};
pub(super) use crate::report::code::Code;
use crate::report::import::{Imported, Importer, Note, StageChoice};
use crate::report::lazy::{self, Stubs};
use crate::target::Stated;
use crate::target::tables::TableSet;

/// The `--pass` option of a command that reads one stage.
#[derive(clap::Args)]
pub(super) struct StageOption {
    /// In a log of dumps, take each function as this pass left it [default: as it was last dumped]
    #[arg(long, value_name = "PASS[,N]")]
    pass: Option<String>,
}

impl StageOption {
    pub(super) fn pick(&self) -> StageChoice<'_> {
        self.pass.as_deref().map_or(StageChoice::Last, StageChoice::At)
    }
}

/// A file of machine code.
pub(super) enum Opened {
    Mir(Input),
    Dump(Box<Dump>),
}

pub(super) fn open(path: &Path) -> Result<Opened, Failure> {
    let peeked = Peeked::at(path)?;
    if peeked.is_dump == Some(true) {
        return Ok(Opened::Dump(peeked.into_dump()));
    }
    let (name, bytes) = peeked.into_bytes()?;
    Input::decode(name, bytes).map(Opened::Mir)
}

/// How to read a dump, should a file be one.
#[derive(Clone, Default)]
pub(super) struct DumpOptions<'a> {
    stated: Stated,
    tables: TableSet,
    functions: &'a [String],
    stubs: Option<Stubs>,
}

impl<'a> DumpOptions<'a> {
    /// Takes what `--llvm`, `--target` and `--tables` say.
    pub(super) fn new(stated: Stated, tables: &TableSet) -> Self {
        Self { stated, tables: tables.clone(), functions: &[], stubs: None }
    }

    pub(super) fn importer(&self) -> Importer {
        Importer::new(&self.stated, self.tables.clone())
    }

    /// Keeps only these functions of a log, if any are named. MIR is always read whole.
    pub(super) fn of_functions(self, functions: &'a [String]) -> Self {
        Self { functions, ..self }
    }

    /// Leaves only [stubs](lazy::parse) of the functions of a large MIR file.
    pub(super) fn lazily(self, stubs: Stubs) -> Self {
        Self { stubs: Some(stubs), ..self }
    }

    /// Reads a file of either kind.
    pub(super) fn code(&self, path: &Path, pick: StageChoice<'_>) -> Result<Code, Failure> {
        let code = self.code_in(open(path)?, pick)?;
        if code.is_dump || pick == StageChoice::Last {
            Ok(code)
        } else {
            Err(no_stages(&code.name))
        }
    }

    pub(super) fn code_in(&self, file: Opened, pick: StageChoice<'_>) -> Result<Code, Failure> {
        match file {
            Opened::Mir(input) => match self.parse(input) {
                (code, true) => Ok(code),
                (_, false) => Err(Failure::Silent(Outcome::Findings)),
            },
            Opened::Dump(dump) => {
                let name = dump.name.clone();
                Ok(Code::of_dump(name, self.import(*dump, pick)?, &self.stated))
            }
        }
    }

    /// The same, for a command that can pass over the functions with syntax errors. It shows those
    /// errors, and says whether there were none.
    pub(super) fn code_despite_errors(
        &self,
        path: &Path,
        pick: StageChoice<'_>,
    ) -> Result<(Code, bool), Failure> {
        match open(path)? {
            Opened::Mir(input) => Ok(self.parse(input)),
            dump => Ok((self.code_in(dump, pick)?, true)),
        }
    }

    /// Shows the syntax errors, and says whether there were none.
    fn parse(&self, Input { name, text }: Input) -> (Code, bool) {
        let parsed = match self.stubs {
            Some(stubs) => lazy::parse_to(text, stubs),
            None => crate::parse(text),
        };
        let Parsed { module, errors, .. } = parsed.in_release(self.stated.llvm).into_one_file();
        if !errors.is_empty() {
            io::note(report::rich(&name, module.source().unwrap_or_default(), &errors).trim_end());
        }
        (Code::of_mir(name, module, self.stated.clone()), errors.is_empty())
    }

    /// One stage of a log. It shows the warnings.
    pub(super) fn import(&self, dump: Dump, pick: StageChoice<'_>) -> Result<Imported, Failure> {
        let name = dump.name.clone();
        let [imported] = self.stages(dump, [pick])?;
        warn(&name, &imported.notes);
        Ok(imported)
    }

    /// For a command that needs real MIR: the file or, of a log, its last stage imported.
    pub(super) fn mir(&self, path: &Path) -> Result<Input, Failure> {
        self.as_mir(open(path)?, StageChoice::Last)
    }

    pub(super) fn as_mir(&self, file: Opened, pick: StageChoice<'_>) -> Result<Input, Failure> {
        let dump = match file {
            Opened::Mir(input) => return Ok(input),
            Opened::Dump(dump) => dump,
        };
        let name = dump.name.clone();
        let [imported] = self.stages(*dump, [pick])?;
        let (text, notes) = imported.into_mir();
        for note in notes.iter().filter(|note| !note.is_warning()) {
            io::note(format_args!("{name}: note: {note}"));
        }
        warn(&name, &notes);
        Ok(Input { name, text })
    }

    /// Two versions of some functions, as names and modules: of two files, or from one log.
    pub(super) fn pair(
        &self,
        old: &Path,
        new: Option<&Path>,
        passes: &[String],
    ) -> Result<[Code; 2], Failure> {
        let picks = StageChoice::pair(passes, new.is_none())
            .ok_or_else(|| Failure::environment("--pass can be given twice at most"))?;
        let Some(new) = new else {
            let Opened::Dump(dump) = open(old)? else {
                return Err(Failure::environment("give two files, or one log of dumps"));
            };
            let name = dump.name.clone();
            let [old, new] = self.stages(*dump, picks)?;
            if old.module.source() == new.module.source() && passes.is_empty() {
                return Err(Failure::refused(format!(
                    "{name} has one stage only; give a second file"
                )));
            }
            warn(&name, &(&old.notes | &new.notes));
            return Ok([old, new].map(|it| Code::of_dump(name.clone(), it, &self.stated)));
        };
        if io::is_standard(old) && io::is_standard(new) {
            return Err(Failure::environment("only one of the two files can be standard input"));
        }
        let (old, new) = (open(old)?, open(new)?);
        // A log is read on one core. MIR takes them all, and two at once would take more memory.
        // Either is read in the pool, whose threads can then reuse what was freed.
        let has_log = [&old, &new].iter().any(|file| matches!(file, Opened::Dump(_)));
        let (old, new) = (|| self.code_in(old, picks[0]), || self.code_in(new, picks[1]));
        let (old, new) =
            if has_log { rayon::join(old, new) } else { rayon::scope(|_| (old(), new())) };
        Ok([old?, new?])
    }

    /// Several stages of one log, which is read once.
    fn stages<const N: usize>(
        &self,
        dump: Dump,
        picks: [StageChoice<'_>; N],
    ) -> Result<[Imported; N], Failure> {
        let Dump { name, log } = dump;
        let read = self.importer().read_log(&name, log, self.functions, picks, io::note);
        read.map_err(|error| Error::of_log(name, error).into())
    }
}

pub(super) fn no_stages(name: &str) -> Failure {
    Failure::environment(format!("--pass chooses from a log of dumps, and {name} is MIR"))
}

/// Shows the notes that cast doubt on a result.
fn warn(name: &str, notes: &BTreeSet<Note>) {
    for note in notes.iter().filter(|note| note.is_warning()) {
        io::note(format_args!("{name}: warning: {note}"));
    }
}
