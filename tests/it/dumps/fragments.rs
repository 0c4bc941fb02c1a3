//! Parts of a dump, without the lines around them.

use crate::support::{Run, llvm, mirkit};

const BLOCKS: &str = "\
96B\tbb.3.loop:
\t; predecessors: %bb.2, %bb.3
\t  successors: %bb.3(0x7c000000), %bb.4(0x04000000); %bb.3(96.88%), %bb.4(3.12%)

112B\t  %5:gr32 = ADD32rm %5:gr32(tied-def 0), %stack.1.sum, 1, $noreg, 0, $noreg, implicit-def $eflags :: (load (s32) from %ir.sum)
128B\t  %6:fr64 = MOVSDrm_alt $rip, 1, $noreg, %const.0, $noreg
144B\t  MOV32mr $rip, 1, $noreg, @total, $noreg, %1:gr32
160B\t  JCC_1 %bb.3, 5, implicit $eflags
";

fn fragments() -> [String; 3] {
    let instructions = &BLOCKS[BLOCKS.find("112B").unwrap()..];
    [
        BLOCKS.to_owned(),
        instructions.to_owned(),
        format!("It costs $5:\n```\n...\n{BLOCKS}...\n```\nWhy?\n"),
    ]
}

#[test]
fn a_fragment_is_checked_as_far_as_it_goes() {
    for fragment in fragments() {
        let checked = mirkit(["check", "-"]).run_on(&fragment).exits(0);
        assert!(
            checked.stdout.is_empty() && checked.stderr.contains("part of a dump"),
            "{checked:?}"
        );
        let wrong = fragment.replace("%1:gr32", "%1:gr64");
        let found = mirkit(["check", "--format=short", "-"]).run_on(&wrong).exits(1).stdout;
        let line = 1 + wrong.lines().position(|line| line.starts_with("144B")).unwrap();
        assert!(
            found.starts_with(&format!("<stdin>:{line}:")) && found.lines().count() == 1,
            "{found}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_fragment_imports_with_stubs_for_its_names() {
    let mir = mirkit(["import", "-"]).run_on(BLOCKS.replace("%1:gr32", "%5:gr32")).exits(0).stdout;
    assert!(mir.contains("bb.4:") && mir.contains("name: sum"), "{mir}");
    llvm("llc", 22).args(["-x", "mir", "-run-pass=none", "-o", "-"]).run_on(&mir).exits(0);
}
