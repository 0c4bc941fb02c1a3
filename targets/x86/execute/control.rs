//! Branches, calls, returns and traps, and what has no effect on a run.

use super::flags::condition;
use super::op::Op;
use super::registers::Gpr;
use super::x87;
use crate::execute::Fence;

pub(super) fn lower(op: &Op<'_>) -> Option<()> {
    let target = || Some(op.value(*op.sources.first()?, op.pointer_bits()));
    let number = |source: usize| op.number(*op.sources.get(source)?);
    let name = op.name();
    match name.strip_suffix("_NT").or(name.strip_suffix("_REX")).unwrap_or(name) {
        "JMP_1" | "JMP_4" => op.jump(0),
        "JCC_1" | "JCC_4" => op.branch_if(condition(**op, number(1)?)?, 0),
        "JMP32r" | "JMP32m" | "JMP64r" | "JMP64m" => op.jump_to(target()?),
        "CALLpcrel32" | "CALL32r" | "CALL32m" | "CALL64pcrel32" | "CALL64r" | "CALL64m" => {
            x87::receive_results(**op);
            op.call(target()?);
        }
        "TAILJMPd" | "TAILJMPr" | "TAILJMPm" | "TAILJMPd64" | "TAILJMPr64" | "TAILJMPm64" => {
            op.tail_call(target()?)
        }
        // A second source other than zero moves the return address, for a callee with more arguments.
        "TCRETURNdi" | "TCRETURNri" | "TCRETURNmi" | "TCRETURNdi64" | "TCRETURNri64"
        | "TCRETURNmi64" | "TCRETURN_WIN64ri" | "TCRETURN_WINmi64"
            if number(1)? == 0 =>
        {
            op.tail_call(target()?);
        }
        "TCRETURNdicc" | "TCRETURNdi64cc" if number(1)? == 0 => tail_call_if(op, number(2)?)?,
        "TAILJMPd_CC" | "TAILJMPd64_CC" => tail_call_if(op, number(1)?)?,
        "RET" | "RETI32" | "RETI64" | "RETIL" | "RETIQ" => ret(op, number(0)?)?,
        "RET32" | "RET64" | "RETL" | "RETQ" => ret(op, 0)?,
        "TLS_addr32" | "TLS_addr64" => op.set(Gpr::A.low(op.pointer_bits()), op.address(3)?),
        "TLS_base_addr32" | "TLS_base_addr64" => {
            op.set(Gpr::A.low(op.pointer_bits()), op.thread_pointer())
        }
        // The second is an `or` of zero into the stack, which is there for its lock.
        "MFENCE" | "OR32mi8Locked" => op.fence(Fence::FULL),
        "TRAP" | "INT3" | "UBSAN_UD1" | "UD1Lm" => op.trap(),
        "NOOP" | "NOOPW" | "NOOPL" | "NOOPQ" | "PAUSE" | "ENDBR32" | "ENDBR64" | "LFENCE"
        | "SFENCE" | "Int_MemBarrier" | "PREFETCHT0" | "PREFETCHT1" | "PREFETCHT2"
        | "PREFETCHNTA" | "PREFETCHW" | "PREFETCH" => {}
        _ if name.starts_with("SEH_") => {}
        _ => return None,
    }
    Some(())
}

fn tail_call_if(op: &Op<'_>, code: i64) -> Option<()> {
    op.only_if(condition(**op, code)?);
    op.tail_call(op.read(0));
    Some(())
}

fn ret(op: &Op<'_>, popped: i64) -> Option<()> {
    // Until the stackifier runs, an x87 result may be in any register.
    let floats =
        (0..op.operand_count()).filter(|&it| op.register(it).is_some() && op.bits(it) == 80);
    floats.zip(["fp0", "fp1"]).try_for_each(|(operand, name)| op.pass_in(operand, name))?;
    x87::pass_results(**op);
    op.ret(popped.try_into().ok()?);
    Some(())
}
