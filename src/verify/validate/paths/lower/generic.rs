//! The opcodes that all targets share and that only move bytes, and those that do nothing.

use super::{Lowered, Lowering};
use crate::analysis::{Effect, Reg};
use crate::model::{Name, OperandKind, RegisterFlag};
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::Side;
use crate::verify::validate::paths::program::{Input, Source};

/// Whether `opcode` gives its result no bytes of its own.
pub(super) fn only_copies(opcode: &str) -> bool {
    matches!(
        opcode,
        "COPY"
            | "PHI"
            | "IMPLICIT_DEF"
            | "KILL"
            | "INSERT_SUBREG"
            | "EXTRACT_SUBREG"
            | "REG_SEQUENCE"
            | "BUNDLE"
    )
}

impl Lowering<'_, '_> {
    /// Lowers the instruction at hand if it is one of these, and returns whether it is.
    pub(super) fn generic(&mut self) -> Lowered<bool> {
        let instruction = self.instruction();
        match &*instruction.opcode {
            "COPY" | "COPY_TO_REGCLASS" | "ARITH_FENCE" => self.plain_copy(None)?,
            "EXTRACT_SUBREG" => self.plain_copy(Some(self.index(2)?))?,
            "INSERT_SUBREG" => {
                let (whole, part) = (self.read(1, None)?, self.read(2, None)?);
                let part = self.set_aside(part);
                self.assemble(whole, &[(part, self.index(3)?)], "COPY")?;
            }
            "SUBREG_TO_REG" => self.zero_extension()?,
            "REG_SEQUENCE" => {
                let mut parts = Vec::new();
                for operand in (1..instruction.explicit_operands().count()).step_by(2) {
                    parts.push((self.read(operand, None)?, self.index(operand + 1)?));
                }
                self.assemble(Input::undefined(0), &parts, "")?;
            }
            "IMPLICIT_DEF" | "INIT_UNDEF" | "G_IMPLICIT_DEF" => {
                self.assemble(Input::undefined(0), &[], "")?
            }
            "KILL" => return self.kill().map(|()| true),
            "BUNDLE" => return self.check_bundle().map(|()| true),
            // Its edges do the work.
            "PHI" | "G_PHI" => return Ok(true),
            "EH_LABEL" | "GC_LABEL" | "ANNOTATION_LABEL" | "MEMBARRIER" => return Ok(false),
            "CFI_INSTRUCTION" | "LIFETIME_START" | "LIFETIME_END" | "PSEUDO_PROBE" | "FAKE_USE" => {
                return Ok(true);
            }
            _ => {
                let is_meta = self.view.opcode(self.id).is(OpcodeFlag::Meta);
                return Ok(instruction.is_debug() || is_meta && instruction.operands.is_empty());
            }
        }
        for (operand, named) in instruction.operands.iter().enumerate() {
            if named.as_register().is_some_and(|it| it.is_def() && it.is_implicit()) {
                self.discard_rest(operand, "COPY")?;
            }
        }
        Ok(true)
    }

    /// The sub-register index that an operand names.
    fn index(&self, operand: usize) -> Lowered<Name> {
        let machine = self.view.machine();
        let index = self.instruction().operands.get(operand).and_then(|it| match it.kind {
            OperandKind::SubRegisterIndex(name) => Some(name),
            OperandKind::Immediate(number) => Some(
                machine
                    .sub_register_index_name(
                        machine.sub_register_index_numbered(number.try_into().ok()?)?,
                    )
                    .into(),
            ),
            _ => None,
        });
        index.ok_or("lacks a sub-register index")
    }

    fn plain_copy(&mut self, inner: Option<Name>) -> Lowered {
        let (value, above) = (self.read(1, inner)?, self.above(1)?);
        if let Some(place) = self.destination(0, None)? {
            self.copy(value, &place.part);
            self.finish_write(0, &place, "COPY", above);
        }
        Ok(())
    }

