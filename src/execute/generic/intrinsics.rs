//! The intrinsics that have no generic opcode, or had none in an older release.

use super::lower_as;
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let (at, name) = (0..inst.operand_count()).find_map(|it| Some((it, inst.intrinsic(it)?)))?;
    let argument = |index: usize| inst.read(at + 1 + index);
    match name.strip_prefix("llvm.")?.trim_start_matches("experimental.") {
        "sideeffect" | "donothing" | "noalias.scope.decl" | "va_end" | "var.annotation" => {}
        "assume" => inst.assume(argument(0).bit(0)),
        "thread.pointer" => inst.write(0, inst.thread_pointer()),
        "arithmetic.fence"
        | "threadlocal.address"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "expect"
        | "expect.with.probability"
        | "ssa.copy" => inst.write(0, argument(0)),
        "vector.reverse" => inst.write(0, argument(0).reverse_lanes(inst.lanes(0)?.0)),
        "get.active.lane.mask" => {
            let [base, end] = [0, 1].map(argument).map(|it| it.zext(it.bits() + 1));
            inst.write(0, inst.join((0..inst.lanes(0)?.1).map(|lane| (base + lane).ult(end))));
        }
        name @ ("masked.load" | "masked.gather") => {
            // Older releases have the alignment ahead of the mask.
            let (bits, _) = inst.lanes(0)?;
            let last = inst.operand_count() - 1;
            let lanes = masked_lanes(inst, argument(0), last - 1, bits, name == "masked.gather")?;
            let lanes = lanes.zip(inst.read(last).lanes(bits));
            inst.write(
                0,
                inst.join(lanes.map(|((is_on, address), other)| {
                    is_on.select(inst.load_if(is_on, address, bits), other)
                })),
            );
        }
        name @ ("masked.store" | "masked.scatter") => {
            let (bits, _) = inst.lanes(1)?;
            let lanes = masked_lanes(
                inst,
                argument(1),
                inst.operand_count() - 1,
                bits,
                name == "masked.scatter",
            )?;
            lanes
                .zip(argument(0).lanes(bits))
                .for_each(|((is_on, address), lane)| inst.store_if(is_on, address, lane));
        }
        name => lower_as(inst, opcode(name)?)?,
    }
    Some(())
}

/// For each lane of `bits`, its bit of the operand `mask` and its address.
fn masked_lanes<'a>(
    inst: Inst<'a>,
    pointers: Value<'a>,
    mask: usize,
    bits: u32,
    is_scattered: bool,
) -> Option<impl Iterator<Item = (Value<'a>, Value<'a>)>> {
    let (width, _) = inst.lanes(mask)?;
    let address = move |lane| {
        if is_scattered {
            pointers.lane(inst.pointer_bits(), lane)
        } else {
            pointers + lane * (bits / 8)
        }
    };
    Some(
        inst.read(mask)
            .lanes(width)
            .into_iter()
            .zip(0..)
            .map(move |(it, lane)| (it.bit(0), address(lane))),
    )
}

/// The opcode that later releases have for an intrinsic.
fn opcode(intrinsic: &str) -> Option<&'static str> {
    Some(match intrinsic {
        "trap" | "debugtrap" | "ubsantrap" => "TRAP",
        "prefetch" => "PREFETCH",
        "stacksave" => "STACKSAVE",
        "stackrestore" => "STACKRESTORE",
        "scmp" => "SCMP",
        "ucmp" => "UCMP",
        "clmul" => "CLMUL",
        "fptosi.sat" => "FPTOSI_SAT",
        "fptoui.sat" => "FPTOUI_SAT",
        "lround" | "llround" => "LROUND",
        "lrint" | "llrint" => "INTRINSIC_LRINT",
        "minimumnum" => "FMINIMUMNUM",
        "maximumnum" => "FMAXIMUMNUM",
        "modf" => "FMODF",
        "sincos" => "FSINCOS",
        "vector.reduce.fmaximum" => "VECREDUCE_FMAXIMUM",
        "vector.reduce.fminimum" => "VECREDUCE_FMINIMUM",
        _ => return None,
    })
}
