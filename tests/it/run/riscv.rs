//! RISC-V's pseudos and relocations, in what llc makes of small functions.

use super::{result_of, run_body};

const SYMBOLS: &str = "
@small = global [2 x i32] [i32 1, i32 20]
@local = internal thread_local global i32 300
@shared = thread_local global i32 4000
define i32 @f(i32 %case) {
  switch i32 %case, label %none [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %a i32 4, label %d]
a: %x = load volatile i32, ptr getelementptr (i8, ptr @small, i32 4)
  br label %b
b: %p = phi i32 [%x, %a], [0, %0]
  %y = load volatile i32, ptr @local
  %q = add i32 %p, %y
  br label %c
c: %r = phi i32 [%q, %b], [0, %0]
  %z = load volatile i32, ptr @shared
  %s = add i32 %r, %z
  ret i32 %s
d: ret i32 7
none: ret i32 0
}";

#[test]
#[ignore = "needs LLVM 22"]
fn each_way_to_address_a_symbol_reaches_it() {
    for triple in ["riscv32", "riscv64"] {
        for model in [
            "",
            "-code-model=medium",
            "-relocation-model=pic",
            "-relocation-model=pic -enable-tlsdesc",
        ] {
            for stop in ["finalize-isel", "stack-frame-layout"] {
                let flags = format!(
                    "-mtriple={triple}-linux {model} -riscv-min-jump-table-entries=2 -stop-after={stop}"
                );
                assert_eq!(result_of(22, &flags, SYMBOLS, &["3"]), 4320, "{flags}");
            }
        }
    }
}

#[test]
fn the_conditions_of_a_select_were_renumbered_in_llvm_14() {
    for (release, unsigned_less) in [("13", 12), ("14", 4)] {
        let body = format!(
            "%0:gpr = Select_GPR_Using_CC_GPR $x10, $x11, {unsigned_less}, $x10, $x11
            $x10 = COPY %0
            PseudoRET implicit $x10"
        );
        let shown = run_body("riscv64", &body, &["--llvm", release, "1", "-1"]).exits(0).stdout;
        assert_eq!(shown, "returns $x10 = 0x1\n");
    }
}

/// LLVM 22 swaps the operands of `AMO*` and `SC`.
#[test]
#[ignore = "needs LLVM 19 and 22"]
fn atomics_and_selects_are_known_in_old_and_new_releases() {
    let ir = "
        @cell = global [4 x i8] [i8 1, i8 -2, i8 3, i8 4], align 4
        define i32 @f(i32 %a, i32 %b) {
          %byte = getelementptr [4 x i8], [4 x i8]* @cell, i32 0, i32 1
          %word = bitcast [4 x i8]* @cell to i32*
          %1 = atomicrmw max i8* %byte, i8 5 seq_cst
          %2 = cmpxchg i8* %byte, i8 5, i8 6 seq_cst seq_cst
          %3 = atomicrmw add i32* %word, i32 %a seq_cst
          %all = load volatile i32, i32* %word
          %less = icmp ult i32 %a, %b
          %result = select i1 %less, i32 %all, i32 %a
          ret i32 %result
        }";
    for (release, stop) in [
        (19, "before=finalize-isel"),
        (19, "after=unpack-mi-bundles"),
        (22, "before=finalize-isel"),
        (22, "after=riscv-expand-atomic-pseudo"),
    ] {
        let flags = format!("-mtriple=riscv64 -mattr=+a -stop-{stop}");
        assert_eq!(result_of(release, &flags, ir, &["1", "-1"]), 0x0403_0602, "{release} {stop}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn va_start_finds_the_arguments_in_generic_code() {
    let ir = "
        define i64 @f(i64 %a, ...) {
          %list = alloca ptr
          %copy = alloca ptr
          call void @llvm.va_start(ptr %list)
          call void @llvm.va_copy(ptr %copy, ptr %list)
          %first = load ptr, ptr %copy
          %second = getelementptr i64, ptr %first, i32 1
          %result = load i64, ptr %second
          ret i64 %result
        }";
    let flags = "-mtriple=riscv64 -global-isel -stop-after=irtranslator";
    assert_eq!(result_of(22, flags, ir, &["1", "2", "3", "4", "5", "6", "7", "8"]), 3);
}
