//! The class `Instruction`.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use mirkit::analysis::{Analyses, Effect, Moment};
use mirkit::model::{self, InstId, Position};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::block::Block;
use crate::errors::{self, guarded};
use crate::facts::resolve;
use crate::function::Function;
use crate::machine::{Machine, Opcode};
use crate::module::Owner;
use crate::operand::{OperandValue, RegisterName};
use crate::values::{self, Object};

/// An instruction in a block. `str` gives its MIR, and `case Instruction(opcode, operands)` matches it.
///
/// It stays the same instruction through every edit. Once it is removed, any use raises `RemovedError`.
#[pyclass(module = "mirkit", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct Instruction {
    pub owner: Owner,
    pub id: InstId,
}

/// A new instruction: its text, or an `Instruction` to copy.
pub struct InstructionText {
    instruction: model::Instruction,
    comment: Option<String>,
}

impl InstructionText {
    pub fn insert(self, function: &mut model::Function, at: Position) -> InstId {
        let id = function.insert(at, self.instruction);
        function.set_trailing_comment(id, self.comment.as_deref());
        id
    }
}

impl FromStr for InstructionText {
    type Err = mirkit::Diagnostic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (instruction, comment) = model::Instruction::parse_with_comment(text)?;
        Ok(Self { instruction, comment })
    }
}

impl<'py> FromPyObject<'_, 'py> for InstructionText {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match (object.cast::<PyString>(), object.cast::<Instruction>()) {
            (Ok(text), _) => errors::parsed(object.py(), text.to_str()?),
            (_, Ok(other)) => Ok(Self {
                instruction: other.get().read(object.py(), |it| it[other.get().id].clone())?,
                comment: other.get().comment(object.py())?,
            }),
            _ => Err(values::wrong_type("the text of an instruction, or an Instruction", &object)),
        }
    }
}

impl Instruction {
    #[inline]
    fn check(&self, function: &model::Function) -> PyResult<InstId> {
        function
            .instruction_with_index(self.id.index())
            .ok_or_else(|| errors::removed("instruction"))
    }

    /// Its id, for a call on `owner`.
    pub fn in_(&self, py: Python<'_>, owner: &Owner) -> PyResult<InstId> {
        owner.demand_same(&self.owner, "instruction")?;
        owner.read(py, |function| self.check(function))
    }

    fn read<T>(&self, py: Python<'_>, read: impl FnOnce(&model::Function) -> T) -> PyResult<T> {
        self.owner.read(py, |function| self.check(function).map(|_| read(function)))
    }

    fn edit<T>(&self, py: Python<'_>, edit: impl FnOnce(&mut model::Function) -> T) -> PyResult<T> {
        self.owner.edit(py, |function| self.check(function).map(|_| edit(function)))
    }

    fn analyse<T>(
        &self,
        py: Python<'_>,
        ask: impl FnOnce(&Analyses<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        self.owner.ask(py, |facts| self.check(facts.code()).and_then(|_| facts.analyse(ask)))
    }

    fn sibling(&self, py: Python<'_>, id: Option<InstId>) -> Option<Self> {
        id.map(|id| self.owner.instruction(py, id))
    }

    fn insert(&self, py: Python<'_>, at: Position, new: InstructionText) -> PyResult<Self> {
        self.edit(py, |function| self.owner.instruction(py, new.insert(function, at)))
    }

    fn accessed(&self, py: Python<'_>, is_wanted: fn(Effect) -> bool) -> PyResult<Object> {
        self.analyse(py, |analyses| {
            let accesses =
                analyses.view().accesses(self.id).iter().filter(|it| is_wanted(it.effect));
            values::register_set(py, accesses.map(|it| analyses.view().name(it.register)))
        })
    }

    fn live(&self, py: Python<'_>, moment: Moment) -> PyResult<Object> {
        let find = |it: &Analyses<'_>| {
            it.liveness().virtuals_at(it.view(), it.view().points().of(self.id, moment))
        };
        self.owner.ask(py, |facts| self.check(facts.code()).and_then(|_| facts.virtuals(py, find)))
    }

    fn is_live(&self, py: Python<'_>, register: RegisterName, moment: Moment) -> PyResult<bool> {
        self.analyse(py, |it| {
            let point = it.view().points().of(self.id, moment);
            Ok(it.liveness().is_live(it.view(), resolve(it, register.0)?, point))
        })
    }
}

