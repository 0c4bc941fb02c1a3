//! AArch64's own generic opcodes, and its intrinsics. Most stand for one instruction, and are
//! computed as it is.

use super::neon::{Operation, Structure, is_reduction};
use super::{atomics, integer, split_sign};
use crate::execute::{Inst, Value};

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    let name = inst.name().strip_prefix("G_")?;
    let lane = || Some(inst.lanes(0)?.0);
    let splat = |value: Value<'_>| Some(inst.bits(0) / value.bits());
    let result = match name {
        "AARCH64_PREFETCH" | "AARCH64_RANGE_PREFETCH" | "PREFETCH" => return Some(()),
        _ if name.starts_with("INTRINSIC") => return intrinsic(inst),
        "ADD_LOW" => inst.input(1, 64) + inst.read(2),
        "DUP" => {
            let value = inst.input(1, lane()?);
            value.splat(splat(value)?)
        }
        "DUPLANE8" | "DUPLANE16" | "DUPLANE32" | "DUPLANE64" => {
            let value = inst.read(1).pick_lane(lane()?, inst.read(2), inst.undefined(lane()?));
            value.splat(splat(value)?)
        }
        "SADDLV" | "UADDLV" => operation(inst, name, 1)?.zext(inst.bits(0)),
        "FCMEQZ" | "FCMGEZ" | "FCMGTZ" | "FCMLEZ" | "FCMLTZ" => {
            let (a, (bits, lanes)) = (inst.read(1), inst.lanes(0)?);
            let mnemonic = name.strip_suffix('Z')?;
            Operation { inst, mnemonic, lanes, bits: bits * lanes }.apply(&[a, a.constant(0)])?
        }
        _ => operation(inst, mnemonic(name)?, 1)?,
    };
    inst.write(0, result);
    Some(())
}

/// The instruction that a generic opcode stands for.
fn mnemonic(name: &str) -> Option<&str> {
    Some(match name {
        "VASHR" => "SSHR",
        "VLSHR" => "USHR",
        "SITOF" => "SCVTF",
        "UITOF" => "UCVTF",
        "FPTRUNC_ODD" => "FCVTXN",
        "SQSHLU_I" | "SRSHR_I" | "URSHR_I" => name.strip_suffix("_I")?,
        "BIT" | "BSP" | "EXT" | "FCMEQ" | "FCMGE" | "FCMGT" | "PMULL" | "REV16" | "REV32"
        | "REV64" | "SADDLP" | "SDOT" | "SLI" | "SMULL" | "SRI" | "TRN1" | "TRN2" | "UADDLP"
        | "UDOT" | "UMULL" | "USDOT" | "UZP1" | "UZP2" | "ZIP1" | "ZIP2" => name,
        _ => return None,
    })
}

/// What an instruction makes of the operands from `first` on.
fn operation<'a>(inst: Inst<'a>, mnemonic: &str, first: usize) -> Option<Value<'a>> {
    let lanes = match mnemonic {
        _ if is_reduction(mnemonic) => inst.lanes(first)?.1,
        // The product of two `s64` is typed as a vector of bytes.
        "PMULL" => inst.lanes(first)?.1,
        _ => inst.lanes(0)?.1,
    };
    // A scalar beside vectors is a count of bits or bytes.
    let input = |operand| match inst.lanes(operand) {
        None | Some((_, 1)) if lanes > 1 => inst.input(operand, 8).splat(lanes),
        _ => inst.read(operand),
    };
    let inputs = Vec::from_iter((first..inst.operand_count()).map(input));
    Operation { inst, mnemonic, lanes, bits: inst.bits(0) }.apply(&inputs)
}

