//! The plugin's side: a builder of its own that answers the host's requests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::protocol::{Description, Question, Request, WireContext, WireValue};
use crate::driver::llc::Llc;
use crate::driver::pass::error::contain;
use crate::driver::pass::options::BUILT_IN;
use crate::driver::pass::{
    Context, ExtensionId, ExtensionSite, Pass, PassBuilder, PassError, apply, text,
};
use crate::model::{DebugInfo, LlvmVersion};
use crate::report::check::ModuleChecker;
use crate::target::machine::{Machine, NoMachine};
use crate::target::tables::{TableSet, TablesError};
use crate::target::{Formatters, Target, TargetFormatter};

/// What registration left, or why it failed.
pub(super) struct Guest(Result<Registered, String>);

struct Registered {
    builder: PassBuilder,
    /// The host knows an extension by its index here.
    extensions: Vec<ExtensionId>,
    /// The same for a pass. One that has been destroyed leaves a gap for the next.
    passes: Mutex<Vec<Option<Box<dyn Pass>>>>,
}

impl Guest {
    pub(super) fn new(register: impl FnOnce(&mut PassBuilder) -> Result<(), PassError>) -> Self {
        Self(contain(|| {
            let mut builder = PassBuilder::new();
            register(&mut builder)?;
            let extensions = builder.extensions.all().iter().map(|it| it.id).collect();
            Ok(Registered { builder, extensions, passes: Mutex::default() })
        }))
    }

    pub(super) fn answer(&self, request: &[u8]) -> String {
        let answer = contain(|| self.0.as_ref().map_err(|why| &**why)?.answer(request));
        json!(answer).to_string()
    }
}

impl Registered {
    fn answer(&self, request: &[u8]) -> Result<Value, PassError> {
        Ok(match serde_json::from_slice(request)? {
            Request::Describe => json!(Description {
                passes: self.builder.names.clone(),
                extensions: (self.builder.extensions.all().iter())
                    .map(|extension| extension.point.to_string())
                    .collect(),
                formatters: self.formatters().len(),
            }),
            Request::Create { name, parameters } => {
                json!(self.builder.make_registered(&name, &parameters)?.map(|it| self.keep(it)))
            }
            Request::Run { pass, function, context } => json!(self.run(pass, &function, context)?),
            Request::Finish { pass } => json!(self.with_pass(pass, |pass| pass.finish())?),
            Request::Destroy { pass } => {
                drop(self.passes().get_mut(pass).and_then(Option::take));
                Value::Null
            }
            Request::Extend { extension, target, optimization_level } => {
                let site = ExtensionSite { target: target.into(), optimization_level };
                // The plugin may have removed it since.
                let mut current = self.builder.extensions.all().into_iter();
                let found = current.find(|it| self.extensions.get(extension) == Some(&it.id));
                json!(found.map_or(Ok(None), |extension| (extension.callback)(&site))?)
            }
            Request::Format { formatter, question } => {
                ask(*self.formatters().get(formatter).ok_or("no such formatter")?, question)
            }
        })
    }

    fn run(&self, pass: usize, text: &str, wire: WireContext) -> Result<Option<String>, PassError> {
        let target = wire.target.map(Target::from);
        let llvm = wire.llvm.and_then(LlvmVersion::new);
        let tables = wire.tables.map_or(Ok(&BUILT_IN), tables_at)?;
        let machine = match (wire.subtarget, &target) {
            (Some(subtarget), _) => Machine::build(tables, subtarget),
            (None, Some(target)) => Err(NoMachine::NoTables(target.triple().to_owned())),
            (None, None) => Err(NoMachine::NoTarget),
        };
        let context = Context {
            debug_info: &DebugInfo::default(),
            ir: None,
            target: target.as_ref(),
            llvm,
            tables,
            machine: &machine,
            point: wire.point.and_then(|point| point.parse().ok()),
            place: None,
            formatters: self.builder.formatters(),
            surroundings: &ModuleChecker::default(),
            printed: None,
            timeout: Llc::DEFAULT_TIMEOUT,
        };
        let mut function = text::function(text)?;
        self.with_pass(pass, |pass| apply(pass, &mut function, &context))?;
        Ok(Some(function.to_string()).filter(|edited| edited != text))
    }

    fn keep(&self, pass: Box<dyn Pass>) -> usize {
        let mut passes = self.passes();
        let index = passes.iter().position(Option::is_none).unwrap_or_else(|| {
            passes.push(None);
            passes.len() - 1
        });
        passes[index] = Some(pass);
        index
    }

    fn with_pass(
        &self,
        index: usize,
        work: impl FnOnce(&mut dyn Pass) -> Result<(), PassError>,
    ) -> Result<(), PassError> {
        work(self.passes().get_mut(index).and_then(Option::as_deref_mut).ok_or("no such pass")?)
    }

    fn passes(&self) -> MutexGuard<'_, Vec<Option<Box<dyn Pass>>>> {
        self.passes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its own, in the order of registration. The host has the built-in ones already.
    fn formatters(&self) -> Vec<&dyn TargetFormatter> {
        let latest_first: Vec<_> = self.builder.formatters().iter().collect();
        latest_first.into_iter().rev().skip(Formatters::built_in().iter().count()).collect()
    }
}

/// Each file is opened once, and kept, since a pass may keep what it looks up.
fn tables_at(path: PathBuf) -> Result<&'static TableSet, TablesError> {
    static OPENED: Mutex<BTreeMap<PathBuf, &TableSet>> = Mutex::new(BTreeMap::new());
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(set) = opened.get(&path) {
        return Ok(set);
    }
    let set = Box::leak(Box::new(TableSet::open(&path)?));
    Ok(opened.entry(path).or_insert(set))
}

fn ask(formatter: &dyn TargetFormatter, question: Question) -> Value {
    match question {
        Question::Serves { architecture } => json!(formatter.serves(&architecture)),
        Question::CustomValue { spelling, llvm } => {
            let llvm = LlvmVersion::new(llvm).unwrap_or_default();
            json!(formatter.custom_value(&spelling, llvm).map(WireValue::from))
        }
        Question::CustomValueNames => json!(formatter.custom_value_names()),
        Question::ImmediateValue { site, mnemonic } => {
            json!(formatter.immediate_value(site.site(), &mnemonic))
        }
        Question::ImmediateMnemonic { site, value } => {
            json!(formatter.immediate_mnemonic(site.site(), value))
        }
    }
}
