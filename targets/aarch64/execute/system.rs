//! Hints, barriers and system registers.

use super::flags::Flags;
use crate::execute::{Fence, Inst};

/// System registers, as `MRS` and `MSR` number them.
const NZCV: i64 = 0xda10;
const TPIDR_EL0: i64 = 0xde82;

pub(super) fn lower(inst: Inst<'_>) -> Option<()> {
    match inst.name() {
        "DMB" | "DSB" => {
            // The high bits give the domain, and 1 is this core alone.
            let (domain, kinds) = (inst.immediate(0)? >> 2 & 3, inst.immediate(0)? & 3);
            match kinds {
                _ if domain == 1 => {}
                1 => inst.fence(Fence::ACQUIRE),
                2 => inst.fence(Fence::between([false, true], [false, true])),
                _ => inst.fence(Fence::FULL),
            }
        }
        // There is one thread, and no cache.
        "ISB"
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
