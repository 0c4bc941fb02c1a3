//! The two versions of a pair that was not cleared: to show them, and as files for llc.

use std::process::Command;
use std::time::Duration;

use super::spool::SpooledText;
use super::{Audit, Uncleared};
use crate::FixKind;
use crate::driver::llc::{Error, Llc, shell_line};
use crate::driver::stages::{Stage, Stages};
use crate::report::check::Checker;
use crate::report::import::{Imported, Importer};
use crate::support::process;
use crate::syntax::parse::parse_documents;
use crate::target::{Stated, Target};
use crate::transform::strip::retain_functions;

/// What llc needs beside `-run-pass` to do as the compile did, as far as that is known.
pub(crate) fn llc_flags(stages: &Stages) -> Vec<String> {
    let target = stages.outline().target.as_ref();
    let of_dumps = || Vec::from_iter(target.map(|it| format!("-mtriple={}", it.triple())));
    stages.compile().map_or_else(of_dumps, |compile| compile.flags_for_llc())
}

impl Audit<'_> {
    /// The two stages that the verdict's notes refer to.
    pub(crate) fn versions(&self, pair: &Uncleared) -> Result<[Stage; 2], Error> {
        let [before, after] =
            [pair.compared.place, pair.places[1]].map(|place| match place.is_dump {
                true => self.import(place).map(|it| Stage::of_dump(it.module)),
                false => Ok(Stage::of_mir(self.spool.get(place)?)),
            });
        Ok([before?, after?])
    }

    /// The input and the result of some `pairs` of one function, each as a file with the IR that it needs.
    pub(crate) fn files(&self, pairs: &[&Uncleared]) -> Result<Vec<[String; 2]>, Error> {
        let places = Vec::from_iter(pairs.iter().flat_map(|pair| pair.places));
        let documents = places.iter().filter(|it| !it.is_dump).map(|&it| self.spool.get(it));
        let ir = self.ir_for(&documents.collect::<Result<String, _>>()?);
        // llc cannot read all that it prints.
        let checker = Checker::new()
            .with_tables(self.scope.tables.clone())
            .with_llvm(self.outline.release)
            .with_target(self.outline.target.as_ref().map(Target::triple));
        let file = |&place: &SpooledText| -> Result<_, Error> {
            if place.is_dump {
                return Ok(self.import(place)?.into_mir().0);
            }
            let text = format!("{ir}{}", self.spool.get(place)?);
            Ok(checker.fix(text, &[FixKind::Lossless]).report.text().to_owned())
        };
        let files = places.iter().map(file).collect::<Result<Vec<_>, _>>()?;
        Ok(files.as_chunks().0.to_vec())
    }

    /// The IR document, cut down to what these functions need.
    fn ir_for(&self, functions: &str) -> String {
        if self.ir.is_none() || functions.is_empty() {
            return String::new();
        }
        let mut module = parse_documents(functions.to_owned()).module;
        module.set_ir(self.ir.clone());
        retain_functions(&mut module, |_| true);
        module.retain_functions(|_| false);
        module.to_lossless()
    }

    /// The ways to have llc repeat the pass on the first version. The plainest is the first.
    pub(crate) fn llc_arguments(&self, pair: &Uncleared) -> [Vec<String>; 2] {
        let [first, last] = [pair.pass, pair.last_pass].map(|it| &self.outline.passes[it].id);
        let rest = if first == last { String::new() } else { format!(",{}", last.name) };
        [
            vec![format!("-run-pass={}{rest}", first.name)],
            vec![format!("-start-before={first}"), format!("-stop-after={last}")],
        ]
        .map(|passes| [self.flags.clone(), passes].concat())
    }

    pub(super) fn import(&self, place: SpooledText) -> Result<Imported, Error> {
        let (target, llvm) = (self.outline.target.clone(), Some(self.outline.release));
        Importer::new(&Stated { target, llvm, ..Stated::default() }, self.scope.tables.clone())
            .read_alone(&self.spool.get(place)?)
            .map_err(|it| Error::refused(format!("cannot read a dump again: {}", it.errors[0])))
    }
}

/// The command of a RUN line that gives llc these arguments and the file.
pub(crate) fn llc_command(arguments: &[String]) -> String {
    format!("llc {} %s -o -", shell_line(arguments).replace('%', "%%"))
}

/// What that command prints, with `mir` as its file.
pub(crate) fn run_llc(
    llc: &Llc,
    arguments: &[String],
    mir: &str,
    limit: Duration,
) -> Result<String, Error> {
    let mut command = Command::new(llc.path());
    command.args(arguments).args(["-x=mir", "-o", "-"]);
    let output = process::run(command, mir.as_bytes(), limit)?;
    Ok(String::from_utf8_lossy(&output.bytes).into_owned())
}
