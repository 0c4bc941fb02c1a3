//! The tools of [`mirkit::tools`], with plain arguments. `mirkit.tools` gives them their keywords.

use std::path::PathBuf;
use std::time::Duration;

use mirkit::diff::{Change, Line, Section, Subject};
use mirkit::execute::{Input, Limits};
use mirkit::target::tables::{TableSet, TablesError};
use mirkit::tools::{self, Compiled, Compiler, File, Resumption, StopAt, Validation};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyBytes;

use crate::errors::{self, InputError, guarded};
use crate::formatter::Formatter;
use crate::function::Function;
use crate::module::{Module, Owner};
use crate::threads::{Raised, detached, interruptibly};
use crate::values::{self, Object};

/// Tables from a file. They are kept for the life of the process.
#[pyclass(module = "_mirkit.native", frozen)]
struct Tables(&'static TableSet);

#[pymethods]
impl Tables {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        match guarded(|| Ok(TableSet::open(&path)))? {
            Ok(set) => Ok(Self(Box::leak(Box::new(set)))),
            Err(TablesError::Io(error)) => {
                Err(errors::of_tool(py, tools::Error::Read(path.display().to_string(), error)))
            }
            Err(error) => Err(InputError::new_err(format!("{}: {error}", path.display()))),
        }
    }
}

/// What a file is for, as far as the caller says.
#[pyclass(module = "_mirkit.native", frozen)]
pub struct Settings(pub tools::Settings, pub Raised);

#[pymethods]
impl Settings {
    #[new]
    fn new(
        target: Option<String>,
        llvm: Option<&str>,
        tables: Option<&Tables>,
        formatters: Vec<Object>,
    ) -> PyResult<Self> {
        let (mut settings, raised) = (tools::Settings::default(), Raised::default());
        settings.target = target;
        settings.llvm = llvm.map(str::parse).transpose().map_err(errors::value)?;
        settings.tables = tables.map_or(settings.tables, |it| it.0);
        for object in formatters {
            settings.formatters.register(Formatter { object, raised: raised.clone() });
        }
        Ok(Self(settings, raised))
    }
}

impl Settings {
    /// Reads a module by work that may take long.
    fn read(
        &self,
        py: Python<'_>,
        read: impl FnOnce(tools::Settings, tools::Warn<'_>) -> Result<File, tools::Error>
        + Send
        + 'static,
    ) -> PyResult<Module> {
        let settings = self.0.clone();
        Ok(Module::new(interruptibly(py, |_, warn| read(settings, warn))?, self.1.clone()))
    }
}

#[derive(Clone, Copy)]
pub struct Seconds(pub Duration);

impl<'py> FromPyObject<'_, 'py> for Seconds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let time = Duration::try_from_secs_f64(object.extract()?).ok().filter(|it| !it.is_zero());
        time.map(Self).ok_or_else(|| errors::value("a timeout is a number of seconds above 0"))
    }
}

#[pyfunction]
fn parse(py: Python<'_>, text: &str, name: &str, settings: &Settings) -> PyResult<Module> {
    let file = detached(py, || File::parse(name, text, settings.0.clone()))?;
    Ok(Module::new(file, settings.1.clone()))
}

#[pyfunction]
fn parse_dump(
    py: Python<'_>,
    text: String,
    name: String,
    after: Option<String>,
    settings: &Settings,
) -> PyResult<Module> {
    settings.read(py, move |own, warn| File::of_dump(&name, text, after.as_deref(), own, warn))
}

#[pyfunction]
fn load(
    py: Python<'_>,
    path: PathBuf,
    after: Option<String>,
    settings: &Settings,
) -> PyResult<Module> {
    settings.read(py, move |own, warn| File::read(&path, after.as_deref(), own, warn))
}

#[pyfunction]
fn check(module: &Bound<'_, Module>, verify: bool) -> PyResult<Object> {
    let (py, (file, raised)) = (module.py(), Module::share(module)?);
    let json = detached(py, || file.check(verify).map(|it| it.to_string()))?;
    raised.rethrow()?;
    values::result(py, "_check", (json.map_err(|it| errors::of_tool(py, it))?,))
}