    /// The bytes above a part of a virtual register, if a write of that part would zero them.
    fn above(&mut self, operand: usize) -> Lowered<Option<Input>> {
        let named = self
            .register(operand)
            .filter(|it| it.sub_register.is_some() && !it.flags.contains(RegisterFlag::Undef));
        let Some(place) = named.map(|it| self.locate(it, None)).transpose()?.flatten() else {
            return Ok(None);
        };
        let above = self.cleared(&place, "COPY").only_run().filter(|it| it.len > 0);
        Ok(above.map(|it| self.set_aside(it.into())))
    }

    /// Writes `whole` to the first operand, and then each part as `opcode` would.
    fn assemble(&mut self, whole: Input, parts: &[(Input, Name)], opcode: &str) -> Lowered {
        let Some(place) = self.destination(0, None)? else { return Ok(()) };
        self.copy(whole, &place.part);
        self.finish_write(0, &place, "COPY", None);
        for &(value, index) in parts {
            let Some(part) = self.destination(0, Some(index))? else { continue };
            self.copy(value, &part.part);
            if opcode == "COPY" && self.program.side == Side::Before {
                let cleared = self.cleared(&part, opcode);
                self.forget(&cleared);
            }
        }
        Ok(())
    }

    /// The opcode claims that the other bytes are zero. LLVM also uses it where they do not matter,
    /// so the first version is believed only if a real instruction has written the part.
    fn zero_extension(&mut self) -> Lowered {
        // Until LLVM 23, an unused immediate stands before the register.
        let source = if self.register(1).is_some() { 1 } else { 2 };
        let (value, above, index) =
            (self.read(source, None)?, self.above(source)?, self.index(source + 1)?);
        let value = self.set_aside(value);
        self.assemble(Input::undefined(0), &[(value, index)], "")?;
        let Some(part) = self.destination(0, Some(index))? else { return Ok(()) };
        let register = self.register(source).and_then(|it| self.view.register(it.register));
        let is_computed = matches!(register, Some(Reg::Virtual(it)) if self.computed.contains(&it));
        let cleared = self.cleared(&part, "COPY");
        let zeros = Input { source: Source::Number(0), len: cleared.len(), operand: None };
        if self.program.side == Side::After || is_computed && above.is_none() {
            self.copy(above.unwrap_or(zeros), &cleared);
        }
        Ok(())
    }

    /// What it writes and does not read holds nothing.
    fn kill(&mut self) -> Lowered {
        if self.program.side == Side::After {
            return Ok(());
        }
        let mut rows = [Vec::new(), Vec::new()];
        for &named in self
            .instruction()
            .registers()
            .filter(|it| it.is_def() || !it.flags.contains(RegisterFlag::Undef))
        {
            rows[usize::from(named.is_def())].extend(self.locate(named, None)?.map(|it| it.part));
        }
        for written in &rows[1] {
            self.forget(&rows[0].iter().fold(written.clone(), |row, read| row.without(read)));
        }
        Ok(())
    }

    /// Members run one after another here, which is wrong if one reads what was there before the bundle.
    fn check_bundle(&mut self) -> Lowered {
        let function = self.function;
        let members = std::iter::successors(function.next_instruction(self.id), |&it| {
            function.next_instruction(it)
        });
        let mut written = Vec::new();
        for accesses in
            members.take_while(|&it| function.is_bundled(it)).map(|it| self.view.accesses(it))
        {
            let mut reads = accesses.iter().filter(|it| it.effect == Effect::Read);
            if reads.any(|read| {
                written.iter().any(|&(register, lanes)| {
                    register == read.register && read.lanes.overlaps(lanes)
                })
            }) {
                return Err("has members that run at the same time");
            }
            written.extend(
                accesses.iter().filter(|it| it.effect.writes()).map(|it| (it.register, it.lanes)),
            );
        }
        Ok(())
    }
}
