//! Running Python functions as passes, inside a compile or on a module.

use std::sync::Arc;

use mirkit::model;
use mirkit::pass::{self, PassBuilder};
use mirkit::tools::{self, Compiler, File};
use pyo3::prelude::*;

use crate::errors;
use crate::function::Function;
use crate::module::{Module, Owner};
use crate::threads::{Caller, Raised, interruptibly};
use crate::tools::{Seconds, Settings, compiled};
use crate::values::Object;

/// What `mirkit.passes` has gathered.
#[derive(FromPyObject)]
struct Passes {
    /// Each Python function, with the name that the pipelines give it.
    callables: Vec<(String, Object)>,
    functions: Vec<String>,
    validate: bool,
    verify: bool,
    verify_each: bool,
}

impl Passes {
    fn build(self, caller: &Caller, raised: &Raised, settings: &tools::Settings) -> tools::Passes {
        let mut builder = PassBuilder::with_formatters(settings.formatters.clone());
        for (name, callable) in self.callables {
            let (callable, caller, raised) = (Arc::new(callable), caller.clone(), raised.clone());
            builder.register_fn(&name, move |function, context| {
                let (callable, raised) = (Arc::clone(&callable), raised.clone());
                let file = File::of_pass(function, context);
                let edited = caller.call(move |py| lend(py, Module::new(file, raised), &callable));
                if let Some(edited) = edited.ok_or("it raised an exception")? {
                    *function = edited;
                }
                Ok(())
            });
        }
        let mut options = pass::Options::default();
        (options.functions, options.validate) = (self.functions, self.validate);
        (options.verify, options.verify_each) = (self.verify, self.verify_each);
        options.tables = settings.tables;
        tools::Passes { builder, options }
    }
}

/// Calls a pass on the module's one function, and returns that if it was edited.
fn lend(py: Python<'_>, mut module: Module, pass: &Object) -> PyResult<Option<model::Function>> {
    module.is_lent = true;
    let module = Bound::new(py, module)?;
    let result = pass.call1(py, (Function(Owner::of(&module, 0)),));
    let mut lent = module.try_borrow_mut()?;
    let is_edited = lent.is_edited;
    lent.is_sealed = true;
    if result.is_ok() && lent.file.module().functions().count() != 1 {
        return Err(errors::EditError::new_err("a pass cannot add or remove functions"));
    }
    result.map(|_| lent.file.module().functions().find(|_| is_edited).cloned())
}

#[pyfunction]
fn compile(
    py: Python<'_>,
    command: Vec<String>,
    at: Vec<(String, String)>,
    passes: Passes,
    settings: &Settings,
    timeout: Seconds,
) -> PyResult<Object> {
    let (own, raised) = (settings.0.clone(), settings.1.clone());
    let made = interruptibly(py, move |caller, warn| {
        let passes = passes.build(caller, &raised, &own);
        Compiler::new(command, timeout.0)?.compile(&passes, &at, warn)
    });
    compiled(py, settings.1.rethrow().and(made)?)
}

#[pyfunction]
fn opt(module: &Bound<'_, Module>, pipeline: String, passes: Passes) -> PyResult<Module> {
    let (file, raised) = Module::share(module)?;
    let own = raised.clone();
    let made = interruptibly(module.py(), move |caller, warn| {
        passes.build(caller, &own, file.settings()).run(&pipeline, &file, warn)
    });
    Ok(Module::new(raised.rethrow().and(made)?, raised))
}

pub fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(opt, module)?)
}
