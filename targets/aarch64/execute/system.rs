//! Hints, barriers and system registers.

use super::flags::Flags;
use crate::execute::Inst;

/// System registers, as `MRS` and `MSR` number them.
const NZCV: i64 = 0xda10;
const TPIDR_EL0: i64 = 0xde82;

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    match inst.name() {
        // There is one thread, and no cache.
        "DMB"
        | "DSB"
        | "ISB"
        | "SB"
        | "CLREX"
        | "PRFMui"
        | "PRFUMi"
        | "PRFMroW"
        | "PRFMroX"
        | "PRFMl"
        | "RPRFM"
        | "SpeculationBarrierISBDSBEndBB"
        | "SpeculationBarrierSBEndBB" => {}
        // Return addresses are not signed, as on a processor that takes these for hints.
        "HINT" | "NOP" | "PACIASP" | "PACIBSP" | "PACIAZ" | "PACIBZ" | "AUTIASP" | "AUTIBSP"
        | "AUTIAZ" | "AUTIBZ" | "XPACLRI" | "PACM" | "PAUTH_PROLOGUE" | "PAUTH_EPILOGUE" => {
            inst.spare_other_defs();
        }
        "EMITBKEY" | "CompilerBarrier" => {}
        name if name.starts_with("SEH_") => {}
        "MRS" => match inst.immediate(1)? {
            NZCV => inst.write(0, Flags::read(inst).pack(inst).zext(64) << 28),
            TPIDR_EL0 => {
                inst.write(0, inst.thread_pointer());
                inst.spare_other_defs();
            }
            _ => return None,
        },
        "MSR" if inst.immediate(0)? == NZCV => Flags::unpack(inst.input(1, 64) >> 28).write(inst),
        _ => return None,
    }
    Some(())
}
