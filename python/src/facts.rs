//! The analyses of one function, kept until the next edit.

use std::sync::{Arc, OnceLock};

use mirkit::analysis::{Analyses, Dominators, Frequencies, Graph, Loops, Reg, Unknown, VirtReg};
use mirkit::model::{Declarations, Function, FunctionId, Register};
use mirkit::tools::File;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyString};

use crate::errors;
use crate::values::Object;

type Lazy<'a> = OnceLock<Result<Analyses<'a>, Unknown>>;

self_cell::self_cell! {
    struct Analysed {
        owner: Arc<File>,
        #[not_covariant]
        dependent: Lazy,
    }
}

/// Those that follow from the graph stand apart from [`Analyses`], since they need no known target.
pub struct Facts {
    pub function: FunctionId,
    analysed: Analysed,
    declarations: OnceLock<Declarations>,
    graph: OnceLock<Result<Graph, Unknown>>,
    dominators: OnceLock<Dominators>,
    post_dominators: OnceLock<Dominators>,
    loops: OnceLock<Loops>,
    cycles: OnceLock<Loops>,
    frequencies: OnceLock<Frequencies>,
    /// Those of the virtual registers, which every set of live ones shares.
    names: OnceLock<Vec<Py<PyString>>>,
}

impl Facts {
    pub fn new(file: Arc<File>, function: FunctionId) -> Self {
        Self {
            function,
            analysed: Analysed::new(file, |_| OnceLock::new()),
            declarations: OnceLock::new(),
            graph: OnceLock::new(),
            dominators: OnceLock::new(),
            post_dominators: OnceLock::new(),
            loops: OnceLock::new(),
            cycles: OnceLock::new(),
            frequencies: OnceLock::new(),
            names: OnceLock::new(),
        }
    }

    pub fn code(&self) -> &Function {
        &self.analysed.borrow_owner().module()[self.function]
    }

    pub fn analyse<T>(&self, ask: impl FnOnce(&Analyses<'_>) -> PyResult<T>) -> PyResult<T> {
        self.analysed.with_dependent(|file, analyses| {
            let make = || Analyses::new(&file.module()[self.function], file.machine()?);
            ask(analyses.get_or_init(make).as_ref().map_err(|why| self.unknown(why))?)
        })
    }

    pub fn declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| self.code().declarations())
    }

    pub fn graph(&self) -> PyResult<&Graph> {
        let make = || {
            let file = self.analysed.borrow_owner();
            let tables = file.machine().map_or(file.settings().tables.common(), |it| it.tables());
            Graph::new(self.code(), tables)
        };
        self.graph.get_or_init(make).as_ref().map_err(|why| self.unknown(why))
    }

    pub fn dominators(&self) -> PyResult<&Dominators> {
        self.graph().map(|graph| self.dominators.get_or_init(|| Dominators::new(graph)))
    }

    pub fn post_dominators(&self) -> PyResult<&Dominators> {
        self.graph().map(|graph| self.post_dominators.get_or_init(|| Dominators::post(graph)))
    }

    pub fn loops(&self) -> PyResult<&Loops> {
        let (graph, dominators) = (self.graph()?, self.dominators()?);
        Ok(self.loops.get_or_init(|| Loops::natural(graph, dominators)))
    }

    pub fn cycles(&self) -> PyResult<&Loops> {
        self.graph().map(|graph| self.cycles.get_or_init(|| Loops::cycles(graph)))
    }

    pub fn frequencies(&self) -> PyResult<&Frequencies> {
        let (graph, cycles) = (self.graph()?, self.cycles()?);
        Ok(self.frequencies.get_or_init(|| Frequencies::new(graph, cycles)))
    }

    /// A set of the names of the virtual registers that `find` gives.
    pub fn virtuals(
        &self,
        py: Python<'_>,
        find: impl FnOnce(&Analyses<'_>) -> Vec<VirtReg>,
    ) -> PyResult<Object> {
        self.analyse(|analyses| {
            let view = analyses.view();
            let name = |it| PyString::new(py, &view.name(Reg::Virtual(it)).to_string()).unbind();
            let names = self.names.get_or_init(|| view.virtual_registers().map(name).collect());
            PyFrozenSet::new(py, find(analyses).iter().map(|it| &names[it.index()]))?
                .into_py_any(py)
        })
    }

    fn unknown(&self, why: &Unknown) -> PyErr {
        errors::AnalysisError::new_err(format!("cannot analyse `{}`: {why}", self.code().name()))
    }
}

pub fn resolve(analyses: &Analyses<'_>, register: Register) -> PyResult<Reg> {
    let lacks = || errors::value(format!("this function has no register `{register}`"));
    analyses.view().register(register).ok_or_else(lacks)
}
