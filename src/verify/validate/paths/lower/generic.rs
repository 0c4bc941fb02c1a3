//! The opcodes that all targets share and that only move bytes, and those that do nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowered, Lowering};
use crate::analysis::{Effect, Reg, VirtReg};
use crate::model::{InstId, Name, OperandKind, RegisterFlag};
use crate::target::machine::Holds;
use crate::target::tables::OpcodeFlag;
use crate::verify::validate::Side;
use crate::verify::validate::paths::program::{Input, Row};

/// Whether `opcode` gives its result no bytes of its own.
pub(in crate::verify::validate::paths) fn only_copies(opcode: &str) -> bool {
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
            "COPY" if self.storage.pass.only_reorders() && self.is_masked() => return Ok(false),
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

    /// Whether a COPY depends on a reserved register, as AMDGPU's do on `$exec`.
    fn is_masked(&self) -> bool {
        let implicit = self.instruction().registers().filter(|it| it.is_implicit() && !it.is_def());
        let mut physical = implicit.filter_map(|it| self.view.register(it.register)?.physical());
        physical.any(|it| self.view.machine().is_reserved(it) == Holds::Always)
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
        let source = self.register(1).map(|it| self.locate(it, inner)).transpose()?.flatten();
        if let Some(place) = self.destination(0, None)? {
            // A copy to itself becomes no instruction, so it clears nothing.
            let is_identity = place.register.physical().is_some()
                && source.is_some_and(|it| it.register == place.register);
            if is_identity && self.program.side == Side::After {
                return Ok(());
            }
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
                self.forget_destroyed(&part);
            }
        }
        Ok(())
    }

    /// `SUBREG_TO_REG` asserts that the other bytes are zero, and does not make them so. They are zero
    /// only if the instruction that computed the part has cleared them.
    fn zero_extension(&mut self) -> Lowered {
        // Until LLVM 23, an unused immediate stands before the register.
        let source = if self.register(1).is_some() { 1 } else { 2 };
        let (value, above, index) =
            (self.read(source, None)?, self.above(source)?, self.index(source + 1)?);
        let register = self.register(source).and_then(|it| self.view.register(it.register));
        // On physical registers it becomes a copy, or nothing if the part is in its place already.
        let is_physical = matches!(register, Some(Reg::Physical(_)));
        if is_physical && self.destination(0, Some(index))?.map(|it| it.register) == register {
            return Ok(());
        }
        let value = self.set_aside(value);
        self.assemble(Input::undefined(0), &[(value, index)], "")?;
        let Some(part) = self.destination(0, Some(index))? else { return Ok(()) };
        if let Some(above) = above {
            let cleared = self.cleared(&part, "COPY");
            self.copy(
                if self.program.side == Side::After { above } else { Input::undefined(0) },
                &cleared,
            );
            return Ok(());
        }
        let writers = match self.program.side {
            Side::After if is_physical => vec!["COPY".into()],
            _ => register.and_then(|it| self.writers(it)).unwrap_or_default(),
        };
        let rows = writers.iter().map(|opcode| self.cleared(&part, opcode));
        let cleared = rows.min_by_key(Row::len).unwrap_or_default();
        self.copy(Input::zeros(cleared.len()), &cleared);
        Ok(())
    }

    /// The opcodes of the real instructions that compute `register`, if it has no other source. Only the
    /// second version may rely on a value that has passed through a COPY or a PHI.
    fn writers(&self, register: Reg) -> Option<Vec<Name>> {
        let (mut opcodes, mut open, mut seen) = (Vec::new(), vec![register], FxHashSet::default());
        while let Some(register) = open.pop() {
            let defs = match register {
                Reg::Virtual(it) if !seen.insert(it) => continue,
                Reg::Virtual(it) => self.defs().get(&it)?.iter().map(|&id| &self.function[id]),
                Reg::Physical(it) if self.view.machine().is_constant(it) == Holds::Always => {
                    opcodes.push("COPY".into());
                    continue;
                }
                Reg::Physical(_) => return None,
            };
            if let Some(real) = defs.clone().rfind(|it| !only_copies(&it.opcode)) {
                opcodes.push(real.opcode);
                continue;
            }
            for copy in defs {
                let is_whole = copy.registers().all(|it| it.sub_register.is_none());
                if self.program.side == Side::Before
                    || !is_whole
                    || !matches!(&*copy.opcode, "COPY" | "PHI")
                {
                    return None;
                }
                open.extend(copy.uses().filter_map(|it| self.view.register(it)));
            }
        }
        Some(opcodes)
    }

    fn defs(&self) -> &FxHashMap<VirtReg, Vec<InstId>> {
        self.defs.get_or_init(|| {
            let mut defs = FxHashMap::<_, Vec<_>>::default();
            for id in self.function.instructions() {
                for access in self.view.accesses(id).iter().filter(|it| it.effect.writes()) {
                    if let Reg::Virtual(register) = access.register {
                        defs.entry(register).or_default().push(id);
                    }
                }
            }
            defs
        })
    }

    /// The bytes that a `KILL` writes and does not read hold nothing.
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
