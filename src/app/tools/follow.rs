//! Following a compile pass by pass: validating it, and keeping its stages.

use std::path::PathBuf;
use std::sync::Arc;

use super::input::{Dump, Peeked};
use super::{Compiler, Error, File, Relay, Report, Settings, Validation, Warn};
use crate::app::verdicts::rich;
use crate::driver::audit::{Audit, Form, Scope};
use crate::driver::llc;
use crate::driver::stages::{self, Stages};
use crate::model::{DebugInfo, Ir};
use crate::report::import::Importer;
use crate::target::Stated;

/// A compile to follow pass by pass.
#[derive(Clone, Debug)]
pub enum Subject {
    /// A command. Here it may also be one of rustc. It writes no output.
    Command(Compiler),
    /// A saved log of dumps.
    Log(PathBuf),
}

/// One function, as a pass that changed it has left it.
#[derive(Clone)]
pub struct Stage {
    /// The pass, with the number of its run if it has several.
    pub pass: String,
    /// The function's name.
    pub function: String,
    code: stages::Stage,
    compile: Arc<Origin>,
}

/// What the stages of one compile share.
struct Origin {
    ir: Option<Ir>,
    debug_info: DebugInfo,
    stated: Stated,
    settings: Settings,
}

impl Stage {
    /// The function, in a module of its own.
    pub fn read(&self) -> File {
        let Origin { ir, debug_info, stated, settings } = &*self.compile;
        let function = self.code.function();
        File::of_function(function, ir.as_ref(), debug_info, stated.clone(), settings.clone())
    }
}

impl Subject {
    /// Validates every change that a pass makes.
    pub fn validate(
        &self,
        what: &Validation,
        settings: &Settings,
        warn: Warn<'_>,
    ) -> Result<Report, Error> {
        let Validation { functions, pass, budget } = what;
        let scope =
            Scope { functions, pass: pass.as_deref(), budget: *budget, tables: settings.tables };
        let audit = Audit::of(&mut self.follow(settings)?, scope, &Relay(warn), |_| ())?;
        if let Some(failure) = &audit.failure {
            warn(format!("the compile did not get to its end: {failure}"));
        }
        Ok(Report {
            text: audit.report(Form::Text(rich), None, None)?.text(),
            json: audit.report(Form::Json, None, None)?.json(),
        })
    }

    /// Each stage of the `functions`, or of all if none is named, in the order of the compile.
    pub fn stages(
        &self,
        functions: &[String],
        settings: &Settings,
        warn: Warn<'_>,
    ) -> Result<Vec<Stage>, Error> {
        let (mut stages, mut changes) = (self.follow(settings)?, Vec::new());
        stages.run(functions, &Relay(warn), |change| {
            changes.push((change.pass, change.function, change.after.clone()));
            Ok::<_, llc::Error>(())
        })?;
        let (outline, stated) = (stages.outline(), stages.stated());
        let (ir, debug_info) = (stages.ir_for_selection()?, outline.debug_info.clone());
        let compile = Arc::new(Origin { ir, debug_info, stated, settings: settings.clone() });
        let stage = |(pass, function, code): (usize, usize, _)| Stage {
            pass: outline.pass_name(pass),
            function: outline.functions[function].clone(),
            code,
            compile: Arc::clone(&compile),
        };
        Ok(changes.into_iter().map(stage).collect())
    }

    fn follow(&self, settings: &Settings) -> Result<Stages, Error> {
        match self {
            Self::Command(it) if it.is_llc() => Ok(Stages::of_compile(it.prepare()?.0, true)),
            Self::Command(it) => Ok(Stages::of_command(&it.words, true, it.timeout)?),
            Self::Log(path) => {
                let peeked = Peeked::at(path)?;
                if peeked.is_dump != Some(true) {
                    return Err(Error::Refused(format!("{} is no log of dumps", path.display())));
                }
                let Dump { name, log } = *peeked.into_dump();
                let importer = Importer::new(&settings.stated(), settings.tables.clone());
                Ok(Stages::of_log(name, log, importer))
            }
        }
    }
}
