//! The two versions of a pair that was not cleared: to show them, and as files for llc.

use std::process::Command;
use std::time::Duration;

use super::spool::Place;
use super::{Audit, Uncleared};
use crate::FixKind;
use crate::driver::llc::{Error, Llc, shell_line};
use crate::driver::stages::Stages;
use crate::model::Module;
use crate::report::check::Checker;
use crate::report::import::{Imported, Importer};
use crate::support::process;
use crate::syntax::parse::parse_documents;
use crate::target::{Stated, Target};
use crate::transform::strip::retain_functions;

/// What llc needs beside `-run-pass` to do as the compile did, as far as that is known.
pub(super) fn llc_flags(stages: &Stages) -> Vec<String> {
    let target = stages.outline().target.as_ref();
    let of_dumps = || Vec::from_iter(target.map(|it| format!("-mtriple={}", it.triple())));
    stages.compile().map_or_else(of_dumps, |compile| compile.flags_for_llc())
}

impl Audit<'_> {
    /// A module for each version, with one function that the verdict's notes refer to.
    pub(crate) fn versions(&self, pair: &Uncleared) -> Result<[Module; 2], Error> {
        let [before, after] = pair.places.map(|place| match self.outline.is_from_dumps {
            true => self.import(place).map(|it| it.module),
            false => Ok(parse_documents(self.spool.get(place)?).module),
        });
        Ok([before?, after?])
    }

    /// The versions of some `pairs` of one function, each as a file with the IR that it needs.
    pub(crate) fn files(&self, pairs: &[&Uncleared]) -> Result<Vec<[String; 2]>, Error> {
        let places = pairs.iter().flat_map(|pair| pair.places);
        let files: Vec<_> = if self.outline.is_from_dumps {
            places.map(|it| Ok(self.import(it)?.into_mir().0)).collect::<Result<_, Error>>()?
        } else {
            let texts = places.map(|it| self.spool.get(it)).collect::<Result<Vec<_>, _>>()?;
            let ir = self.ir_for(&texts.concat());
            // llc cannot read all that it prints.
            let checker = Checker::new()
                .with_tables(self.scope.tables.clone())
                .with_llvm(self.outline.release)
                .with_target(self.outline.target.as_ref().map(Target::triple));
            let fixed = |text| checker.fix(format!("{ir}{text}"), &[FixKind::Lossless]);
            texts.iter().map(|text| fixed(text).report.text().to_owned()).collect()
        };
        Ok(files.as_chunks().0.to_vec())
    }

    /// The IR document, cut down to what these functions need.
    fn ir_for(&self, functions: &str) -> String {
        let Some(ir) = &self.outline.ir else { return String::new() };
        let mut module = crate::parse(format!("{ir}{functions}")).module;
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

    pub(super) fn import(&self, place: Place) -> Result<Imported, Error> {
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
