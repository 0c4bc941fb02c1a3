//! The class `Function`.

use std::collections::BTreeMap;

use mirkit::analysis::{Analyses, Loops, Occupancy, Reg, Site, Spills};
use mirkit::model::{self, Declaration, InstId, Name, StackObjectKind};
use mirkit::{edit, tools};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::block::Block;
use crate::errors::{self, guarded};
use crate::facts::{Facts, resolve};
use crate::instruction::{Instruction, Instructions};
use crate::machine::Machine;
use crate::module::{Module, Owner};
use crate::operand::{self, RegisterName};
use crate::threads::detached;
use crate::values::{self, Object};

/// A machine function of a module. Iterate over it for its blocks. `str` gives its MIR document.
///
/// An analysis is computed when it is first asked for, and again after any edit to the module. One
/// that would be a guess raises `AnalysisError`.
#[pyclass(module = "mirkit", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct Function(pub Owner);

impl From<Owner> for Function {
    fn from(owner: Owner) -> Self {
        Self(owner)
    }
}

impl Function {
    fn own_instructions(&self, instructions: &Bound<'_, PyAny>) -> PyResult<Vec<InstId>> {
        let own =
            |item: &Bound<'_, PyAny>| item.cast::<Instruction>()?.get().in_(item.py(), &self.0);
        values::items(instructions)?.iter().map(own).collect()
    }

    fn declaration(&self, py: Python<'_>, register: model::Register) -> PyResult<Declaration> {
        let lacks = || errors::value(format!("this function has no virtual register `{register}`"));
        self.0.ask(py, |facts| facts.declarations().get(register).ok_or_else(lacks))
    }

    fn sites(
        &self,
        py: Python<'_>,
        register: model::Register,
        find: fn(&Analyses<'_>, Reg) -> Vec<Site>,
    ) -> PyResult<Vec<Instruction>> {
        let mut sites =
            self.0.ask(py, |facts| facts.analyse(|it| Ok(find(it, resolve(it, register)?))))?;
        sites.dedup_by_key(|site| site.instruction);
        Ok(self.0.instructions(py, sites.iter().map(|site| site.instruction)))
    }

    fn loop_list(
        &self,
        py: Python<'_>,
        find: fn(&Facts) -> PyResult<&Loops>,
    ) -> PyResult<Vec<Object>> {
        self.0.ask(py, |facts| {
            let loops = find(facts)?;
            let describe = |id| {
                let entries = values::tuple(py, self.0.blocks(py, loops.entries(id)))?;
                let blocks = values::tuple(py, self.0.blocks(py, &loops.blocks(id)))?;
                values::result(py, "Loop", (entries, blocks, loops.depth(loops.header(id))))
            };
            loops.iter().map(describe).collect()
        })
    }
}

#[pymethods]
impl Function {
    /// Its symbol.
    #[getter]
    fn name(&self, py: Python<'_>) -> PyResult<&'static str> {
        self.0.read(py, |it| Ok(it.name().as_str()))
    }

    /// The module that holds it. In a pass, that has no other function.
    #[getter]
    fn module(&self, py: Python<'_>) -> Py<Module> {
        self.0.module.clone_ref(py)
    }

    /// The target and release that it is for.
    #[getter]
    fn machine(&self, py: Python<'_>) -> PyResult<Machine> {
        self.0.machine(py).map(Machine)
    }

    /// A read-only copy of its YAML keys but `body`, such as `frameInfo`.
    #[getter]
    fn properties(&self, py: Python<'_>) -> PyResult<Object> {
        let keys = self.0.read(py, |it| Ok(it.properties().clone()))?;
        values::from_map(py, &keys)
    }

    /// Changes the value of a key, or adds the key where llc would print it.
    fn set_property(&self, py: Python<'_>, key: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if key == "body" {
            return Err(errors::value("the body is edited through its blocks"));
        }
        let value = values::to_yaml(value, 0)?;
        self.0.edit(py, |it| {
            it.set_property(key, value);
            Ok(())
        })
    }

