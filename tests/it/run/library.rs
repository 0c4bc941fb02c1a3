//! The routines that llc calls in the place of instructions, under each calling convention.

use super::result_of;

const STOPS: [&str; 2] = ["-stop-after=finalize-isel", "-stop-after=stack-frame-layout"];

#[track_caller]
fn each_gives(targets: &[&str], ir: &str, arguments: &[&str], expected: u32) {
    for flags in
        targets.iter().flat_map(|target| STOPS.map(|stop| format!("-mtriple={target} {stop}")))
    {
        assert_eq!(result_of(22, &flags, ir, arguments), expected, "{flags}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn floats_are_passed_as_each_abi_says() {
    let ir = "
        define i32 @f(i32 %a, i32 %b) {
          %x = sitofp i32 %a to double
          %y = uitofp i32 %b to float
          %wide = fpext float %y to double
          %third = fdiv double %x, 3.0
          %rest = frem double %third, %wide
          %scaled = call double @llvm.ldexp.f64.i32(double %rest, i32 %b)
          %whole = call double @llvm.round.f64(double %scaled)
          %result = fptosi double %whole to i32
          ret i32 %result
        }";
    let targets = [
        "riscv32",
        "riscv32 -mattr=+f -target-abi=ilp32f",
        "riscv64 -mattr=+d",
        "aarch64",
        "x86_64-linux",
        "x86_64-windows",
    ];
    each_gives(&targets, ir, &["100", "7"], (100.0 / 3.0 % 7.0 * 128.0_f64).round() as u32);
}

#[test]
#[ignore = "needs LLVM 22"]
fn quads_go_in_registers_or_by_reference() {
    let ir = "
        define i32 @f(i32 %a, i32 %b) {
          %x = sitofp i32 %a to fp128
          %y = sitofp i32 %b to fp128
          %product = fmul fp128 %x, %y
          %root = call fp128 @llvm.sqrt.f128(fp128 %product)
          %less = fcmp olt fp128 %root, %x
          %whole = fptosi fp128 %root to i32
          %result = select i1 %less, i32 %whole, i32 0
          ret i32 %result
        }";
    each_gives(
        &["riscv32", "riscv64", "aarch64", "x86_64-linux"],
        ir,
        &["1000", "50"],
        50_000_u32.isqrt(),
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn wide_integers_go_in_pairs_or_on_the_stack() {
    let ir = "
        define i32 @f(i32 %a, i32 %b) {
          %x = sext i32 %a to WIDE
          %y = sext i32 %b to WIDE
          %high = shl WIDE %x, HALF
          %quotient = sdiv WIDE %high, %y
          %result = trunc WIDE %quotient to i32
          ret i32 %result
        }";
    for (targets, half) in
        [(&["riscv32", "i386-linux"][..], 32), (&["riscv64", "aarch64", "x86_64-linux"], 64)]
    {
        let ir = ir.replace("WIDE", &format!("i{}", 2 * half)).replace("HALF", &half.to_string());
        each_gives(targets, &ir, &["-5", "7"], ((-5_i128 << half) / 7) as u32);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn atomic_routines_change_memory() {
    let ir = "
        @cell = global i32 15
        define i32 @f(i32 %a, i32 %b) {
          %old = atomicrmw and ptr @cell, i32 %a seq_cst
          %1 = cmpxchg ptr @cell, i32 6, i32 %b seq_cst seq_cst
          %2 = cmpxchg ptr @cell, i32 6, i32 1 seq_cst seq_cst
          %new = load atomic i32, ptr @cell seq_cst, align 4
          %result = add i32 %old, %new
          ret i32 %result
        }";
    let targets = ["riscv32", "riscv64 -mattr=+forced-atomics", "aarch64 -mattr=+outline-atomics"];
    each_gives(&targets, ir, &["22", "100"], 115);
}
