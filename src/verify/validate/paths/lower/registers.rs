//! Reading and writing register operands.
//!
//! A write can change more than it names. Some zero the rest of their register, and `undef` on a
//! partial def discards it. A COPY zeroes it only if it becomes an instruction, so the first version
//! may not rely on that while the second gets the benefit of the doubt.

use super::{Lowered, Lowering};
use crate::analysis::Reg;
use crate::model::{Name, RegisterFlag, RegisterOperand};
use crate::target::machine::{Holds, PhysReg, SubRegIndex};
use crate::verify::validate::Side;
use crate::verify::validate::paths::program::{Action, Input, Row};

const NO_PART: &str = "names a sub-register whose place is not known";

/// The cells that an operand names, and those of its whole register.
pub(super) struct Located {
    pub register: Reg,
    pub part: Row,
    pub whole: Row,
    pub index: Option<Name>,
}

impl Lowering<'_, '_> {
    pub(super) fn register(&self, operand: usize) -> Option<RegisterOperand> {
        self.instruction().operands.get(operand)?.as_register().copied()
    }

    /// Where `named` lies, unless it is `$noreg`. `inner` selects a part of it.
    pub(super) fn locate(
        &self,
        named: RegisterOperand,
        inner: Option<Name>,
    ) -> Lowered<Option<Located>> {
        let (machine, Some(register)) = (self.view.machine(), self.view.register(named.register))
        else {
            return Ok(None);
        };
        let resolve = |name: Option<Name>| {
            name.map(|it| machine.sub_register_index(it).ok_or(NO_PART)).transpose()
        };
        let index = match (resolve(named.sub_register)?, resolve(inner)?) {
            (Some(outer), Some(inner)) => Some(machine.compose(outer, inner).ok_or(NO_PART)?),
            (outer, inner) => outer.or(inner),
        };
        let name = index.map(|it| machine.sub_register_index_name(it).into());
        Ok(Some(match register {
            Reg::Physical(whole) => {
                let part = index
                    .map_or(Some(whole), |it| machine.sub_register(whole, it))
                    .ok_or(NO_PART)?;
                let row = self.storage.row(part).ok_or(NO_PART)?;
                Located {
                    register: Reg::Physical(part),
                    whole: row.clone(),
                    part: row,
                    index: None,
                }
            }
            Reg::Virtual(it) => {
                let cells = self.virtuals[it.index()];
                let runs = |index| self.storage.layouts.part(self.view.class(it)?, index);
                let part = match index {
                    Some(index) => runs(index)
                        .ok_or(NO_PART)?
                        .iter()
                        .map(|run| cells.slice(run.clone()))
                        .collect(),
                    None => cells.into(),
                };
                Located { register, part, whole: cells.into(), index: name }
            }
        }))
    }

    /// How many of the bytes of `row`, which is what `operand` names, the opcode means.
    pub(super) fn width(&self, operand: usize, row: &Row) -> u32 {
        let is_explicit = self.register(operand).is_some_and(|it| !it.is_implicit());
        let narrow = self.widths.get(operand).copied().flatten().filter(|_| is_explicit);
        narrow.map_or(row.len(), |it| it.min(row.len()))
    }

    /// The value of a register operand, or of its part `inner`.
    pub(super) fn read(&mut self, operand: usize, inner: Option<Name>) -> Lowered<Input> {
        let named = self.register(operand).ok_or("lacks a register operand")?;
        let Some(Located { part, .. }) = self.locate(named, inner)? else {
            return self.absent(operand);
        };
        let width = self.width(operand, &part);
        let is_undefined = named.flags.contains(RegisterFlag::Undef);
        let input =
            if is_undefined { Input::undefined(width) } else { self.gather(&part.slice(0..width)) };
        Ok(input.of_operand(operand))
    }

    /// `$noreg` is zero, unless it is tied to a def and stands for what that held.
    fn absent(&self, operand: usize) -> Lowered<Input> {
        let tie = self.view.ties(self.id).into_iter().find(|&(used, _)| used == operand);
        let def = tie.map(|(_, def)| self.destination(def, None)).transpose()?.flatten();
        Ok(def.map_or(Input::number(0), |it| Input::undefined(self.width(operand, &it.part))))
    }

    pub(super) fn gather(&mut self, row: &Row) -> Input {
        if let Some(run) = row.only_run() {
            return run.into();
        }
        let (cells, mut offset) = (self.scratch(row.len()), 0);
        for run in row.runs() {
            self.push(Action::Copy(run.into(), cells.start + offset));
            offset += run.len;
        }
        cells.into()
    }

    /// Where a def lies, unless writing it changes nothing.
    pub(super) fn destination(
        &self,
        operand: usize,
        inner: Option<Name>,
    ) -> Lowered<Option<Located>> {
        let named = self.register(operand).ok_or("lacks a register operand")?;
        let is_constant = |it| self.view.machine().is_constant(it) == Holds::Always;
        Ok(self.locate(named, inner)?.filter(|it| !it.register.physical().is_some_and(is_constant)))
    }

