//! The class that owns the code, and the way from a handle back to it.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use mirkit::edit::Refusal;
use mirkit::model::{self, BlockId, FunctionId, InstId, Ir};
use mirkit::target::machine::Machine;
use mirkit::tools::File;
use pyo3::exceptions::{PyKeyError, PyRuntimeError};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use crate::block::Block;
use crate::errors::{self, EditError, guarded};
use crate::facts::Facts;
use crate::function::Function;
use crate::instruction::Instruction;
use crate::operand::Objects;
use crate::threads::{Raised, detached};
use crate::values::{self, Object};

/// The analyses of so many functions are kept: enough for a walk of the call graph.
const KEPT_FACTS: usize = 8;

/// A file of machine code. `str` gives its text, in which only edited lines have changed.
///
/// Iterate over it for its functions, or index it with a name. `==` compares values, and ignores
/// spacing and comments.
#[pyclass(module = "mirkit")]
pub struct Module {
    /// Work without the GIL holds a second reference, and an edit meanwhile goes to a copy.
    pub file: Arc<File>,
    /// Each function that it has ever had. A handle holds an index into this.
    slots: Vec<Option<FunctionId>>,
    /// Where each name was when one was first looked for. Edits can make that wrong.
    names: OnceLock<FxHashMap<&'static str, u32>>,
    facts: VecDeque<Arc<Facts>>,
    objects: Objects,
    /// What its formatters have raised.
    pub raised: Raised,
    pub is_edited: bool,
    /// It is a pass's, and only its function will be taken back.
    pub is_lent: bool,
    /// It was lent to a pass that has returned.
    pub is_sealed: bool,
}

impl Module {
    pub fn new(file: impl Into<Arc<File>>, raised: Raised) -> Self {
        let file = file.into();
        Self {
            slots: file.module().function_ids().map(Some).collect(),
            file,
            names: OnceLock::new(),
            facts: VecDeque::new(),
            objects: Objects::default(),
            raised,
            is_edited: false,
            is_lent: false,
            is_sealed: false,
        }
    }

    /// Its present state, for work without the GIL.
    pub fn share(module: &Bound<'_, Self>) -> PyResult<(Arc<File>, Raised)> {
        let module = module.try_borrow().map_err(busy)?;
        Ok((Arc::clone(&module.file), module.raised.clone()))
    }

    #[inline]
    fn id(&self, slot: u32) -> PyResult<FunctionId> {
        self.slots[slot as usize].ok_or_else(|| errors::removed("function"))
    }

    fn file_mut(&mut self) -> PyResult<&mut File> {
        if self.is_sealed {
            return Err(EditError::new_err(
                "the pass that was given this function has returned, so an edit would be lost",
            ));
        }
        self.facts.clear();
        self.is_edited = true;
        Ok(Arc::make_mut(&mut self.file))
    }

    /// After documents have come or gone. Functions keep their order, and a new one is the last.
    fn renumber_slots(&mut self) {
        let mut ids = self.file.module().function_ids();
        self.slots.iter_mut().filter(|it| it.is_some()).for_each(|slot| *slot = ids.next());
        self.slots.extend(ids.map(Some));
    }

    fn live_slots(&self) -> impl Iterator<Item = (u32, &model::Function)> {
        (0..).zip(&self.slots).filter_map(|(slot, &id)| Some((slot, &self.file.module()[id?])))
    }

    fn find(&self, name: &str) -> Option<u32> {
        let names = self.names.get_or_init(|| {
            let mut names = FxHashMap::default();
            self.live_slots()
                .for_each(|(slot, it)| _ = names.entry(it.name().as_str()).or_insert(slot));
            names
        });
        let is_named =
            |&slot: &u32| self.id(slot).is_ok_and(|id| self.file.module()[id].name() == name);
        names.get(name).copied().into_iter().chain(0..self.slots.len() as u32).find(is_named)
    }

    fn print(module: &Bound<'_, Self>, print: fn(&File) -> String) -> PyResult<String> {
        let (file, raised) = Self::share(module)?;
        let text = detached(module.py(), || print(&file))?;
        raised.rethrow().and(Ok(text))
    }
}

#[pymethods]
impl Module {
    /// What messages call it: its path, if it was loaded from one.
    #[getter]
    fn name(&self) -> &str {
        self.file.name()
    }

    /// The syntax errors of the text that it was parsed from. Each bad line is kept as text.
    #[getter]
    fn errors(slf: &Bound<'_, Self>) -> PyResult<Object> {
        let (file, _) = Self::share(slf)?;
        guarded(|| values::diagnostics(slf.py(), &file.errors()))
    }

