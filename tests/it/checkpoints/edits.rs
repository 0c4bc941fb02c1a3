//! Each kind of edit, before, during and after register allocation, in a program that is then run.

use super::{CHECKPOINT, Desk, OBJECT};

const VIRTUAL: [&str; 4] =
    ["finalize-isel", "phi-node-elimination", "machine-scheduler", "greedy,1"];
const PHYSICAL: [&str; 2] = ["virtregrewriter", "prologepilog"];

pub(super) const STORE_A: &str =
    "MOV32mi $rip, 1, $noreg, @a, $noreg, 1111 :: (volatile store (s32) into @a)";
pub(super) const STORE_B: &str =
    "MOV32mi $rip, 1, $noreg, @b, $noreg, 2222 :: (volatile store (s32) into @b)";
/// The last instruction but the return in the block that `work` goes through.
const STORE_PATH: &str =
    "MOV32mi $rip, 1, $noreg, @path, $noreg, 2 :: (volatile store (s32) into @path)";
const CALL: &str = "CALL64pcrel32 @count, csr_64, implicit $rsp, implicit $ssp, implicit-def $rsp, implicit-def $ssp";
const ADJUSTS: &str = "implicit-def dead $rsp, implicit-def dead $eflags, implicit-def dead $ssp, implicit $rsp, implicit $ssp";

pub(super) fn lines(lines: &[&str]) -> String {
    lines.join("\n    ")
}

#[track_caller]
fn prints(passes: &[&str], expected: &str, edit: impl Fn(&Desk)) {
    let desk = Desk::with("program.ll");
    for pass in passes {
        desk.stop(&format!("--after {pass}"), OBJECT);
        edit(&desk);
        desk.resume("").exits(0);
        assert_eq!(desk.execute().stdout.trim(), expected, "after {pass}");
    }
}

fn everywhere() -> Vec<&'static str> {
    [&VIRTUAL[..], &PHYSICAL].concat()
}

/// Replaces `old` in the document of `work`.
pub(super) fn edit_work(desk: &Desk, old: &str, new: &str) -> usize {
    let text = desk.text(CHECKPOINT);
    let start = text.find("name:            work").unwrap();
    let at = start + text[start..].find(old).unwrap();
    desk.write(CHECKPOINT, [&text[..at], new, &text[at + old.len()..]].concat());
    text[..at].matches('\n').count() + 1
}