    /// The objects of `stack:`.
    #[getter]
    fn stack_objects(&self, py: Python<'_>) -> PyResult<Vec<Object>> {
        let all = self.0.read(py, |it| Ok(Vec::from_iter(it.stack_objects())))?;
        all.iter().map(|it| values::stack_object(py, it)).collect()
    }

    /// The objects of `fixedStack:`.
    #[getter]
    fn fixed_stack_objects(&self, py: Python<'_>) -> PyResult<Vec<Object>> {
        let all = self.0.read(py, |it| Ok(Vec::from_iter(it.fixed_stack_objects())))?;
        all.iter().map(|it| values::stack_object(py, it)).collect()
    }

    /// Its blocks, in layout order.
    fn blocks(&self, py: Python<'_>) -> PyResult<Object> {
        let ids = self.0.read(py, |it| Ok(Vec::from_iter(it.blocks())))?;
        values::iterator(py, self.0.blocks(py, &ids))
    }

    /// The block `bb.number`, which a `BlockRef` operand names. Raises `KeyError` if there is none.
    fn block(&self, py: Python<'_>, number: u32) -> PyResult<Block> {
        self.0.read(py, |function| {
            // llc mostly numbers blocks in order, and then nothing need be searched.
            let in_order = function.block_with_index(number);
            let in_order = in_order.filter(|&it| function[it].header.number == number);
            let id = in_order.or_else(|| function.block_numbered(number));
            id.map(|id| self.0.block(py, id)).ok_or_else(|| PyKeyError::new_err(number))
        })
    }

    /// Its first block, if it has a body.
    #[getter]
    fn entry(&self, py: Python<'_>) -> PyResult<Option<Block>> {
        self.0.read(py, |it| Ok(it.blocks().next().map(|id| self.0.block(py, id))))
    }

    /// Its instructions in layout order, with the members of bundles.
    ///
    /// The loop may edit the function. It skips what has been removed or inserted since this call.
    fn instructions(&self, py: Python<'_>) -> PyResult<Instructions> {
        self.0.read(py, |it| Ok(Instructions::new(py, &self.0, it.instructions().collect())))
    }

    /// Adds an empty block with an unused number: behind the block `after`, or else last.
    #[pyo3(signature = (*, after = None))]
    fn add_block(&self, py: Python<'_>, after: Option<&Block>) -> PyResult<Block> {
        let after = after.map(|block| block.in_(py, &self.0)).transpose()?;
        self.0.edit(py, |function| {
            let block = function.add_block();
            after.inspect(|_| function.move_block(block, after));
            Ok(self.0.block(py, block))
        })
    }

    /// Declares a new virtual register of that class or bank, and returns its name, such as `%12`.
    fn add_register(&self, py: Python<'_>, register_class: &str) -> PyResult<String> {
        self.0.edit(py, |it| Ok(it.add_register(register_class).to_string()))
    }

    /// Adds an object to `stack:`, and returns an operand that names it.
    #[pyo3(signature = (size, alignment, *, spill_slot = false))]
    fn add_stack_object(
        &self,
        py: Python<'_>,
        size: u64,
        alignment: u64,
        spill_slot: bool,
    ) -> PyResult<Object> {
        let kind = if spill_slot { StackObjectKind::SpillSlot } else { StackObjectKind::Default };
        let object = self.0.edit(py, |it| Ok(it.add_stack_object(kind, size, alignment)))?;
        operand::wrap(py, &object.into())
    }

    /// The name of each of its virtual registers.
    #[getter]
    fn virtual_registers(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.0.ask(py, |facts| Ok(facts.declarations().iter().map(|it| it.0.to_string()).collect()))
    }

    /// The class or bank of a virtual register, wherever that is written. `_` stands for neither.
    fn register_class(
        &self,
        py: Python<'_>,
        register: RegisterName,
    ) -> PyResult<Option<&'static str>> {
        Ok(self.declaration(py, register.0)?.class.map(Name::as_str))
    }