#[pyfunction]
fn diff(old: &Bound<'_, Module>, new: &Bound<'_, Module>, bodies: bool) -> PyResult<Object> {
    let (py, (old, raised), (new, also_raised)) =
        (old.py(), Module::share(old)?, Module::share(new)?);
    let diff = detached(py, || old.diff(&new, bodies))?;
    let diff = raised
        .rethrow()
        .and(also_raised.rethrow())
        .and(diff.map_err(|it| errors::of_tool(py, it)))?;
    let word = |change| match change {
        Change::Added => "added",
        Change::Removed => "removed",
        _ => "changed",
    };
    let line = |it: &Line| {
        values::result(py, "DiffLine", (word(it.change), it.text.trim(), it.old_line, it.new_line))
    };
    let section = |it: &Section| {
        let name =
            if let Subject::Function(name) = it.subject { Some(name.as_str()) } else { None };
        let lines = values::tuple(py, it.changes().map(line).collect::<PyResult<Vec<_>>>()?)?;
        values::result(py, "DiffSection", (name, word(it.change), lines, it.to_string()))
    };
    let sections = guarded(|| diff.sections.iter().map(section).collect::<PyResult<Vec<_>>>())?;
    values::result(py, "Diff", (values::tuple(py, sections)?, diff.lacks_tables))
}

#[pyfunction]
fn run(
    py: Python<'_>,
    function: &Function,
    inputs: Vec<String>,
    max_steps: Option<u64>,
    max_memory: Option<u64>,
) -> PyResult<Vec<Object>> {
    let (file, id, _) = function.0.share(py)?;
    let inputs = inputs.iter().map(|it| it.parse::<Input>().map_err(errors::value));
    let inputs = guarded(|| inputs.collect::<PyResult<Vec<_>>>())?;
    let Limits { steps, memory, .. } = Limits::DEFAULT;
    let limits = Limits::new(max_steps.unwrap_or(steps), max_memory.unwrap_or(memory));
    let reports = interruptibly(py, move |_, _| file.run(id, &inputs, limits))?;
    reports
        .iter()
        .map(|it| values::result(py, "_outcome", (&it.text, it.json.to_string())))
        .collect()
}

fn validation((functions, pass, budget): Question) -> Validation {
    let mut what = Validation::default();
    (what.functions, what.pass, what.budget) = (functions, pass, budget.unwrap_or(what.budget));
    what
}

/// The functions, the pass and the budget.
type Question = (Vec<String>, Option<String>, Option<u64>);

#[pyfunction]
fn validate(
    before: &Bound<'_, Module>,
    after: &Bound<'_, Module>,
    what: Question,
) -> PyResult<Object> {
    let (py, (before, _), (after, _)) =
        (before.py(), Module::share(before)?, Module::share(after)?);
    values::validation(
        py,
        &interruptibly(py, move |_, _| before.validate(&after, &validation(what)))?,
    )
}

/// A compiler's command, or the path of a log.
#[derive(FromPyObject)]
enum Compile {
    Command(Vec<String>),
    Log(PathBuf),
}

impl Compile {
    fn subject(self, timeout: Seconds) -> Result<tools::Subject, tools::Error> {
        Ok(match self {
            Self::Command(words) => tools::Subject::Command(Compiler::new(words, timeout.0)?),
            Self::Log(path) => tools::Subject::Log(path),
        })
    }
}

#[pyfunction]
fn validate_compile(
    py: Python<'_>,
    compile: Compile,
    what: Question,
    settings: &Settings,
    timeout: Seconds,
) -> PyResult<Object> {
    let settings = settings.0.clone();
    let report = interruptibly(py, move |_, warn| {
        compile.subject(timeout)?.validate(&validation(what), &settings, warn)
    });
    values::validation(py, &report?)
}