    /// Does to the rest of a register what a write of `place` by `opcode` does. `above` is what a
    /// COPY that becomes no instruction leaves there.
    pub(super) fn finish_write(
        &mut self,
        operand: usize,
        place: &Located,
        opcode: &str,
        above: Option<Input>,
    ) {
        let cleared = self.cleared(place, opcode);
        if self.register(operand).is_some_and(|it| it.flags.contains(RegisterFlag::Undef)) {
            let defs = self.instruction().registers().filter(|it| it.is_def() && !it.is_implicit());
            let written = defs.filter_map(|&it| self.locate(it, None).ok()?);
            let rest =
                written.fold(place.whole.without(&cleared), |rest, it| rest.without(&it.part));
            self.forget(&rest.without(&place.part));
        }
        self.forget_destroyed(place);
        match (opcode, self.program.side) {
            ("COPY", Side::Before) => self.forget(&cleared),
            _ => self.copy(above.unwrap_or(Input::zeros(cleared.len())), &cleared),
        }
    }

    /// The cells that `opcode` zeroes when it writes `place`.
    pub(super) fn cleared(&mut self, place: &Located, opcode: &str) -> Row {
        self.rest(place, self.storage.target.clearing_writes(opcode))
    }

    pub(super) fn forget_destroyed(&mut self, place: &Located) {
        let destroyed = self.rest(place, self.storage.target.destroying_writes());
        self.forget(&destroyed);
    }

    /// The cells above `place` that `rules` name. Rules chain: a write of AArch64's `$d0` clears the rest
    /// of `$q0`, and with that the rest of `$z0`.
    fn rest(&mut self, place: &Located, rules: &[(&str, u32)]) -> Row {
        if rules.is_empty() {
            return Row::default();
        }
        let (storage, machine, start) = (self.storage, self.view.machine(), place.part.len());
        let indexed =
            rules.iter().filter_map(|&(name, end)| Some((machine.sub_register_index(name)?, end)));
        match place.register {
            Reg::Virtual(_)
                if !place.index.is_some_and(|own| rules.iter().any(|it| own == it.0)) =>
            {
                self.rest_of_element(place, indexed).unwrap_or_default()
            }
            Reg::Virtual(register) => {
                let class = self.view.class(register);
                let is_wider = |index| {
                    let part = class.and_then(|class| storage.layouts.part(class, index));
                    part.is_some_and(|runs| runs.iter().any(|it| it.end >= start))
                };
                let end = indexed.filter(|it| is_wider(it.0)).map(|it| it.1).max();
                place.whole.slice(start..end.unwrap_or(start))
            }
            Reg::Physical(part) => {
                let within = |&whole: &PhysReg| {
                    let parts = indexed.clone().filter_map(|(index, end)| {
                        Some((machine.sub_register(whole, index)?, end))
                    });
                    parts.clone().find(|it| it.0 == part)?;
                    let holding = parts.filter(|it| it.0 == part || machine.is_part_of(part, it.0));
                    Some(storage.row(whole)?.slice(start..holding.map(|it| it.1).max()?))
                };
                let wider = self.wider.entry(part).or_insert_with(|| storage.wider(part));
                wider.iter().filter_map(within).max_by_key(Row::len).unwrap_or_default()
            }
        }
    }

    /// The same for a virtual tuple, where `dsub1` is the `dsub` of the element `qsub1`.
    fn rest_of_element(
        &self,
        place: &Located,
        rules: impl Iterator<Item = (SubRegIndex, u32)> + Clone,
    ) -> Option<Row> {
        let (machine, Reg::Virtual(register)) = (self.view.machine(), place.register) else {
            return None;
        };
        let (own, class) = (machine.sub_register_index(place.index?)?, self.view.class(register)?);
        let rest = |(element, _): (SubRegIndex, PhysReg)| {
            let (_, end) = rules.clone().find(|it| machine.compose(element, it.0) == Some(own))?;
            let runs = self.storage.layouts.part(class, element)?;
            let row =
                runs.iter().flat_map(|it| Vec::from_iter(place.whole.slice(it.clone()).runs()));
            Some(Row::from_iter(row).slice(place.part.len()..end))
        };
        machine.sub_registers(machine.members(class).next()?).filter_map(rest).max_by_key(Row::len)
    }

    /// An `implicit-def` of a wider register only tells liveness that the rest of it holds nothing,
    /// unless the instruction also reads it. The second version keeps those bytes, as a machine does.
    pub(super) fn discard_rest(&mut self, operand: usize, opcode: &str) -> Lowered {
        let Some(Located { mut part, register, .. }) = self.destination(operand, None)? else {
            return Ok(());
        };
        // An explicit def of a virtual register says by its `undef` what becomes of the rest.
        let is_settled = register.physical().is_none()
            && self.register(operand).is_some_and(|named| self.widens_an_operand(&named));
        if is_settled || self.program.side == Side::After {
            return Ok(());
        }
        for (other, &named) in self
            .instruction()
            .operands
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.as_register()?)))
        {
            let counts = if named.is_def() {
                !named.is_implicit()
            } else {
                !named.flags.contains(RegisterFlag::Undef)
            };
            if counts
                && other != operand
                && let Some(place) = self.locate(named, None)?
            {
                let cleared =
                    if named.is_def() { self.cleared(&place, opcode) } else { Row::default() };
                part = part.without(&place.part).without(&cleared);
            }
        }
        self.forget(&part);
        Ok(())
    }
}