    /// The target and release that it is for.
    #[getter]
    fn machine(&self) -> PyResult<crate::machine::Machine> {
        guarded(|| {
            Ok(crate::machine::Machine(self.file.machine().map_err(errors::unknown)?.clone()))
        })
    }

    /// Its LLVM IR, as text.
    #[getter]
    fn ir(&self) -> Option<String> {
        self.file.module().ir().map(Ir::text)
    }

    #[setter]
    fn set_ir(&mut self, text: Option<&str>) -> PyResult<()> {
        if self.is_lent {
            return Err(EditError::new_err("a pass cannot change the IR"));
        }
        guarded(|| {
            self.file_mut()?.set_ir(text);
            self.renumber_slots();
            Ok(())
        })
    }

    /// Its functions, in order.
    fn functions(slf: &Bound<'_, Self>) -> PyResult<Object> {
        let slots = Vec::from_iter(slf.try_borrow()?.live_slots().map(|it| it.0));
        values::iterator(
            slf.py(),
            slots.into_iter().map(|it| Owner::of(slf, it).into()).collect::<Vec<Function>>(),
        )
    }

    /// The function with that name, or `None`.
    fn function(slf: &Bound<'_, Self>, name: &str) -> PyResult<Option<Function>> {
        Ok(slf.try_borrow()?.find(name).map(|slot| Owner::of(slf, slot).into()))
    }

    /// Appends an empty function with that name, or a copy of a function of any module.
    ///
    /// The name must be new. To rename, call `set_property("name", ...)` on a `Function.copy`.
    fn add_function(slf: &Bound<'_, Self>, function: &Bound<'_, PyAny>) -> PyResult<Function> {
        let function = match (function.cast::<Function>(), function.extract::<&str>()) {
            (Ok(other), _) => other.get().0.read(slf.py(), |it| Ok(it.clone()))?,
            (_, Ok(name)) => model::Function::new(name),
            _ => return Err(values::wrong_type("a name or a Function", function)),
        };
        let mut module = slf.try_borrow_mut()?;
        let name = function.name();
        if module.find(&name).is_some() {
            return Err(EditError::new_err(format!("the module already has a function `{name}`")));
        }
        module.file_mut()?.module_mut().add_function(function);
        module.renumber_slots();
        Ok(Owner::of(slf, module.slots.len() as u32 - 1).into())
    }

    /// Removes one of its functions. The IR stays.
    fn remove_function(slf: &Bound<'_, Self>, function: &Function) -> PyResult<()> {
        let (Owner { module, slot }, mut own) = (&function.0, slf.try_borrow_mut()?);
        if !module.is(slf) {
            return Err(errors::value("that function belongs to another module"));
        }
        let doomed = own.id(*slot)?;
        let module = own.file_mut()?.module_mut();
        let mut ids = Vec::from_iter(module.function_ids()).into_iter();
        module.retain_functions(|_| ids.next() != Some(doomed));
        own.slots[*slot as usize] = None;
        own.renumber_slots();
        Ok(())
    }

    /// A module of its own with the same contents. The copying waits for the first edit.
    fn copy(&self) -> Self {
        Self::new(Arc::clone(&self.file), self.raised.clone())
    }

    /// Its text as llc would write it, from the model alone.
    fn to_canonical(slf: &Bound<'_, Self>) -> PyResult<String> {
        Self::print(slf, |file| file.module().to_canonical())
    }

    /// Text that llc can load. That is `str(module)`, but a dump also gets the IR that it lacks.
    fn to_mir(slf: &Bound<'_, Self>) -> PyResult<String> {
        Self::print(slf, File::to_mir)
    }

    /// The model as JSON, as `mirkit json` writes it.
    fn to_json(slf: &Bound<'_, Self>) -> PyResult<String> {
        Self::print(slf, File::to_json)
    }

    /// Writes `to_mir()` to a file, wholly or not at all.
    fn save(slf: &Bound<'_, Self>, path: PathBuf) -> PyResult<()> {
        let (py, (file, _)) = (slf.py(), Self::share(slf)?);
        detached(py, || file.save(&path))?.map_err(|error| errors::of_tool(py, error))
    }

    fn __iter__(slf: &Bound<'_, Self>) -> PyResult<Object> {
        Self::functions(slf)
    }

