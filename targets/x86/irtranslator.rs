//! The triples and conventions that pass values as Linux and C do, which are all that
//! `X86CallLowering::lowerCall` accepts.

use crate::target::irtranslator::Equivalent;

/// The systems whose 64-bit convention or pointers are not System V's.
const OTHER_ABIS: [&str; 7] = ["windows", "win32", "mingw", "cygwin", "uefi", "nacl", "x32"];
/// The parts of a triple that name no system. Each system has its own rules for 32-bit code.
const BLANKS: [&str; 5] = ["", "unknown", "pc", "none", "elf"];

pub(super) fn equivalent(triple: &str, mentions: &dyn Fn(&str) -> bool) -> Equivalent {
    let mut parts = triple.split('-');
    if !parts.next().is_some_and(|architecture| architecture.contains("64")) {
        let is_blank = parts.all(|part| BLANKS.contains(&part));
        return Equivalent {
            triple: is_blank.then_some("i386-unknown-linux-gnu"),
            fast_is_c: false,
        };
    }
    let is_system_v = !OTHER_ABIS.iter().any(|system| triple.contains(system));
    Equivalent {
        triple: (is_system_v && !triple.contains("linux")).then_some("x86_64-unknown-linux-gnu"),
        // With `-tailcallopt` the callee pops its arguments, and APX gives `fastcc` more registers.
        fast_is_c: is_system_v && !mentions("-tailcallopt") && !mentions("+egpr"),
    }
}
