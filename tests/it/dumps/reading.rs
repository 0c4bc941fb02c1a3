//! Commands that take a dump as people paste it. These need no LLVM.

use crate::support::{Finished, Run, mirkit};

const LOG: &str = "\
[3/9] Building C object twice.o
*** IR Dump After Module Verifier (verify) ***
define i32 @_Z5twicei(i32 %x) {
body:
  ret i32 %x
}
# *** IR Dump After Two-Address instruction pass (twoaddressinstruction) ***:
# Machine code for function _Z5twicei: NoPHIs, TracksLiveness
Function Live Ins: $edi in %0

bb.0.body:
  liveins: $edi
  %0:gr32 = COPY $edi
  %1:gr32 = COPY %0:gr32
  %1:gr32 = ADD32rr %1:gr32(tied-def 0), %0:gr32, implicit-def dead $eflags
  $eax = COPY %1:gr32
  RET 0, $eax

# End machine code for function _Z5twicei.

warning: something else
# *** IR Dump After Register Coalescer (register-coalescer) ***:
# Machine code for function _Z5twicei: NoPHIs, TracksLiveness
Function Live Ins: $edi in %0

0B\tbb.0.body:
\t  liveins: $edi
16B\t  %1:gr32 = COPY $edi
48B\t  %1:gr32 = ADD32rr %1:gr32(tied-def 0), %1:gr32, implicit-def dead $eflags
64B\t  $eax = COPY %1:gr32
80B\t  RET 0, $eax

# End machine code for function _Z5twicei.
";

fn run(arguments: &str, log: &str) -> Finished {
    mirkit(arguments.split(' ')).arg("-").run_on(log)
}

#[test]
fn a_log_lists_its_stages_and_gives_the_one_that_is_asked_for() {
    let listed = run("passes", LOG).exits(0).stdout;
    assert_eq!(listed, "twoaddressinstruction,0\nregister-coalescer,0\n# function: twice(int)\n");

    let last = run("import", LOG).exits(0);
    assert!(last.stdout.contains("    %1:gr32 = ADD32rr %1, %1, implicit-def dead $eflags\n"));
    assert!(last.stderr.contains("last stage") && last.stderr.contains("taken to be x86_64"));
    let first = run("import --function twice --pass twoaddressinstruction", LOG).exits(0).stdout;
    assert!(first.contains("ADD32rr %1, %0,") && first.contains("virtual-reg: '%0'"), "{first}");
    run("check", &first).exits(0);

    for (arguments, words) in [
        ("import --pass register-coalescr", "did you mean `register-coalescer`?"),
        ("import --pass register-coalescer,1", "no dump for `register-coalescer,1`"),
        ("import --function twine", "did you mean `twice`?"),
        ("diff --pass twoaddressinstruction", "no dump before"),
        ("check --fix", "`mirkit import`"),
        ("fmt", "`mirkit import`"),
    ] {
        let refusal = run(arguments, LOG).exits(1);
        assert!(refusal.stderr.contains(words) && refusal.stdout.is_empty(), "{refusal:?}");
    }
    assert!(run("cfg --pass greedy", &first).exits(2).stderr.contains("<stdin> is MIR"));
    assert!(run("import", &first).exits(1).stderr.contains("is MIR already"));
}

#[test]
fn findings_and_hunks_point_at_the_lines_of_the_log() {
    let misspelt = LOG.replace("64B\t  $eax", "64B\t  $eaz");
    let found = run("check --target x86_64 --format short", &misspelt).exits(1).stdout;
    assert!(found.starts_with("<stdin>:30:7: error: ") && found.contains("eaz"), "{found}");
    run("check", LOG).exits(0);

    let broken = run("cfg", &LOG.replace("80B\t  RET 0,", "80B\t  RET 0 0,")).exits(1).stderr;
    assert!(broken.contains("<stdin>:31:"), "{broken}");

    let unclosed = LOG.replace("bb.0.body:", "bb.0.body").replace("80B", "72B\tbb.1:\n80B");
    assert!(run("cfg", &unclosed).exits(1).stderr.contains("<stdin>:26:"));

    let diff = run("diff --bodies -U0 --pass register-coalescer", LOG).exits(1).stdout;
    assert!(diff.contains("@@ -14 +29 @@") && diff.contains("-    %1:gr32 = COPY %0\n"), "{diff}");
    assert!(run("cfg", LOG).exits(0).stdout.contains("ADD32rr"));

    let trace = run("trace --format text", LOG).exits(0).stdout;
    assert!(trace.contains("# twice(int) after register-coalescer,0: 5 -> 4 instructions"));
}

#[test]
fn the_verifier_and_pressure_read_a_dump() {
    let undefined = LOG.replace("16B\t  %1:gr32 = COPY $edi", "16B\t  %1:gr32 = COPY $edx");
    let found = run("check --format short", &undefined).exits(1).stdout;
    assert!(found.starts_with("<stdin>:28:22: error: `$edx`"), "{found}");
    let labelled = LOG.replace("64B", "56B\t  EH_LABEL <mcsymbol >\n64B");
    assert_eq!(run("check", &labelled).exits(0).stdout, "");

    let pressure = run("pressure --pass twoaddressinstruction", LOG).exits(0).stdout;
    assert!(pressure.starts_with("twice(int)") && pressure.contains("peak 2"), "{pressure}");
}

#[test]
fn validate_judges_two_stages_and_shows_the_lines_of_the_log() {
    let right = run("validate --pass register-coalescer", LOG).exits(0).stdout;
    assert!(right.starts_with("twice(int): no difference found"), "{right}");
    let wrong = LOG.replace("64B\t  $eax = COPY %1:gr32", "64B\t  $eax = COPY $edi");
    let wrong = run("validate --pass register-coalescer", &wrong).exits(1).stdout;
    assert!(wrong.contains("<stdin>:3") && wrong.contains("80B"), "{wrong}");
}