fn intrinsic(inst: Inst<'_>) -> Option<()> {
    let (defs, name) = (0..inst.operand_count()).find_map(|it| Some((it, inst.intrinsic(it)?)))?;
    let name = name.as_str().strip_prefix("llvm.aarch64.")?;
    let argument = |index: usize| inst.read(defs + 1 + index);
    let accessed = || inst.memory_bits(inst.instruction().memory.first()?);
    match name {
        "clrex" | "dmb" | "dsb" | "isb" | "hint" | "prefetch" => {}
        "ldxr" | "ldaxr" => atomics::load(inst, 1, argument(0), accessed()?),
        "ldxp" | "ldaxp" => atomics::load(inst, 2, argument(0), 64),
        "stxr" | "stlxr" => {
            atomics::store_exclusive(inst, argument(1), argument(0).low(accessed()?))
        }
        "stxp" | "stlxp" => {
            atomics::store_exclusive(inst, argument(2), argument(0).concat(argument(1)));
        }
        "sdiv" | "udiv" => inst.write(0, argument(0).div_rem(argument(1), name == "sdiv").0),
        _ if name.starts_with("crc32") => {
            inst.write(0, integer::crc32(&name.to_uppercase(), argument(0), argument(1))?);
        }
        _ => {
            let name = name.strip_prefix("neon.").or_else(|| name.strip_prefix("sisd."))?;
            match name.split_at_checked(2)? {
                ("ld", form) => load(inst, form, defs)?,
                ("st", form) => store(inst, form)?,
                _ => inst.write(0, neon_intrinsic(inst, name)?),
            }
        }
    }
    Some(())
}

fn neon_intrinsic<'a>(inst: Inst<'a>, name: &str) -> Option<Value<'a>> {
    let uppercase = name.trim_start_matches("scalar.").to_uppercase();
    let mnemonic = match name {
        "saddv" | "uaddv" => "ADDV",
        "pmull64" => "PMULL",
        "sqdmulls.scalar" => "SQDMULL",
        "tbl1" | "tbl2" | "tbl3" | "tbl4" => "TBL",
        "tbx1" | "tbx2" | "tbx3" | "tbx4" => "TBX",
        "vsli" => "SLI",
        "vsri" => "SRI",
        "vcvtfp2fxs" => "FCVTZS",
        "vcvtfp2fxu" => "FCVTZU",
        "vcvtfxs2fp" => "SCVTF",
        "vcvtfxu2fp" => "UCVTF",
        "vcvtfp2hf" | "vcvthf2fp" => "FCVT",
        _ => &uppercase,
    };
    let (result, bits) = (operation(inst, mnemonic, 2)?, inst.bits(0));
    // A reduction of narrow lanes gives an `s32`. Selection leaves some of those unextended.
    Some(match split_sign(mnemonic) {
        Some((is_signed, "ADDLV")) => result.extend(bits, is_signed),
        Some((false, "MAXV" | "MINV")) => result.zext(bits),
        _ if is_reduction(mnemonic) => result.anyext(bits),
        _ => Some(result).filter(|it| it.bits() == bits)?,
    })
}

/// The vectors of `ld2`, `ld1x2`, `ld2r` or `ld2lane`, or of a store, by what follows `ld` or `st`.
fn structure<'f>(inst: Inst<'_>, form: &'f str, vector: usize) -> Option<(Structure, &'f str)> {
    let (count, suffix) = form.strip_prefix("1x").unwrap_or(form).split_at_checked(1)?;
    let ((lane, lanes), is_interleaved) = (inst.lanes(vector)?, !form.starts_with("1x"));
    Some((Structure { vectors: count.parse().ok()?, lanes, lane, is_interleaved }, suffix))
}

fn load(inst: Inst<'_>, form: &str, defs: usize) -> Option<()> {
    let (structure, suffix) = structure(inst, form, 0)?;
    let address = inst.read(inst.operand_count() - 1);
    let vectors = match suffix {
        "" => structure.load(inst, address),
        "r" => structure.load_and_replicate(inst, address),
        "lane" => {
            let old = inst.join((1..=defs).map(|it| inst.read(defs + it)));
            structure.load_lane(inst, address, old, inst.read(2 * defs + 1))
        }
        _ => return None,
    };
    vectors.lanes(inst.bits(0)).into_iter().enumerate().for_each(|(def, it)| inst.write(def, it));
    Some(())
}

fn store(inst: Inst<'_>, form: &str) -> Option<()> {
    let (structure, suffix) = structure(inst, form, 1)?;
    let last = inst.operand_count() - 1;
    let vectors = inst.join((1..=structure.vectors as usize).map(|it| inst.read(it)));
    match suffix {
        "" => structure.store(inst, inst.read(last), vectors),
        "lane" => structure.store_lane(inst, inst.read(last), vectors, inst.read(last - 1)),
        _ => return None,
    }
    Some(())
}
