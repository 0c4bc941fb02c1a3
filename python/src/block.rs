//! The class `Block`.

use mirkit::analysis::{Analyses, Dependence, DependenceKind};
use mirkit::model::{self, BlockId, LiveIn, Position, Register, Successor};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::errors;
use crate::facts::Facts;
use crate::function::Function;
use crate::instruction::{Instruction, InstructionText, Instructions};
use crate::module::Owner;
use crate::values::{self, Object};

/// A basic block. It is a sequence of its instructions, and `str` gives its name as an operand: `%bb.3`.
#[pyclass(module = "mirkit", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct Block {
    pub owner: Owner,
    pub id: BlockId,
}

impl Block {
    fn check(&self, function: &model::Function) -> PyResult<BlockId> {
        function.block_with_index(self.id.index()).ok_or_else(|| errors::removed("block"))
    }

    /// Its id, for a call on `owner`.
    pub fn in_(&self, py: Python<'_>, owner: &Owner) -> PyResult<BlockId> {
        owner.demand_same(&self.owner, "block")?;
        owner.read(py, |function| self.check(function))
    }

    pub fn read<T>(&self, py: Python<'_>, read: impl FnOnce(&model::Function) -> T) -> PyResult<T> {
        self.owner.read(py, |function| self.check(function).map(|_| read(function)))
    }

    fn edit<T>(&self, py: Python<'_>, edit: impl FnOnce(&mut model::Function) -> T) -> PyResult<T> {
        self.owner.edit(py, |function| self.check(function).map(|_| edit(function)))
    }

    fn ask<T>(&self, py: Python<'_>, ask: impl FnOnce(&Facts) -> PyResult<T>) -> PyResult<T> {
        self.owner.ask(py, |facts| self.check(facts.code()).and_then(|_| ask(facts)))
    }

    fn sibling(&self, py: Python<'_>, id: Option<BlockId>) -> Option<Self> {
        id.map(|id| self.owner.block(py, id))
    }

    fn insert(&self, py: Python<'_>, at: Position, new: InstructionText) -> PyResult<Instruction> {
        self.edit(py, |function| self.owner.instruction(py, new.insert(function, at)))
    }

    fn dependence(
        &self,
        py: Python<'_>,
        analyses: &Analyses<'_>,
        edge: Dependence,
    ) -> PyResult<Object> {
        let (kind, register) = match edge.kind {
            DependenceKind::Data(register) => ("data", Some(register)),
            DependenceKind::Anti(register) => ("anti", Some(register)),
            DependenceKind::Output(register) => ("output", Some(register)),
            DependenceKind::Memory => ("memory", None),
            _ => ("order", None),
        };
        let register = register.map(|it| analyses.view().name(it).to_string());
        values::result(py, "Dependence", (self.owner.instruction(py, edge.on), kind, register))
    }
}

#[pymethods]
impl Block {
    /// The number by which operands name it.
    #[getter]
    fn number(&self, py: Python<'_>) -> PyResult<u32> {
        self.read(py, |it| it[self.id].header.number)
    }