#[pymethods]
impl Instruction {
    #[classattr]
    fn __match_args__() -> (&'static str, &'static str) {
        ("opcode", "operands")
    }

    /// Its opcode, such as `ADD32rr`.
    #[getter]
    fn opcode(&self, py: Python<'_>) -> PyResult<Py<PyString>> {
        self.owner.read_objects(py, |it, objects| Ok(objects.name(py, it[self.check(it)?].opcode)))
    }

    #[setter]
    fn set_opcode(&self, py: Python<'_>, opcode: &str) -> PyResult<()> {
        self.edit(py, |it| it[self.id].opcode = opcode.into())
    }

    /// All its operands, numbered as in LLVM: those left of `=` come first.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        self.owner
            .read_objects(py, |it, objects| objects.operands(py, &it[self.check(it)?].operands))
    }

    #[setter]
    fn set_operands(&self, py: Python<'_>, operands: &Bound<'_, PyAny>) -> PyResult<()> {
        let operands = values::items(operands)?.into_iter();
        let operands = operands.map(|it| it.extract().map(|OperandValue(it)| it));
        let operands = operands.collect::<PyResult<_>>()?;
        self.edit(py, |it| it[self.id].operands = operands)
    }

    /// Replaces one operand. Text is read as it would be right of the opcode, so a def is `"def %5"`.
    fn set_operand(&self, py: Python<'_>, index: isize, operand: OperandValue) -> PyResult<()> {
        self.edit(py, |function| {
            let operands = &mut function[self.id].operands;
            let base = if index < 0 { operands.len() } else { 0 };
            let slot = base.checked_add_signed(index).and_then(|it| operands.get_mut(it));
            *slot.ok_or_else(|| PyIndexError::new_err("operand index out of range"))? = operand.0;
            Ok(())
        })?
    }

    /// Its flags, such as `frame-setup` and `nsw`.
    #[getter]
    fn flags(&self, py: Python<'_>) -> PyResult<Object> {
        values::keywords(py, self.read(py, |it| it[self.id].flags)?)
    }

    #[setter]
    fn set_flags(&self, py: Python<'_>, flags: &Bound<'_, PyAny>) -> PyResult<()> {
        let flags = values::flags(flags)?;
        self.edit(py, |it| it[self.id].flags = flags)
    }

    /// What follows `::`.
    #[getter]
    fn memory(&self, py: Python<'_>) -> PyResult<Object> {
        let all = self.read(py, |it| it[self.id].memory.clone())?;
        let all = all.iter().map(|it| values::memory_operand(py, it));
        values::tuple(py, guarded(|| all.collect::<PyResult<Vec<_>>>())?)
    }

    /// What is attached behind the operands, by keyword, as in `{"debug-location": "!12"}`.
    #[getter]
    fn clauses(&self, py: Python<'_>) -> PyResult<BTreeMap<&'static str, String>> {
        let value = |it: &model::Clause| it.to_string()[it.keyword().len()..].trim().to_owned();
        self.read(py, |it| it[self.id].clauses.iter().map(|it| (it.keyword(), value(it))).collect())
    }

    /// The registers that its operands write, implicit ones included.
    #[getter]
    fn defs(&self, py: Python<'_>) -> PyResult<Object> {
        self.owner.read_objects(py, |it, objects| objects.registers(py, it[self.check(it)?].defs()))
    }

    /// The other registers that its operands name. This goes by spelling, and `reads` by meaning.
    #[getter]
    fn uses(&self, py: Python<'_>) -> PyResult<Object> {
        self.owner.read_objects(py, |it, objects| objects.registers(py, it[self.check(it)?].uses()))
    }

    /// The comment that ends its line, without the `;`.
    #[getter]
    fn comment(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.read(py, |it| it.trailing_comment(self.id).map(|text| text.trim().to_owned()))
    }

    #[setter]
    fn set_comment(&self, py: Python<'_>, text: Option<&str>) -> PyResult<()> {
        self.edit(py, |it| it.set_trailing_comment(self.id, text))
    }

    /// Its line in the text that the module was read from, from 1. A new instruction has none.
    #[getter]
    fn line(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        let (file, ..) = self.owner.share(py)?;
        self.read(py, |function| file.line(function, function.line_span(self.id)?))
    }

    /// The source line that it was compiled from, if it has debug information.
    #[getter]
    fn source(&self, py: Python<'_>) -> PyResult<Option<Object>> {
        let (file, ..) = self.owner.share(py)?;
        let location = self.read(py, |function| file.debug_info().location(function, self.id))?;
        location.iter().flat_map(|it| it.lines().rev()).try_fold(None, |caller, it| {
            let (directory, function) = (it.directory.as_deref(), it.function.as_deref());
            let fields = (it.file.as_str(), it.line, it.column, function, directory, caller);
            values::result(py, "SourceLine", fields).map(Some)
        })
    }

    /// The block that holds it.
    #[getter]
    fn block(&self, py: Python<'_>) -> PyResult<Option<Block>> {
        self.read(py, |it| it.block_of(self.id).map(|id| self.owner.block(py, id)))
    }

    /// The function that holds it.
    #[getter]
    fn function(&self, py: Python<'_>) -> PyResult<Function> {
        self.read(py, |_| Function(self.owner.clone_ref(py)))
    }

    /// The instruction behind it in its block.
    #[getter]
    fn next(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.read(py, |it| self.sibling(py, it.next_instruction(self.id)))
    }

    /// The instruction ahead of it in its block.
    #[getter]
    fn previous(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.read(py, |it| self.sibling(py, it.previous_instruction(self.id)))
    }

    /// Whether it, its block or its function has been removed.
    #[getter]
    fn is_removed(&self, py: Python<'_>) -> bool {
        self.read(py, |_| ()).is_err()
    }

    /// Whether it is `DBG_VALUE` or its like.
    #[getter]
    fn is_debug(&self, py: Python<'_>) -> PyResult<bool> {
        self.read(py, |it| it[self.id].is_debug())
    }

    /// Whether it is bundled with the instruction ahead of it.
    #[getter]
    fn is_bundled(&self, py: Python<'_>) -> PyResult<bool> {
        self.read(py, |it| it.is_bundled(self.id))
    }

    #[setter]
    fn set_is_bundled(&self, py: Python<'_>, is_bundled: bool) -> PyResult<()> {
        self.edit(py, |it| it.set_bundled(self.id, is_bundled))
    }

    /// What the tables know of its opcode.
    #[getter]
    fn description(&self, py: Python<'_>) -> PyResult<Opcode> {
        let name = self.read(py, |it| it[self.id].opcode)?;
        let lacks = || errors::AnalysisError::new_err(format!("the target has no opcode `{name}`"));
        Machine(self.owner.machine(py)?).opcode(&name)?.ok_or_else(lacks)
    }

    /// Makes it another instruction, in the same place. Its comment stays unless that has one.
    fn replace(&self, py: Python<'_>, instruction: InstructionText) -> PyResult<()> {
        self.edit(py, |it| {
            it[self.id] = instruction.instruction;
            if let Some(comment) = instruction.comment {
                it.set_trailing_comment(self.id, Some(&comment));
            }
        })
    }

    /// Adds an instruction just ahead of it, and returns that.
    fn insert_before(&self, py: Python<'_>, instruction: InstructionText) -> PyResult<Self> {
        self.insert(py, Position::Before(self.id), instruction)
    }

    /// Adds an instruction just behind it, and returns that.
    fn insert_after(&self, py: Python<'_>, instruction: InstructionText) -> PyResult<Self> {
        self.insert(py, Position::After(self.id), instruction)
    }

    /// Moves it just ahead of `other`, whatever that does to the meaning.
    fn move_before(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let other = other.in_(py, &self.owner)?;
        self.edit(py, |it| it.move_to(self.id, Position::Before(other)))
    }

    /// Moves it just behind `other`, whatever that does to the meaning.
    fn move_after(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let other = other.in_(py, &self.owner)?;
        self.edit(py, |it| it.move_to(self.id, Position::After(other)))
    }

    /// Takes it out of its block, whatever reads its results. See `Function.remove_instructions`.
    fn remove(&self, py: Python<'_>) -> PyResult<()> {
        self.edit(py, |it| it.remove(self.id))
    }

    /// The registers whose values it needs. A write of a sub-register needs the rest, and `undef` nothing.
    #[getter]
    fn reads(&self, py: Python<'_>) -> PyResult<Object> {
        self.accessed(py, Effect::reads)
    }

    /// The registers that it gives a value, apart from what a call's mask clobbers.
    #[getter]
    fn writes(&self, py: Python<'_>) -> PyResult<Object> {
        self.accessed(py, Effect::writes)
    }

    /// Whether it does anything but compute the registers that it writes.
    #[getter]
    fn has_side_effects(&self, py: Python<'_>) -> PyResult<bool> {
        self.analyse(py, |it| Ok(it.view().has_side_effects(self.id)))
    }

    /// Whether it has no side effects, and nothing reads what it writes.
    #[getter]
    fn is_dead(&self, py: Python<'_>) -> PyResult<bool> {
        self.analyse(py, |it| Ok(it.is_dead(self.id)))
    }

    /// The virtual registers that are live just ahead of it.
    #[getter]
    fn live_before(&self, py: Python<'_>) -> PyResult<Object> {
        self.live(py, Moment::Before)
    }

    /// The virtual registers that are live just behind it.
    #[getter]
    fn live_after(&self, py: Python<'_>) -> PyResult<Object> {
        self.live(py, Moment::After)
    }

    /// Whether any of a virtual or physical register is live just ahead of it.
    fn is_live_before(&self, py: Python<'_>, register: RegisterName) -> PyResult<bool> {
        self.is_live(py, register, Moment::Before)
    }

    /// Whether any of a virtual or physical register is live just behind it.
    fn is_live_after(&self, py: Python<'_>, register: RegisterName) -> PyResult<bool> {
        self.is_live(py, register, Moment::After)
    }

    /// The instructions that may have last written any of a register, just ahead of it.
    ///
    /// A call that clobbers the register counts. `None` stands for the function's entry.
    fn reaching_defs(&self, py: Python<'_>, register: RegisterName) -> PyResult<Vec<Option<Self>>> {
        self.analyse(py, |it| {
            let point = it.view().points().of(self.id, Moment::Before);
            let found = it.def_use().reaching_point(it.view(), resolve(it, register.0)?, point);
            let mut ids = Vec::from_iter(found.writes.iter().map(|site| site.instruction));
            ids.extend(found.clobbers);
            ids.sort_by_key(|&id| (it.view().points().of(id, Moment::Before), id));
            ids.dedup();
            let all = found.from_entry.then_some(None).into_iter().chain(ids.into_iter().map(Some));
            Ok(all.map(|id| self.sibling(py, id)).collect())
        })
    }

    /// How many registers of each pressure set are taken while it runs.
    #[getter]
    fn pressure(&self, py: Python<'_>) -> PyResult<BTreeMap<&'static str, u32>> {
        self.analyse(py, |it| {
            let (view, pressure) = (it.view(), it.pressure().map_err(errors::unknown)?);
            let taken =
                |set| (view.machine().pressure_set_name(set), pressure.during(view, set, self.id));
            Ok(pressure.main_sets().map(taken).collect())
        })
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |it| it[self.id].to_string())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        values::repr::<Self>(py, self.__str__(py))
    }
}

/// The instructions that there were when the walk began, less those that have since been removed.
#[pyclass(module = "mirkit", frozen)]
pub struct Instructions {
    owner: Owner,
    ids: Vec<InstId>,
    next: AtomicUsize,
}

impl Instructions {
    pub fn new(py: Python<'_>, owner: &Owner, ids: Vec<InstId>) -> Self {
        Self { owner: owner.clone_ref(py), ids, next: AtomicUsize::new(0) }
    }
}

#[pymethods]
impl Instructions {
    fn __iter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Instruction>> {
        let start = self.next.load(Ordering::Relaxed);
        self.owner.read(py, |function| {
            let is_there = |id: &InstId| function.instruction_with_index(id.index()).is_some();
            let found = self.ids[start..].iter().position(is_there).map(|it| start + it);
            self.next.store(found.map_or(self.ids.len(), |it| it + 1), Ordering::Relaxed);
            Ok(found.map(|it| self.owner.instruction(py, self.ids[it])))
        })
    }
}