#[test]
fn a_paste_reads_as_the_original_does() {
    let wanted = run("import", LOG).exits(0).stdout;
    let each_line = |prefix: &str| LOG.lines().map(|line| format!("{prefix}{line}\n")).collect();
    let stamped = |stamp: fn(usize) -> String| {
        LOG.lines().enumerate().map(|(number, line)| stamp(number) + line + "\n").collect()
    };
    let pastes: [String; 12] = [
        format!("\u{feff}{}", LOG.replace('\n', "  \r\n")),
        format!("It crashes:\n```\n{}\n```", LOG.replace('\t', "    ").trim_end()),
        each_line("    "),
        each_line("> "),
        each_line("2026-01-02T03:04:05.0000000Z "),
        LOG.replace("16B", "\x1b[1;32m16B\x1b[0m"),
        LOG.replace("\n\n", "\n"),
        LOG.replace('\n', "\r"),
        LOG.replace(' ', "\u{a0}"),
        // Each of these widens in the last dump.
        stamped(|line| format!("#7 {}.5 ", 72 + line)),
        stamped(|line| format!("[{:3}s] ", 972 + line)),
        stamped(|line| format!("{}|", 72 + line)),
    ];
    for paste in pastes {
        assert_eq!(run("import", &paste).exits(0).stdout, wanted, "{paste}");
    }
}

#[test]
fn an_odd_encoding_of_a_log_is_named() {
    let spaced = run("check", &LOG.replace(' ', "\u{a0}")).exits(0).stderr;
    assert!(spaced.contains("<stdin>:8: warning: this dump has no-break spaces"), "{spaced}");
    let utf16 = Vec::from_iter(format!("\u{feff}{LOG}").encode_utf16().flat_map(u16::to_le_bytes));
    for command in ["check", "import", "validate", "passes", "fmt"] {
        let refusal = mirkit([command, "-"]).run_on(&utf16).stderr;
        assert_eq!(refusal, "error: <stdin> is UTF-16 text; save it as UTF-8\n");
    }
}

#[test]
fn a_log_that_is_cut_off_gives_its_whole_functions() {
    let cut = run("import", &LOG[..LOG.find("64B").unwrap()]).exits(0);
    assert!(cut.stdout.contains("ADD32rr %1, %0,"));
    assert!(
        cut.stderr.contains("<stdin>:23: warning: this dump of `_Z5twicei` is cut off"),
        "{cut:?}"
    );
    let nothing = run("import", &LOG[..LOG.find("  RET").unwrap()]).exits(1).stderr;
    assert!(nothing.contains("on line 8 has no `# End machine code` line"), "{nothing}");
}

#[test]
fn no_damage_to_a_dump_is_a_crash() {
    let framed = LOG.replace("Function Live", "  fi#0: size=4, align=4\nFunction Live");
    let odd = framed.replace(
        "  RET 0, $eax\n\n# End machine code for function _Z5twicei.\n\nw",
        "  INLINEASM &\"é\" [attdialect], $0:[imm], 1; é.c:1 {\n  C %stack.0.é x, <regmask $é and 2 more...>\n  }\n  \
         DBG_VALUE 0, $noreg, !\"é\", !DIExpression(), debug-location !1; é line no:1\n\
         # End machine code for function _Z5twicei.\nw",
    );
    let arguments = "import --llvm 22 --target x86_64 --pass twoaddressinstruction";
    assert!(
        run(arguments, &odd)
            .exits(0)
            .stdout
            .contains("!DILocalVariable(name: \"\\C3\\A9\", line: 1,")
    );
    let (start, end) = (odd.find("  INLINEASM").unwrap(), odd.find("# End").unwrap());
    for (at, _) in odd[start..end].char_indices().step_by(3) {
        let damaged = format!("{}\n{}", &odd[..start + at], &odd[end..]);
        assert!(matches!(run(arguments, &damaged).code, 0 | 1), "{damaged}");
    }
}

#[test]
fn mir_that_quotes_a_dump_is_still_mir() {
    let text =
        "# *** IR Dump After X (x) ***:\n# Machine code for function f: IsSSA\n# bb.0:\nname: f\n";
    assert!(run("import", text).exits(1).stderr.contains("is MIR already"));
}

#[test]
fn ir_that_quotes_a_dump_is_no_log() {
    let text = "; CHECK: # Machine code for function f:\n; CHECK: *** Bad machine code: X ***\n\
        @s = constant [28 x i8] c\"# Machine code for function \"\ndefine void @f() {\nbb.0:\n  ret void\n}\n";
    assert!(run("check", text).exits(1).stdout.contains("this is LLVM IR, not MIR"));
}

#[test]
fn what_cannot_be_carried_is_said_in_the_file_too() {
    let dump = "# Machine code for function f: NoPHIs, TracksLiveness, NoVRegs\n\
        Constant Pool:\n  cp#0: g-(LPC0+8), align=4\n\nbb.0:\n  \
        $r0 = LDRi12 %const.0, 0, 14, $noreg :: (load (s32) from constant-pool, !tbaa !9)\n  \
        BL @g, <regmask $r1 $r9 and 3 more...>, implicit-def $lr, implicit $sp\n\
        # End machine code for function f.\n";
    let imported = run("import", dump).exits(0);
    for words in ["`g-(LPC0+8)` cannot be written", "register mask is cut short", "!tbaa"] {
        assert!(imported.stderr.contains(words) && imported.stdout.contains(words), "{imported:?}");
    }
    assert!(imported.stdout.contains("ptr @lost.constant"));
}
