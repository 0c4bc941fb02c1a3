//! The command: its input, its limits, its stops and its JSON.

use serde_json::Value;

use super::run_body;
use crate::support::{Run, fixture, mirkit, read};

fn x86(body: &str, arguments: &[&str]) -> crate::support::Finished {
    run_body("x86_64", body, arguments)
}

#[test]
fn json_of_version_1_is_as_its_sample() {
    let words =
        ["run", "--format", "json", "fixtures/run/count.mir", "0x10000,i32@0x10000=7,call1.w0=2"];
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(
        parse(&mirkit(words).run().exits(0).stdout),
        parse(&read(fixture("formats/run-1.json")))
    );
}

#[test]
fn arguments_fill_the_registers_and_then_the_stack() {
    let body = "$rax = MOV64rm $rsp, 1, $noreg, 8, $noreg\nRET64 $rax, $r9, $xmm0";
    let done = x86(body, &["1", "2", "3", "4", "5", "-6", "0.5", "7"]).exits(0);
    assert_eq!(
        done.stdout,
        "returns $rax = 0x7\nreturns $r9 = 0xfffffffffffffffa (-6)\nreturns $xmm0 = 0x3fe0000000000000\n"
    );
}

#[test]
fn a_bad_word_is_named() {
    for (word, reason) in [
        ("seven", "expected an integer"),
        ("exi=1", "no such register"),
        ("al=256", "does not fit"),
        ("i7@0x10000=1", "whole bytes"),
    ] {
        let said = x86("RET64", &[word]).exits(2).stderr;
        assert!(said.contains(word) && said.contains(reason), "{said}");
    }
}

#[test]
fn a_run_stops_at_the_line_that_it_cannot_pass() {
    for (line, status, message) in [
        ("CPUID", 3, "`CPUID` is not known"),
        ("TRAP", 1, "traps"),
        ("$eax = MOV32rm $noreg, 1, $noreg, 8, $noreg", 1, "address is not valid"),
        ("$eax = MOV32rm $rsi, 1, $noreg, 0, $noreg", 1, "undefined value decides this address"),
        ("JCC_1 %bb.0, 4, implicit $eflags", 1, "undefined value decides this branch"),
    ] {
        let said = x86(&format!("{line}\nRET64"), &[]).exits(status).stderr;
        assert!(said.contains(message) && said.contains(":4:5]"), "{said}");
    }
}

#[test]
fn code_without_a_triple_asks_for_one() {
    let said =
        mirkit(["run", "-"]).run_on("name: f\nbody: |\n  bb.0:\n    RET64 $eax\n").exits(3).stderr;
    assert!(said.contains("name its triple with --target"), "{said}");
}

#[test]
fn a_setting_clears_the_rest_of_its_register_as_an_instruction_would() {
    assert_eq!(
        x86("RET64 $rdi", &["edi=-1"]).exits(0).stdout,
        "returns $rdi = 0xffffffff (4294967295)\n"
    );
}

#[test]
fn a_runaway_ends_at_a_limit() {
    let said = x86("JMP_1 %bb.0", &["--max-steps", "1000"]).exits(1).stderr;
    assert!(said.contains("step limit"), "{said}");
    let fill = "MOV64mr $rdi, 1, $noreg, 0, $noreg, $rdi\n$rdi = LEA64r $rdi, 1, $noreg, 8, $noreg\nJMP_1 %bb.0";
    let said = x86(fill, &["--max-memory", "4096", "0x100000"]).exits(1).stderr;
    assert!(said.contains("memory limit"), "{said}");
}

#[test]
fn each_activation_of_a_recursive_function_has_its_own_registers() {
    let factorial = "bb.0:
        %0:gr64 = COPY $rdi
        $rax = MOV64ri 1
        TEST64rr %0, %0, implicit-def $eflags
        JCC_1 %bb.2, 4, implicit $eflags
        bb.1:
        $rdi = LEA64r %0, 1, $noreg, -1, $noreg
        CALL64pcrel32 &f, csr_64, implicit $rsp, implicit $rdi, implicit-def $rax
        $rax = IMUL64rr $rax, %0, implicit-def $eflags
        bb.2:
        RET64 $rax";
    assert_eq!(x86(factorial, &["10"]).exits(0).stdout, "returns $rax = 0x375f00 (3628800)\n");
    assert!(
        x86(factorial, &["10", "alone", "call1.rax=3"]).exits(0).stdout.ends_with("0x1e (30)\n")
    );
}

#[test]
fn a_global_has_the_bytes_of_its_initializer() {
    let text = r#"--- |
  target datalayout = "e-i64:64"
  target triple = "x86_64-linux"
  %pair = type { i8, ptr }
  @text = constant [4 x i8] c"a\0A\\z", align 1
  @pairs = global [2 x %pair] [%pair zeroinitializer, %pair { i8 -1, ptr getelementptr (i8, ptr @text, i64 1) }]
  @half = constant <2 x float> <float 5.000000e-01, float 0x7FF0000000000000>
  define void @f() { unreachable }
...
---
name: f
body: |
  bb.0:
    $rax = MOV64rm $rip, 1, $noreg, @pairs + 24, $noreg
    $ax = MOV16rm $rax, 1, $noreg, 0, $noreg
    $rdx = MOV64rm $rip, 1, $noreg, @half, $noreg
    RET64 $ax, $rdx
"#;
    let shown = mirkit(["run", "-"]).run_on(text).exits(0).stdout;
    assert!(
        shown.starts_with("returns $ax = 0x5c0a ") && shown.contains("$rdx = 0x7f8000003f000000 "),
        "{shown}"
    );
}

#[test]
fn arguments_on_the_stack_and_unrestored_registers_are_shown() {
    let body = "$rsp = frame-setup SUB64ri32 $rsp, 24, implicit-def dead $eflags
        MOV64mi32 $rsp, 1, $noreg, 8, $noreg, 7
        CALL64pcrel32 &g, csr_64, implicit $rsp
        $ebx = MOV32ri 1
        $rsp = ADD64ri32 $rsp, 24, implicit-def dead $eflags
        RET64";
    let text = format!(
        "name: f\nframeInfo: {{ maxCallFrameSize: 16 }}\nbody: |\n  bb.0:\n        {body}\n"
    );
    let shown = mirkit(["run", "--target", "x86_64", "-"]).run_on(&text).exits(0).stdout;
    assert_eq!(shown, "call 1: g(sp+8 = 0x7)\nreturns nothing\ndoes not restore $rbx\n");
}

#[test]
fn an_interruption_ends_an_endless_run() {
    use mirkit::execute::{Input, Limits, Meanings, Runner};
    use mirkit::target::{Target, machine::Machine, tables::TableSet};
    let module = mirkit::parse("name: f\nbody: |\n  bb.0:\n    B %bb.0\n").module;
    let (tables, meanings) = (TableSet::built_in(), Meanings::built_in());
    let machine = Machine::new(&tables, &Target::new("aarch64"), module.dialect()).unwrap();
    let runner = Runner::new(&module, &machine, &meanings).unwrap();
    let runner = runner.with_limits(Limits::new(1 << 24, 0)).with_interruption(|| true);
    let outcome = runner.run(module.function("f").unwrap(), &Input::default()).unwrap();
    assert_eq!(outcome.steps, 1);
}