    fn __getitem__(slf: &Bound<'_, Self>, name: &str) -> PyResult<Function> {
        Self::function(slf, name)?.ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn __len__(&self) -> usize {
        self.live_slots().count()
    }

    fn __eq__(&self, other: PyRef<'_, Self>) -> PyResult<bool> {
        guarded(|| Ok(self.file.module() == other.file.module()))
    }

    fn __copy__(&self) -> Self {
        self.copy()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.copy()
    }

    fn __str__(slf: &Bound<'_, Self>) -> PyResult<String> {
        Self::print(slf, File::text)
    }

    fn __repr__(&self) -> String {
        let (name, count) = (self.file.name(), self.__len__());
        format!("<Module {name} with {count} function{}>", if count == 1 { "" } else { "s" })
    }
}

/// One function of one module. Every handle has one.
pub struct Owner {
    pub module: Py<Module>,
    slot: u32,
}

impl Owner {
    pub fn of(module: &Bound<'_, Module>, slot: u32) -> Self {
        Self { module: module.clone().unbind(), slot }
    }

    #[inline]
    pub fn clone_ref(&self, py: Python<'_>) -> Self {
        Self { module: self.module.clone_ref(py), slot: self.slot }
    }

    #[inline]
    pub fn instruction(&self, py: Python<'_>, id: InstId) -> Instruction {
        Instruction { owner: self.clone_ref(py), id }
    }

    pub fn block(&self, py: Python<'_>, id: BlockId) -> Block {
        Block { owner: self.clone_ref(py), id }
    }

    pub fn instructions(
        &self,
        py: Python<'_>,
        ids: impl IntoIterator<Item = InstId>,
    ) -> Vec<Instruction> {
        ids.into_iter().map(|id| self.instruction(py, id)).collect()
    }

    pub fn blocks(&self, py: Python<'_>, ids: &[BlockId]) -> Vec<Block> {
        ids.iter().map(|&id| self.block(py, id)).collect()
    }

    pub fn demand_same(&self, other: &Self, what: &str) -> PyResult<()> {
        match self == other {
            true => Ok(()),
            false => Err(errors::value(format!("that {what} belongs to another function"))),
        }
    }

    /// The module's present state, and the function's id in it.
    pub fn share(&self, py: Python<'_>) -> PyResult<(Arc<File>, FunctionId, Raised)> {
        let module = self.module.try_borrow(py).map_err(busy)?;
        Ok((Arc::clone(&module.file), module.id(self.slot)?, module.raised.clone()))
    }

    #[inline]
    pub fn read<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&model::Function) -> PyResult<T>,
    ) -> PyResult<T> {
        let module = self.module.try_borrow(py).map_err(busy)?;
        let id = module.id(self.slot)?;
        guarded(|| read(&module.file.module()[id]))
    }

    /// The same, with the objects that the module's instructions share.
    #[inline]
    pub fn read_objects<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&model::Function, &mut Objects) -> PyResult<T>,
    ) -> PyResult<T> {
        let module = &mut *self.module.try_borrow_mut(py).map_err(busy)?;
        let id = module.id(self.slot)?;
        guarded(|| read(&module.file.module()[id], &mut module.objects))
    }

    pub fn edit<T>(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&mut model::Function) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut module = self.module.try_borrow_mut(py).map_err(busy)?;
        let id = module.id(self.slot)?;
        guarded(|| module.file_mut()?.edit(id, edit))
    }

    /// One of the edits of [`mirkit::edit`].
    pub fn edit_safely<T>(
        &self,
        py: Python<'_>,
        edit: impl FnOnce(&mut model::Function, &Machine<'_>) -> Result<T, Refusal>,
    ) -> PyResult<T> {
        let machine = self.machine(py)?;
        self.edit(py, |function| edit(function, &machine).map_err(errors::refusal))
    }

    pub fn machine(&self, py: Python<'_>) -> PyResult<Arc<Machine<'static>>> {
        Ok(self.module.try_borrow(py).map_err(busy)?.machine()?.0)
    }

    pub fn ask<T>(&self, py: Python<'_>, ask: impl FnOnce(&Facts) -> PyResult<T>) -> PyResult<T> {
        let mut module = self.module.try_borrow_mut(py).map_err(busy)?;
        let id = module.id(self.slot)?;
        let known = module.facts.iter().position(|it| it.function == id);
        let facts = known.and_then(|at| module.facts.remove(at));
        let facts = facts.unwrap_or_else(|| Arc::new(Facts::new(Arc::clone(&module.file), id)));
        module.facts.truncate(KEPT_FACTS - 1);
        module.facts.push_front(Arc::clone(&facts));
        drop(module);
        guarded(|| ask(&facts))
    }
}

impl PartialEq for Owner {
    fn eq(&self, other: &Self) -> bool {
        self.module.is(&other.module) && self.slot == other.slot
    }
}

impl Hash for Owner {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.module.as_ptr(), self.slot).hash(state);
    }
}

/// No call lets other Python code run while it holds the module, unless that is a finalizer.
fn busy<E>(_: E) -> PyErr {
    PyRuntimeError::new_err("the module is in use by another call")
}