    /// The type of a generic virtual register, such as `s32`.
    fn register_type(&self, py: Python<'_>, register: RegisterName) -> PyResult<Option<String>> {
        Ok(self.declaration(py, register.0)?.ty.map(|it| it.to_string()))
    }

    /// The function as it is now, in a module of its own. Take one to `diff` or `validate` an edit.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let (file, id, raised) = self.0.share(py)?;
        let module = guarded(|| Bound::new(py, Module::new(file.only(id), raised)))?;
        Ok(Self(Owner::of(&module, 0)))
    }

    /// The blocks that the entry leads to, each ahead of its successors but for back edges.
    fn reverse_postorder(&self, py: Python<'_>) -> PyResult<Vec<Block>> {
        self.0.ask(py, |facts| Ok(self.0.blocks(py, facts.graph()?.reverse_postorder())))
    }

    /// Its natural loops, the outer ones first.
    fn loops(&self, py: Python<'_>) -> PyResult<Vec<Object>> {
        self.loop_list(py, Facts::loops)
    }

    /// Its cycles, irreducible ones too.
    fn cycles(&self, py: Python<'_>) -> PyResult<Vec<Object>> {
        self.loop_list(py, Facts::cycles)
    }

    /// The instructions that write any of a register, in layout order.
    fn defs(&self, py: Python<'_>, register: RegisterName) -> PyResult<Vec<Instruction>> {
        self.sites(py, register.0, |it, register| it.def_use().defs(it.view(), register))
    }

    /// The instructions that read any of a register. Debug instructions and `undef` uses read nothing.
    fn uses(&self, py: Python<'_>, register: RegisterName) -> PyResult<Vec<Instruction>> {
        self.sites(py, register.0, |it, register| it.def_use().uses(it.view(), register))
    }

    /// The peak of each pressure set, by LLVM's name for the set.
    fn pressure<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (peaks, (file, ..)) = (PyDict::new(py), self.0.share(py)?);
        let find = |analyses: &Analyses<'_>| {
            let (view, pressure) = (analyses.view(), analyses.pressure().map_err(errors::unknown)?);
            let (machine, points) = (view.machine(), view.points());
            let limit = file.pressure_limits(analyses);
            for (set, peak) in pressure.main_sets().filter_map(|it| Some((it, pressure.peak(it)?)))
            {
                let live = pressure.values(view, analyses.liveness(), set, peak.point).into_iter();
                let fields = (
                    peak.registers,
                    limit(set),
                    self.0.block(py, points.block(peak.point)),
                    points.instruction(peak.point).map(|id| self.0.instruction(py, id)),
                    BTreeMap::from_iter(live.map(|(it, count)| (view.name(it).to_string(), count))),
                );
                peaks.set_item(
                    machine.pressure_set_name(set),
                    values::result(py, "Peak", fields)?,
                )?;
            }
            Ok(())
        };
        self.0.ask(py, |facts| facts.analyse(find)).and(Ok(peaks))
    }

    /// How many waves of it one SIMD holds, on AMDGPU. Before allocation, that is an estimate.
    fn occupancy(&self, py: Python<'_>) -> PyResult<Option<Object>> {
        let (file, id, _) = self.0.share(py)?;
        let unknown = |why: tools::Error| errors::AnalysisError::new_err(why.to_string());
        let describe = |it: Occupancy| {
            let uses = BTreeMap::from_iter(it.uses.iter().map(|it| (it.resource, it.count)));
            let limited_by = values::tuple(py, it.limited_by.iter().copied())?;
            let fields = (it.waves, it.max_waves, it.is_estimate, limited_by, uses, it.to_string());
            values::result(py, "Occupancy", fields)
        };
        detached(py, || file.occupancy(id))?.map_err(unknown)?.map(describe).transpose()
    }

    /// The instructions that store to a spill slot.
    fn spills(&self, py: Python<'_>) -> PyResult<Vec<Instruction>> {
        self.0.read(py, |it| Ok(self.0.instructions(py, Spills::new(it).spills)))
    }

    /// The instructions that load from a spill slot.
    fn reloads(&self, py: Python<'_>) -> PyResult<Vec<Instruction>> {
        self.0.read(py, |it| Ok(self.0.instructions(py, Spills::new(it).reloads)))
    }

    /// Gives the instructions of each block that `order` touches the order that they have there.
    ///
    /// `order` must have each key of such a block's `dependences()` once, and keep those dependences.
    /// Bundles and debug instructions move along. Pass all blocks in one call, which is quicker.
    fn reorder(&self, py: Python<'_>, order: &Bound<'_, PyAny>) -> PyResult<()> {
        let order = self.own_instructions(order)?;
        self.0.edit_safely(py, |function, machine| edit::reorder(function, machine, &order))
    }

    /// Removes instructions, unless a read would then have no value. Keeps classes and live-ins right.
    fn remove_instructions(&self, py: Python<'_>, instructions: &Bound<'_, PyAny>) -> PyResult<()> {
        let ids = self.own_instructions(instructions)?;
        self.0
            .edit_safely(py, |function, machine| edit::remove_instructions(function, machine, &ids))
    }

    /// Makes every mention of the virtual register `old` name `new`, with a class that suits both.
    fn replace_register(
        &self,
        py: Python<'_>,
        old: RegisterName,
        new: RegisterName,
    ) -> PyResult<()> {
        self.0.edit_safely(py, |it, machine| edit::replace_register(it, machine, old.0, new.0))
    }

    /// Moves `first` and all behind it to a new block, and returns that.
    fn split_block(&self, py: Python<'_>, first: &Instruction) -> PyResult<Block> {
        let first = first.in_(py, &self.0)?;
        let new = self.0.edit_safely(py, |it, machine| edit::split_block(it, machine, first))?;
        Ok(self.0.block(py, new))
    }

    /// Puts a new block on an edge, and returns it.
    fn split_edge(&self, py: Python<'_>, source: &Block, target: &Block) -> PyResult<Block> {
        let (from, to) = (source.in_(py, &self.0)?, target.in_(py, &self.0)?);
        let new = self.0.edit_safely(py, |it, machine| edit::split_edge(it, machine, from, to))?;
        Ok(self.0.block(py, new))
    }

    /// Makes the edge from `source` to `old` lead to `new`.
    fn retarget_edge(
        &self,
        py: Python<'_>,
        source: &Block,
        old: &Block,
        new: &Block,
    ) -> PyResult<()> {
        let [from, old, new] = [source, old, new].map(|block| block.in_(py, &self.0));
        let (from, old, new) = (from?, old?, new?);
        self.0.edit_safely(py, |it, machine| edit::retarget_edge(it, machine, from, old, new))
    }

    /// Removes a block that nothing leads to, or that only passes control on.
    fn remove_block(&self, py: Python<'_>, block: &Block) -> PyResult<()> {
        let block = block.in_(py, &self.0)?;
        self.0.edit_safely(py, |function, machine| edit::remove_block(function, machine, block))
    }

    /// Rewrites the `liveins:` lines from the code.
    fn recompute_live_ins(&self, py: Python<'_>) -> PyResult<()> {
        self.0.edit_safely(py, |function, machine| Ok(edit::recompute_live_ins(function, machine)?))
    }

    /// Rewrites the `killed` and `dead` flags from the code.
    fn recompute_kill_flags(&self, py: Python<'_>) -> PyResult<()> {
        self.0.edit_safely(py, |it, machine| Ok(edit::recompute_kill_flags(it, machine)?))
    }

    fn __iter__(&self, py: Python<'_>) -> PyResult<Object> {
        self.blocks(py)
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.0.read(py, |it| Ok(it.to_string()))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        values::repr::<Self>(py, self.name(py).map(str::to_owned))
    }
}
