//! What generic opcodes leave open, and their accesses to memory. A processor cannot show the first.

use super::run_body;
use crate::support::Finished;

/// Runs `lines`, with the arguments in `%a` and `%b`, and returns `%r`.
fn run(lines: &str, arguments: &[&str]) -> Finished {
    let body = format!(
        "%a:_(s64) = COPY $x10\n%b:_(s64) = COPY $x11\n{lines}\n$x10 = COPY %r\nPseudoRET implicit $x10"
    );
    run_body("riscv64", &body, arguments)
}

#[track_caller]
fn gives(lines: &str, arguments: [&str; 2], expected: &str) {
    let shown = run(lines, &arguments).exits(0).stdout;
    let result = shown.split("returns $x10 = ").nth(1).and_then(|it| it.split_whitespace().next());
    assert_eq!(result, Some(expected), "{lines} of {arguments:?}");
}

#[test]
fn a_broken_promise_gives_poison() {
    for (operation, kept, result, broken) in [
        ("nuw G_SUB", ["3", "3"], "0x0", ["2", "3"]),
        ("nsw G_ADD", ["-1", "2"], "0x1", ["0x7fffffffffffffff", "1"]),
        ("nsw G_SHL", ["1", "62"], "0x4000000000000000", ["1", "63"]),
        ("exact G_SDIV", ["-6", "-3"], "0x2", ["7", "3"]),
        ("exact G_LSHR", ["12", "2"], "0x3", ["13", "2"]),
        ("disjoint G_OR", ["1", "2"], "0x3", ["3", "2"]),
        ("G_LSHR", ["-1", "63"], "0x1", ["-1", "64"]),
    ] {
        let line = format!("%r:_(s64) = {operation} %a, %b");
        gives(&line, kept, result);
        gives(&line, broken, "poison");
    }
}

#[test]
fn poison_fills_its_lane_and_no_other() {
    let lines = "%x:_(<2 x s32>) = G_BITCAST %a
        %y:_(<2 x s32>) = G_BITCAST %b
        %z:_(<2 x s32>) = G_SHL %x, %y
        %low:_(s32), %high:_(s32) = G_UNMERGE_VALUES %z
        %r:_(s64) = G_ZEXT %low";
    gives(lines, ["1", "0x2000000004"], "0x10");
    gives(lines, ["1", "0x20"], "poison");
}

#[test]
fn a_float_that_does_not_fit_gives_poison() {
    gives("%r:_(s64) = G_FPTOUI %a", ["0xbfe0000000000000", "0"], "0x0");
    gives("%r:_(s64) = G_FPTOUI %a", ["0xbff0000000000000", "0"], "poison");
}

#[test]
fn a_division_by_zero_or_with_overflow_stops_the_run() {
    for arguments in [["1", "0"], ["0x8000000000000000", "-1"]] {
        assert!(run("%r:_(s64) = G_SREM %a, %b", &arguments).exits(1).stderr.contains("division"));
    }
}

#[test]
fn an_assertion_is_checked() {
    gives("%r:_(s64) = G_ASSERT_SEXT %a, 8", ["127", "0"], "0x7f");
    assert!(
        run("%r:_(s64) = G_ASSERT_SEXT %a, 8", &["128", "0"]).exits(1).stderr.contains("asserts")
    );
}

#[test]
fn extensions_and_odd_stores_leave_bits_undefined() {
    gives("%x:_(s8) = G_TRUNC %a\n%r:_(s64) = G_ANYEXT %x", ["0x1234", "0"], "0x?34");
    let stored =
        "%p:_(p0) = G_INTTOPTR %a\n%x:_(s12) = G_TRUNC %b\nG_STORE %x, %p :: (store (s12))";
    gives(
        &format!("{stored}\n%r:_(s64) = G_ZEXTLOAD %p :: (load (s16))"),
        ["0x100000", "-1"],
        "0x?fff",
    );
    gives(
        &format!("{stored}\n%r:_(s64) = G_ZEXTLOAD %p :: (load (s12))"),
        ["0x100000", "-1"],
        "0xfff",
    );
}

#[test]
fn an_indexed_access_moves_its_base_before_or_after() {
    let lines = "%p:_(p0) = G_INTTOPTR %a
        %q:_(p0) = G_INDEXED_STORE %b, %p, %b, 1 :: (store (s8))
        %x:_(s64), %s:_(p0) = G_INDEXED_SEXTLOAD %q, %b, 0 :: (load (s8))
        %y:_(s64) = G_PTRTOINT %s
        %r:_(s64) = G_ADD %x, %y";
    gives(lines, ["0x100000", "-16"], "0xfffd0");
}

#[test]
fn a_dynamic_allocation_is_aligned() {
    let lines =
        "%p:_(p0) = G_DYN_STACKALLOC %a, 256\n%x:_(s64) = G_PTRTOINT %p\n%r:_(s64) = G_AND %x, %b";
    gives(lines, ["24", "255"], "0x0");
}