#[test]
#[ignore = "needs LLVM 22"]
fn instructions_are_changed_inserted_removed_and_moved() {
    prints(&everywhere(), "a=7 b=0 path=1111 calls=5", |desk| {
        desk.edit(STORE_B, "");
        desk.edit(
            STORE_PATH,
            &lines(&[&STORE_A.replace("@a", "@path"), &STORE_A.replace("1111", "7")]),
        );
        let add = "ADD32mi $rip, 1, $noreg, @calls, $noreg, 5, implicit-def dead $eflags";
        edit_work(desk, STORE_A, &lines(&[add, STORE_PATH]));
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_new_virtual_register_is_allocated() {
    prints(&VIRTUAL, "a=9 b=-5 path=2 calls=0", |desk| {
        desk.edit(
            STORE_A,
            &lines(&["%fresh:gr32 = MOV32ri 9", "MOV32mr $rip, 1, $noreg, @a, $noreg, %fresh"]),
        );
        // The argument now lives longer, into another block.
        desk.edit(
            STORE_PATH,
            &lines(&[
                STORE_PATH,
                "%900:gr32 = COPY %0",
                "MOV32mr $rip, 1, $noreg, @b, $noreg, %900",
            ]),
        );
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_new_stack_object_holds_a_value() {
    prints(&everywhere()[..5], "a=1111 b=77 path=2 calls=0", |desk| {
        edit_work(desk, "stack:           []", "stack:\n  - { id: 3, size: 4, alignment: 4 }");
        let through_the_stack = [
            "MOV32mi %stack.3, 1, $noreg, 0, $noreg, 77",
            "$ecx = MOV32rm %stack.3, 1, $noreg, 0, $noreg",
            "MOV32mr $rip, 1, $noreg, @b, $noreg, $ecx",
        ];
        desk.edit(STORE_B, &lines(&through_the_stack));
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_new_call_is_made() {
    let (down, up) = (
        format!("ADJCALLSTACKDOWN64 0, 0, 0, {ADJUSTS}"),
        format!("ADJCALLSTACKUP64 0, 0, {ADJUSTS}"),
    );
    let before_the_frame = [&everywhere()[..5], &["shrink-wrap"]].concat();
    prints(&before_the_frame, "a=1111 b=2222 path=2 calls=1", |desk| {
        desk.edit(STORE_PATH, &lines(&[STORE_PATH, &down, CALL, &up]));
    });
    prints(&["prologepilog"], "a=1111 b=2222 path=2 calls=1", |desk| {
        desk.edit(STORE_PATH, &lines(&[STORE_PATH, CALL]));
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_branch_is_retargeted_through_a_new_block() {
    prints(&everywhere(), "a=3 b=2222 path=1 calls=1", |desk| {
        desk.edit("JCC_1 %bb.2", "JCC_1 %bb.7");
        desk.edit("%bb.2(0x30000000)", "%bb.7(0x30000000)");
        let detour = lines(&["bb.7 (align 16):", &STORE_A.replace("1111", "3"), "JMP_1 %bb.1"]);
        desk.edit("bb.2.no:", &format!("{detour}\n  bb.2.no:"));
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_block_is_removed() {
    prints(&everywhere(), "a=1111 b=2222 path=1 calls=1", |desk| {
        desk.edit("JCC_1 %bb.2, 14, ", "; ");
        desk.edit("%bb.1(0x50000000), %bb.2(0x30000000)", "%bb.1");
        desk.edit(&lines(&["bb.2.no:", STORE_PATH, "RET 0"]), "");
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_live_in_is_added() {
    prints(&["machine-scheduler", "greedy,1"], "a=1111 b=6 path=2 calls=0", |desk| {
        desk.edit(STORE_B, "$r8d = MOV32ri 6");
        desk.edit(
            "bb.2.no:",
            &lines(&["bb.2.no:", "liveins: $r8d", "MOV32mr $rip, 1, $noreg, @b, $noreg, $r8d"]),
        );
    });
    prints(&PHYSICAL, "a=1111 b=-5 path=2 calls=0", |desk| {
        desk.edit("TEST32rr killed ", "TEST32rr ");
        desk.edit(
            "bb.2.no:",
            &lines(&["bb.2.no:", "liveins: $edi", "MOV32mr $rip, 1, $noreg, @b, $noreg, $edi"]),
        );
    });
}

#[test]
#[ignore = "needs LLVM 22"]
fn constants_and_jump_tables_are_changed() {
    let desk = Desk::with("tables.ll");
    for (old, new, status) in
        [("4.250000e+01", "5.7e+01", 57), ("'%bb.4', '%bb.5'", "'%bb.5', '%bb.4'", 13)]
    {
        desk.stop("--after greedy,1", OBJECT);
        desk.edit(old, new);
        desk.resume("").exits(0);
        desk.execute().exits(status);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn stopping_again_keeps_earlier_edits() {
    for options in ["", "--no-bridge"] {
        let desk = Desk::with("program.ll");
        desk.stop(&format!("--after finalize-isel {options}"), OBJECT);
        desk.edit(STORE_A, &STORE_A.replace("1111", "1"));
        desk.mirkit(&format!(
            "resume {options} {CHECKPOINT} --before prologepilog -o {CHECKPOINT}"
        ))
        .exits(0);
        assert!(desk.text(CHECKPOINT).contains("@a, $noreg, 1 ::"));
        desk.edit(STORE_B, &STORE_B.replace("2222", "2"));
        desk.refusal(&format!("{options} --after machine-cse"), "is no later");
        desk.resume(options).exits(0);
        assert_eq!(desk.execute().stdout, "a=1 b=2 path=2 calls=0\n");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_caller_is_edited_although_its_callees_edit_changes_its_register_mask() {
    let desk = Desk::with("portable.ll");
    for options in ["", "--no-bridge"] {
        desk.stop(
            &format!("--after finalize-isel {options}"),
            "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
        );
        let text = desk.text(CHECKPOINT);
        let clobber =
            lines(&["$vgpr9 = V_MOV_B32_e32 77, implicit $exec", "SI_RETURN implicit $vgpr9,"]);
        desk.write(CHECKPOINT, text.replacen("SI_RETURN", &clobber, 1));
        desk.edit(" 1445", " 1446");
        desk.resume("").exits(0);
        let assembly = String::from_utf8(desk.output()).unwrap();
        assert!(assembly.contains("v9, 0x4d") && assembly.contains("0x5a6"), "{assembly}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_spill_slot_that_is_read_again_keeps_its_value() {
    let desk = Desk::with("spills.ll");
    for pass in ["greedy,1", "virtregrewriter"] {
        desk.stop(&format!("--after {pass}"), OBJECT);
        desk.edit(
            "MOV32ri 99",
            "MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)",
        );
        desk.resume("").exits(0);
        desk.execute().exits(7);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_bundle_is_added_and_then_edited() {
    let desk = Desk::with("portable.ll");
    desk.stop("--after machine-scheduler", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100");
    desk.edit("SI_RETURN", &lines(&["BUNDLE {", "S_SLEEP 3", "S_SLEEP 4", "}", "SI_RETURN"]));
    desk.mirkit(&format!("resume {CHECKPOINT} --after greedy,2 -o {CHECKPOINT}")).exits(0);
    desk.edit(
        "BUNDLE {\n      S_SLEEP 3",
        &lines(&["S_SLEEP 2", "BUNDLE {", "S_SLEEP 5", "S_SLEEP 6"]),
    );
    desk.resume("").exits(0);
    let assembly = String::from_utf8(desk.output()).unwrap();
    let sleeps = assembly.lines().filter_map(|line| line.trim().strip_prefix("s_sleep "));
    assert_eq!(sleeps.collect::<String>(), "2564");
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_edited_line_has_the_nomerge_and_mmra_that_it_shows() {
    let desk = Desk::with("unreadable.ll");
    let store = "@flag, $noreg, 1111, mmra !0";
    let later = |edits: &[(&str, &str)]| {
        desk.stop("--after finalize-isel", OBJECT);
        edits.iter().for_each(|(old, new)| _ = desk.edit(old, new));
        desk.mirkit(&format!("resume {CHECKPOINT} --after prologepilog")).exits(0).stdout
    };

    let both = lines(&["@flag, $noreg, 2222, mmra !0", "nomerge MFENCE mmra !0"]);
    let kept = later(&[(&format!("{store} :: (store release (s32) into @flag)"), &both)]);
    assert!(kept.contains(&both), "{kept}");
    let kept = later(&[("@report, csr_64", "&other, csr_64")]);
    assert!(kept.contains("nomerge CALL64pcrel32 &other"), "{kept}");
    let dropped = later(&[(store, "@flag, $noreg, 1111"), ("nomerge CALL", "CALL")]);
    assert!(!dropped.contains("mmra !0 ::") && !dropped.contains("nomerge CALL"), "{dropped}");

    desk.stop("--after finalize-isel", OBJECT);
    let line = desk.edit(store, "@flag, $noreg, 1111, mmra !99");
    assert!(desk.refusal("", "!99").contains(&format!(":{line}: ")));
}