/// One function, as a pass that changed it has left it.
#[pyclass(module = "mirkit", frozen)]
struct Stage(tools::Stage, Raised, PyOnceLock<Py<Function>>);

#[pymethods]
impl Stage {
    /// The pass, with the number of its run if it has several, as in `greedy,1`.
    #[getter]
    fn pass_name(&self) -> &str {
        &self.0.pass
    }

    /// The function's name.
    #[getter]
    fn function_name(&self) -> &str {
        &self.0.function
    }

    /// The function. It is parsed on first use, into a module of its own.
    #[getter]
    fn function(&self, py: Python<'_>) -> PyResult<&Py<Function>> {
        self.2.get_or_try_init(py, || {
            let module = guarded(|| Bound::new(py, Module::new(self.0.read(), self.1.clone())))?;
            Py::new(py, Function(Owner::of(&module, 0)))
        })
    }

    fn __repr__(&self) -> String {
        format!("<Stage {} after {}>", self.0.function, self.0.pass)
    }
}

#[pyfunction]
fn stages(
    py: Python<'_>,
    compile: Compile,
    functions: Vec<String>,
    settings: &Settings,
    timeout: Seconds,
) -> PyResult<Vec<Stage>> {
    let own = settings.0.clone();
    let all =
        interruptibly(py, move |_, warn| compile.subject(timeout)?.stages(&functions, &own, warn))?;
    Ok(all.into_iter().map(|it| Stage(it, settings.1.clone(), PyOnceLock::new())).collect())
}

fn stop_at((pass, is_before): (String, bool)) -> StopAt {
    if is_before { StopAt::Before(pass) } else { StopAt::After(pass) }
}

#[pyfunction]
fn stop(
    py: Python<'_>,
    command: Vec<String>,
    at: (String, bool),
    functions: Vec<String>,
    settings: &Settings,
    timeout: Seconds,
) -> PyResult<Module> {
    settings.read(py, move |own, warn| {
        Compiler::new(command, timeout.0)?.stop(&stop_at(at), &functions, own, warn)
    })
}

/// The fields of a [`Resumption`].
type How = (Option<PathBuf>, Vec<String>, bool, bool, Seconds);

fn resumption((compiler, flags, validate, allows_includes, timeout): How) -> Resumption {
    Resumption { compiler, flags, validate, allows_includes, timeout: timeout.0 }
}

#[pyfunction]
fn resume(checkpoint: &Bound<'_, Module>, output: Option<PathBuf>, how: How) -> PyResult<Object> {
    let (py, (file, _)) = (checkpoint.py(), Module::share(checkpoint)?);
    compiled(py, interruptibly(py, move |_, warn| file.resume(&resumption(how), output, warn))?)
}

#[pyfunction]
fn advance(checkpoint: &Bound<'_, Module>, at: (String, bool), how: How) -> PyResult<Module> {
    let (py, (file, raised)) = (checkpoint.py(), Module::share(checkpoint)?);
    let later =
        interruptibly(py, move |_, warn| file.advance(&stop_at(at), &resumption(how), warn));
    Ok(Module::new(later?, raised))
}

pub fn compiled(py: Python<'_>, made: Compiled) -> PyResult<Object> {
    let validation = made.validation.map(|it| values::validation(py, &it)).transpose()?;
    values::result(py, "Compiled", (PyBytes::new(py, &made.bytes), made.path, validation))
}

pub fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Settings>()?;
    module.add_class::<Stage>()?;
    module.add_class::<Tables>()?;
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_function(wrap_pyfunction!(parse_dump, module)?)?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(diff, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(validate, module)?)?;
    module.add_function(wrap_pyfunction!(validate_compile, module)?)?;
    module.add_function(wrap_pyfunction!(stages, module)?)?;
    module.add_function(wrap_pyfunction!(stop, module)?)?;
    module.add_function(wrap_pyfunction!(resume, module)?)?;
    module.add_function(wrap_pyfunction!(advance, module)?)
}
