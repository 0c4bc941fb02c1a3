//! The verifier, through `check` and through its own API.
//!
//! The files under `fixtures/verify` hold cases in the form of those under `fixtures/check`.

use std::collections::BTreeMap;

use mirkit::check::Checker;
use mirkit::model::{Instruction, LlvmVersion, Position};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use mirkit::verify::{Location, Rule, Verifier};

use crate::check::{AUTOMATIC, Case, codes, transcript};
use crate::support::{Run, fixture, llvm, mirkit, read};

fn suites() -> BTreeMap<String, Vec<Case>> {
    let paths = fixture("verify").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &std::path::Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    paths.map(|path| (name(&path), Case::of_file(&read(&path)))).collect()
}

pub(crate) fn cases() -> impl Iterator<Item = Case> {
    suites().into_values().flatten()
}

fn function(keys: &str, lines: &[&str]) -> String {
    format!("---\nname: f\n{keys}body: |\n  bb.0:\n    {}\n...\n", lines.join("\n    "))
}

const TRACKED: &str = "tracksRegLiveness: true\n";

fn x86() -> Checker {
    Checker::new().with_target("x86_64")
}

#[test]
fn each_case_gives_its_codes_and_no_others() {
    for (suite, cases) in suites() {
        let mut transcripts = Vec::new();
        for case in cases {
            let report = case.checker().check(&case.text);
            assert_eq!(codes(&report), case.codes, "{}\n{:#?}", case.text, report.diagnostics());
            transcripts.extend((!case.codes.is_empty()).then(|| transcript(&case, &report)));
        }
        insta::assert_snapshot!(suite, transcripts.join("\n"));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_refuses_each_error_passes_each_warning_and_reads_each_fixed_case() {
    let is_verifiers = |code: &String| Rule::ALL.iter().any(|rule| rule.code() == code);
    let mut disagreements = Vec::new();
    for case in cases().filter(|case| matches!(case.llvm, 19 | 22)) {
        let (is_wrong, done) =
            (case.checker().check(&case.text).has_errors(), case.llc_on(&case.text));
        let verifier_refuses = done.stderr.contains("Bad machine code");
        if (done.code != 0) != is_wrong
            || verifier_refuses != (is_wrong && case.codes.iter().all(is_verifiers))
        {
            disagreements.push(format!(
                "{}{}",
                case.text,
                done.stderr.lines().next().unwrap_or_default()
            ));
        }
        let fixed = case.checker().fix(&case.text, AUTOMATIC);
        if !fixed.repairs.is_empty() {
            assert!(!fixed.report.has_errors(), "{}", fixed.report.text());
            assert_eq!(case.llc_on(fixed.report.text()).code, 0, "{}", fixed.report.text());
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn no_slip_in_a_case_causes_a_panic() {
    for case in cases().step_by(3) {
        let body = case.text.rfind("body:").unwrap();
        let commas = case.text.match_indices(", ").map(|(at, _)| at).filter(|&at| at > body);
        for comma in commas.take(4) {
            let (before, after) = case.text.split_at(comma);
            let line_end = after.find('\n').unwrap();
            for slip in [&after[line_end..], &format!(", -9223372036854775808{after}")] {
                let fixed = case.checker().fix(format!("{before}{slip}"), AUTOMATIC);
                let text = fixed.report.text();
                assert!(
                    fixed
                        .report
                        .diagnostics()
                        .iter()
                        .all(|it| text.get(it.span().range()).is_some())
                );
            }
        }
    }
}

#[test]
fn without_a_release_a_rule_fires_only_if_it_would_in_all() {
    let lines = ["undef %0:gr32 = MOV32ri 1"];
    assert_eq!(codes(&x86().check(function("", &lines))), [""; 0]);
    assert_eq!(codes(&x86().check(function("noPhis: true\n", &lines))), ["wrong_flag"]);
    let in_15 = x86().with_llvm(LlvmVersion::new(15));
    assert_eq!(codes(&in_15.check(function("", &lines))), ["wrong_flag"]);
    // A release that lacks one of the names has no say.
    let old = function(TRACKED, &["RETQ implicit $eax"]);
    assert_eq!(codes(&x86().check(old)), ["undefined_register"]);
}

#[test]
fn a_pointer_may_have_either_width_while_the_architecture_is_open() {
    let text = function("", &["$v0_64 = LD $a0_64, 0", "$v0 = LW $a0, 0", "RetRA"]);
    assert_eq!(codes(&Checker::new().check(text)), [""; 0]);
}

#[test]
fn generic_code_is_verified_with_no_target() {
    let lines = ["%0:_(s32) = G_IMPLICIT_DEF", "%1:_(s64) = G_ADD %0, %0"];
    assert_eq!(codes(&Checker::new().check(function("", &lines))), ["wrong_type"]);
}

#[test]
fn a_mistake_that_llc_cannot_read_hides_only_what_may_follow_from_it() {
    let lines = [
        "liveins: $edi",
        "TEST32rr $edi, $edi",
        "$al = SETCCr 4, implicit $eflags",
        "$rax = MOV32rr $edi",
    ];
    let report = x86().check(function(TRACKED, &lines));
    assert_eq!(codes(&report), ["missing_implicit_operand", "register_class"]);
}

#[test]
fn no_verify_keeps_what_llc_cannot_read() {
    let check = |lines: &[&str], flags: &[&str]| {
        let mut command = mirkit(["check", "--target", "x86_64", "--format", "short", "-"]);
        command.args(flags).run_on(function("", lines))
    };
    check(&["$rax = MOV32rr $ecx"], &[]).exits(1);
    check(&["$rax = MOV32rr $ecx"], &["--no-verify"]).exits(0);
    check(&["$rax = MOV32rr $ecz"], &["--no-verify"]).exits(1);
}

#[test]
fn a_whole_line_of_live_ins_comes_back_in_one_fix() {
    let names = ["eax", "ecx", "edx", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d"];
    let list = names.map(|name| format!("${name}")).join(", ");
    let reads = names.map(|name| format!("    $r13d = MOV32rr ${name}\n")).concat();
    let right = format!(
        "name: f\n{TRACKED}body: |\n  bb.0:\n    liveins: {list}\n  bb.1:\n    liveins: {list}\n{reads}"
    );
    let wrong = right.replace(&format!("bb.1:\n    liveins: {list}"), "bb.1:");
    assert_eq!(codes(&x86().check(&wrong)), ["undefined_register"]);
    assert_eq!(x86().fix(wrong, AUTOMATIC).report.text(), right);
}

#[test]
fn findings_name_the_entities_of_a_function_that_has_no_text() {
    let mut module =
        mirkit::parse(function(TRACKED, &["liveins: $edi", "RET64 implicit $edi"])).module;
    let set = TableSet::built_in();
    let machine = Machine::of(&module, &set).unwrap();
    let edited = module.function_mut("f").unwrap();
    let ret = edited.instructions().next().unwrap();
    let killer: Instruction = "$eax = MOV32rr killed $edi".parse().unwrap();
    let killer = edited.insert(Position::Before(ret), killer);

    let verifier = Verifier::new(&machine);
    let [finding] = &verifier.verify(edited)[..] else { panic!("{:?}", verifier.verify(edited)) };
    assert_eq!(
        (finding.rule(), finding.place()),
        (Rule::UndefinedRegister, Location::Operand(ret, 0))
    );
    assert_eq!(Vec::from_iter(finding.related()), [(Location::Operand(killer, 1), "killed here")]);

    edited.set_property("failsVerification", true);
    assert_eq!(verifier.verify(edited).len(), 1);
    assert_eq!(verifier.in_compile(true).verify(edited), []);
}

#[test]
fn a_pass_is_blamed_only_for_the_errors_that_it_adds() {
    let lines = ["$eax = MOV32ri 1", "$ecx = MOV32rr $edi", "RET64 implicit $eax"];
    let opt = |passes: &str| {
        mirkit(["opt", "--target", "x86_64", "--passes", passes, "-"])
            .run_on(function(TRACKED, &lines))
    };
    opt("exec<sed s/MOV32ri.1/MOV32ri\\ 2/>").exits(0);
    let blame = opt("exec<sed /MOV32ri/d>").exits(1).stderr;
    assert!(blame.contains("`$eax` is read") && !blame.contains("$edi"), "{blame}");
    assert!(opt("verify").exits(1).stderr.contains("`$edi` is read"));
}

/// Requires llc and `check` to agree that the function is sound, or that it is not.
#[track_caller]
fn assert_agreed(flags: &str, definition: &str, lines: &[&str], is_sound: bool) {
    let head = format!("# RUN: llc {flags} %s\n--- |\n  {definition}\n...\n");
    let text = head + &function(TRACKED, lines).replace("bb.0:", "bb.0 (%ir-block.0):");
    let mut llc = llvm("llc", 22);
    llc.args(["-x", "mir", "-run-pass=none", "-o", "-"]).args(flags.split(' '));
    let done = llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").run_on(&text);
    assert_eq!(done.stderr.contains("Bad machine code"), !is_sound, "{text}{}", done.stderr);
    assert_eq!(done.code == 0, is_sound, "{text}{}", done.stderr);
    let report = Checker::new().with_llvm(LlvmVersion::new(22)).check(&text);
    assert_eq!(report.has_errors(), !is_sound, "{text}{:#?}", report.diagnostics());
}

const PLAIN: &str = "define void @f() { ret void }";

#[test]
#[ignore = "needs LLVM 22"]
fn a_convention_an_option_or_a_system_can_reserve_a_register() {
    let graal = "define graalcc void @f() { ret void }";
    for (flags, definition, register, is_reserved) in [
        ("-mtriple=x86_64", graal, "r14d", true),
        ("-mtriple=x86_64", graal, "r13", false),
        ("-mtriple=x86_64", PLAIN, "r15", false),
        ("-mtriple=aarch64 -reserve-regs-for-regalloc=X8", PLAIN, "x8", true),
        ("-mtriple=aarch64 -frame-pointer=reserved", PLAIN, "x8", false),
        ("-mtriple=aarch64_lfi", PLAIN, "x25", true),
        ("-mtriple=sparc -sparc-reserve-app-registers", PLAIN, "g2", true),
        ("-mtriple=powerpc -ppc-always-use-base-pointer -relocation-model=pic", PLAIN, "r29", true),
    ] {
        assert_agreed(flags, definition, &[&format!("KILL implicit ${register}")], is_reserved);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_whole_triple_decides_the_width_of_a_pointer() {
    for (triple, bits) in [
        ("powerpc64-linux", 64),
        ("arm64_32-watchos", 32),
        ("aarch64-w64-mingw32", 64),
        ("linux-arm-gnueabihf", 32),
        ("linux-x86_64", 64),
    ] {
        for tried in [32, 64] {
            let constant = format!("%0:_(p0) = G_CONSTANT i{tried} 0");
            assert_agreed(&format!("-mtriple={triple}"), PLAIN, &[&constant], tried == bits);
        }
    }
    for triple in ["powerpc64-unknown-lv2", "x86_64-linux-gnux32", "aarch64-linux-gnu_ilp32"] {
        assert_agreed(&format!("-mtriple={triple}"), PLAIN, &["%0:_(p0) = G_CONSTANT i32 0"], true);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn only_a_switch_under_sjlj_leads_to_two_landing_pads() {
    let body = "successors: %bb.1, %bb.2\n    BX undef $r0\n  \
        bb.1 (landing-pad):\n    BX_RET 14, $noreg\n  bb.2 (landing-pad):\n    BX_RET 14, $noreg";
    for (terminator, is_sound) in [("switch i32 0, label %a []", true), ("br label %a", false)] {
        let ir = format!(
            "declare i32 @__gxx_personality_v0(...)\n  \
            define void @f() personality ptr @__gxx_personality_v0 {{ {terminator} a: ret void }}"
        );
        assert_agreed("-mtriple=armv7-apple-ios", &ir, &[body], is_sound);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_address_of_each_lea_is_checked() {
    for lea in ["$rax = LEA64r", "$eax = LEA64_32r"] {
        for (scale, offset, is_sound) in [(4, 0u64, true), (3, 0, false), (1, 1 << 32, false)] {
            let line = format!("{lea} undef $rax, {scale}, undef $rcx, {offset}, $noreg");
            assert_agreed("-mtriple=x86_64", PLAIN, &[&line], is_sound);
        }
    }
}

#[test]
fn no_release_can_encode_a_scale_of_three() {
    let text = function("", &["$rax = LEA64r $rax, 3, $rcx, 0, $noreg"]);
    assert_eq!(codes(&x86().check(&text)), ["target_rule"]);
}

#[test]
fn a_triple_names_the_cpu_and_an_unknown_one_is_no_default() {
    let checked = |architecture: &str, line: &str| {
        let text =
            format!("# RUN: llc -mtriple={architecture}-amd-amdhsa %s\n") + &function("", &[line]);
        Checker::new().with_llvm(LlvmVersion::new(22)).fix(&text, AUTOMATIC).report
    };
    let wait = "S_WAITCNT .Vmcnt_2_Lgkmcnt_1";
    for (architecture, fixed) in [
        ("amdgpu11.00", "S_WAITCNT 2071"),
        ("amdgpu11", "S_WAITCNT 2071"),
        ("amdgpu9.0a", "S_WAITCNT 370"),
        ("amdgpu9.4", "S_WAITCNT 370"),
        ("amdgpu1100", wait),
    ] {
        assert!(checked(architecture, wait).text().contains(fixed), "{architecture}");
    }
    let two_scalars = "$vgpr0 = V_AND_B32_e64 $sgpr0, $sgpr1, implicit $exec";
    assert_eq!(codes(&checked("amdgpu9.00", two_scalars)), ["target_rule"]);
    assert!(!checked("amdgpu10.30", two_scalars).has_errors());
}
