//! An instruction taken apart: the pieces of its name, and its sources.

use std::ops::Deref;

use smallvec::SmallVec;

use super::address;
use crate::execute::{Inst, Value};

/// An explicit use. The five operands of a memory reference make one.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Operand(usize),
    Memory { first: usize, address: Value<'a> },
}

impl Source<'_> {
    pub(super) fn is_memory(self) -> bool {
        matches!(self, Self::Memory { .. })
    }
}

pub(super) struct Op<'a> {
    inst: Inst<'a>,
    /// The name up to its form: `ADD32` of `LOCK_ADD32mi8`. It is empty if the form changes the
    /// meaning, as those with masks, broadcasts or APX's new destinations do.
    pub head: &'static str,
    /// The rest, less any suffix: `mi8`.
    pub form: &'static str,
    /// How many explicit defs it has.
    pub defs: usize,
    pub sources: SmallVec<[Source<'a>; 4]>,
}

impl<'a> Deref for Op<'a> {
    type Target = Inst<'a>;

    fn deref(&self) -> &Inst<'a> {
        &self.inst
    }
}

impl<'a> Op<'a> {
    pub(super) fn decode(inst: Inst<'a>) -> Option<Self> {
        let defs = inst
            .instruction()
            .registers()
            .take_while(|it| it.is_def() && !it.is_implicit())
            .count();
        let (mut sources, mut next) = (SmallVec::new(), defs);
        while next < inst.operand_count() {
            if address::starts_at(inst, next) {
                sources.push(Source::Memory { first: next, address: address::linear(inst, next)? });
                next += address::OPERANDS;
            } else {
                sources.push(Source::Operand(next));
                next += 1;
            }
        }
        let (head, form) = split_name(inst.name()).unwrap_or_default();
        Some(Self { inst, head, form, defs, sources })
    }

    /// The mnemonic and the width of an integer opcode: `ADD` and 32.
    pub(super) fn sized(&self) -> Option<(&'static str, u32)> {
        let (mnemonic, digits) =
            self.head.split_at(self.head.find(|it: char| it.is_ascii_digit())?);
        Some((mnemonic, digits.parse().ok().filter(|it| [8, 16, 32, 64].contains(it))?))
    }

    /// The source operands, if there are exactly `N`.
    pub(super) fn sources<const N: usize>(&self) -> Option<[Source<'a>; N]> {
        self.sources[..].try_into().ok()
    }

    /// The low `bits` of each source, if there are exactly `N`.
    pub(super) fn values<const N: usize>(&self, bits: u32) -> Option<[Value<'a>; N]> {
        Some(self.sources()?.map(|it| self.value(it, bits)))
    }

    /// The same for an operation that gives one result for any two equal sources. A register that is
    /// both of them then needs no value, as in `XOR32rr undef $eax, undef $eax`.
    pub(super) fn cancelling_values(&self, bits: u32) -> Option<[Value<'a>; 2]> {
        let name = |operand| self.register(operand).map(|it| (it.register, it.sub_register));
        match self.sources()? {
            [Source::Operand(a), Source::Operand(b)] if name(a).is_some() && name(a) == name(b) => {
                Some([self.constant(0, bits); 2])
            }
            _ => self.values(bits),
        }
    }

    /// The low `bits` of a source. Only so many are read from memory.
    pub(super) fn value(&self, source: Source<'a>, bits: u32) -> Value<'a> {
        match source {
            // The thread's control block starts with its own address.
            Source::Memory { first, address }
                if bits == self.pointer_bits() && self.is_thread_base(first) =>
            {
                address
            }
            Source::Memory { address, .. } => self.load(address, bits),
            Source::Operand(index) => match self.immediate(index) {
                Some(number) if self.form.ends_with("i8") => self.constant(number as i8, bits),
                Some(number) if self.form.ends_with("i32") => self.constant(number as i32, bits),
                _ => self.input(index, bits),
            },
        }
    }

    fn is_thread_base(&self, first: usize) -> bool {
        let offset = || address::effective(self.inst, first, 32)?.as_constant();
        self.physical(first + 4).is_some() && offset() == Some(0)
    }

    /// The number that a source is, if it is an immediate.
    pub(super) fn number(&self, source: Source<'a>) -> Option<i64> {
        if let Source::Operand(index) = source { self.immediate(index) } else { None }
    }

    /// The address of its memory reference, if it has one.
    pub(super) fn memory(&self) -> Option<Value<'a>> {
        self.sources.iter().find_map(|&it| {
            if let Source::Memory { address, .. } = it { Some(address) } else { None }
        })
    }

    /// Writes the result to its first def or, if it has none, to its memory reference.
    pub(super) fn give(&self, result: Value<'a>) -> Option<()> {
        match self.defs {
            0 => self.store(self.memory()?, result),
            _ => self.write(0, result),
        }
        Some(())
    }
}

fn split_name(name: &'static str) -> Option<(&'static str, &'static str)> {
    const SAME_MEANING: [&str; 8] =
        ["_REV", "_DB", "_NOREX", "_alt", "_Int", "_TC", "_NOREX2", "Locked"];
    let name = name.strip_prefix("LOCK_").unwrap_or(name);
    let name =
        SAME_MEANING.iter().fold(name, |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
    // The `to` of `MOV64toPQIrr` is a part of its head.
    let start = name.find("to").map_or(0, |at| at + 2);
    let (head, form) =
        name.split_at(name[start..].find(char::is_lowercase).map_or(name.len(), |at| start + at));
    let letters = form.strip_suffix("CL").unwrap_or(form);
    letters.chars().all(|it| it.is_ascii_digit() || "rmi".contains(it)).then_some((head, form))
}