    /// The name of its IR block.
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<Option<&'static str>> {
        self.read(py, |it| it[self.id].header.name.map(|label| label.name().as_str()))
    }

    /// The function that holds it.
    #[getter]
    fn function(&self, py: Python<'_>) -> Function {
        Function(self.owner.clone_ref(py))
    }

    /// Its attributes that take no value, such as `landing-pad`.
    #[getter]
    fn flags(&self, py: Python<'_>) -> PyResult<Object> {
        values::keywords(py, self.read(py, |it| it[self.id].header.flags)?)
    }

    /// Its `align`, in bytes.
    #[getter]
    fn alignment(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        self.read(py, |it| it[self.id].header.align)
    }

    #[setter]
    fn set_alignment(&self, py: Python<'_>, bytes: Option<u64>) -> PyResult<()> {
        self.edit(py, |it| it[self.id].header.align = bytes)
    }

    /// The physical registers of its `liveins:`. When it is set, those that stay keep their lanes.
    #[getter]
    fn live_ins(&self, py: Python<'_>) -> PyResult<Object> {
        let all = self.read(py, |it| it[self.id].live_ins.clone())?;
        values::tuple(py, all.iter().map(|it| Register::Physical(it.register).to_string()))
    }

    #[setter]
    fn set_live_ins(&self, py: Python<'_>, registers: &Bound<'_, PyAny>) -> PyResult<()> {
        let (old, mut new) = (self.read(py, |it| it[self.id].live_ins.clone())?, Vec::new());
        for register in values::items(registers)? {
            let name = register.extract::<crate::operand::RegisterName>()?.physical()?;
            if new.iter().all(|it: &LiveIn| it.register != name) {
                let kept = Vec::from_iter(old.iter().filter(|it| it.register == name).copied());
                new.extend(if kept.is_empty() { vec![LiveIn::new(name)] } else { kept });
            }
        }
        self.edit(py, |it| it[self.id].live_ins = new)
    }

    /// The block laid out behind it.
    #[getter]
    fn next(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.read(py, |it| self.sibling(py, it.next_block(self.id)))
    }

    /// The block laid out ahead of it.
    #[getter]
    fn previous(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.read(py, |it| self.sibling(py, it.previous_block(self.id)))
    }

    /// Its instructions, with the members of bundles. The loop may edit the block.
    fn instructions(&self, py: Python<'_>) -> PyResult<Instructions> {
        self.read(py, |it| {
            Instructions::new(py, &self.owner, it.instructions_in(self.id).collect())
        })
    }

    /// Adds an instruction behind all others, terminators too, and returns it.
    fn append(&self, py: Python<'_>, instruction: InstructionText) -> PyResult<Instruction> {
        self.insert(py, Position::End(self.id), instruction)
    }

    /// Adds an instruction ahead of all others, PHIs too, and returns it.
    fn prepend(&self, py: Python<'_>, instruction: InstructionText) -> PyResult<Instruction> {
        self.insert(py, Position::Start(self.id), instruction)
    }

    /// Lays it out behind `other`. No branch changes, so mind what falls through.
    fn move_after(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        let other = other.in_(py, &self.owner)?;
        self.edit(py, |function| function.move_block(self.id, Some(other)))
    }

    /// The blocks that it leads to: those listed, or else llc's guess.
    ///
    /// Setting it writes the list without probabilities, and changes no branch or PHI.
    #[getter]
    fn successors(&self, py: Python<'_>) -> PyResult<Object> {
        self.ask(py, |it| values::tuple(py, self.owner.blocks(py, it.graph()?.successors(self.id))))
    }

    #[setter]
    fn set_successors(&self, py: Python<'_>, blocks: &Bound<'_, PyAny>) -> PyResult<()> {
        let own = |it: &Bound<'_, PyAny>| it.cast::<Self>()?.get().in_(py, &self.owner);
        let targets = values::items(blocks)?.iter().map(own).collect::<PyResult<Vec<_>>>()?;
        self.edit(py, |function| {
            let edges = targets.iter().map(|&it| Successor::new(function[it].reference()));
            function[self.id].successors = Some(edges.collect());
        })
    }

    /// The probability of going to each successor.
    #[getter]
    fn probabilities<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (all, edges) =
            (PyDict::new(py), self.ask(py, |it| Ok(Vec::from_iter(it.graph()?.edges(self.id))))?);
        edges
            .into_iter()
            .try_for_each(|(to, share)| all.set_item(self.owner.block(py, to), share))?;
        Ok(all)
    }

    /// The blocks that lead to it.
    #[getter]
    fn predecessors(&self, py: Python<'_>) -> PyResult<Object> {
        self.ask(py, |it| {
            values::tuple(py, self.owner.blocks(py, it.graph()?.predecessors(self.id)))
        })
    }

    /// Its immediate dominator.
    #[getter]
    fn dominator(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.ask(py, |it| Ok(self.sibling(py, it.dominators()?.immediate(self.id))))
    }

    /// Its immediate post-dominator.
    #[getter]
    fn post_dominator(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.ask(py, |it| Ok(self.sibling(py, it.post_dominators()?.immediate(self.id))))
    }

    /// Whether every path from the entry to `other` goes through it.
    fn dominates(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        let other = other.in_(py, &self.owner)?;
        self.ask(py, |it| Ok(it.dominators()?.dominates(self.id, other)))
    }

    /// Whether every path from `other` to an exit goes through it.
    fn post_dominates(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        let other = other.in_(py, &self.owner)?;
        self.ask(py, |it| Ok(it.post_dominators()?.dominates(self.id, other)))
    }

    /// How many natural loops it is in.
    #[getter]
    fn loop_depth(&self, py: Python<'_>) -> PyResult<u32> {
        self.ask(py, |it| Ok(it.loops()?.depth(self.id)))
    }

    /// How often it runs for one call of the function.
    #[getter]
    fn frequency(&self, py: Python<'_>) -> PyResult<f64> {
        self.ask(py, |it| Ok(it.frequencies()?.of(self.id)))
    }

    /// The virtual registers that are live on entry. The results of its PHIs are not.
    #[getter]
    fn live_before(&self, py: Python<'_>) -> PyResult<Object> {
        let find = |it: &Analyses<'_>| {
            it.liveness().live_ins(it.view(), self.id).virtuals.iter().map(|it| it.0).collect()
        };
        self.ask(py, |facts| facts.virtuals(py, find))
    }

    /// The virtual registers that are live at its end, those that a successor's PHI reads included.
    #[getter]
    fn live_after(&self, py: Python<'_>) -> PyResult<Object> {
        let find = |it: &Analyses<'_>| {
            it.liveness().virtuals_at(it.view(), it.view().points().end(self.id))
        };
        self.ask(py, |facts| facts.virtuals(py, find))
    }

    /// Each instruction that there is to schedule, in order, with the earlier ones that it depends on.
    ///
    /// A bundle counts as its first instruction, and debug instructions take no part. Any order that
    /// keeps these computes the same; `Function.reorder` applies one.
    fn dependences<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let graph = PyDict::new(py);
        let find = |analyses: &Analyses<'_>| {
            let all = analyses.dependences();
            all.instructions(self.id).iter().try_for_each(|&id| {
                let edges = all.of(id).iter().map(|&edge| self.dependence(py, analyses, edge));
                graph.set_item(self.owner.instruction(py, id), edges.collect::<PyResult<Vec<_>>>()?)
            })
        };
        self.ask(py, |facts| facts.analyse(find)).and(Ok(graph))
    }

    fn __iter__(&self, py: Python<'_>) -> PyResult<Instructions> {
        self.instructions(py)
    }

    fn __reversed__(&self, py: Python<'_>) -> PyResult<Instructions> {
        let mut ids = self.read(py, |it| Vec::from_iter(it.instructions_in(self.id)))?;
        ids.reverse();
        Ok(Instructions::new(py, &self.owner, ids))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.read(py, |it| it.instructions_in(self.id).count())
    }

    /// An empty block is still a block, as in `if block.dominator:`.
    fn __bool__(&self) -> bool {
        true
    }

    fn __getitem__(&self, py: Python<'_>, index: &Bound<'_, PyAny>) -> PyResult<Object> {
        let number = index.extract::<isize>().ok();
        let found = self.read(py, |function| match number? {
            from_start @ 0.. => function.instructions_in(self.id).nth(from_start.unsigned_abs()),
            from_end => std::iter::successors(function.last_instruction(self.id), |&it| {
                function.previous_instruction(it)
            })
            .nth(from_end.unsigned_abs() - 1),
        })?;
        if let Some(id) = found {
            return Ok(Py::new(py, self.owner.instruction(py, id))?.into_any());
        }
        // A list knows slices, and the words for a wrong index.
        let all = self.read(py, |it| self.owner.instructions(py, it.instructions_in(self.id)))?;
        Ok(PyList::new(py, all)?.as_any().get_item(index)?.unbind())
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |it| it[self.id].reference().to_string())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let header = self.read(py, |it| it[self.id].header.to_string());
        values::repr::<Self>(py, header.map(|it| it.trim_end_matches(':').to_owned()))
    }
}
