//! Laws that hold for any function.

use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Validator, Verdict};
use proptest::prelude::*;

use super::{judge, machine};

const REGISTERS: [&str; 6] = ["$ebx", "$ebp", "$r12d", "$r13d", "$r14d", "$r15d"];
const BLOCKS: usize = 5;

/// A kind of instruction and its two registers.
type Line = (usize, usize, usize);
/// Lines, and a condition on a register with the block for each outcome.
type Block = (Vec<Line>, Option<(usize, u8, usize, usize)>);

fn blocks() -> impl Strategy<Value = Vec<Block>> {
    let (register, block) = (|| 0..REGISTERS.len(), || 0..BLOCKS);
    let lines = prop::collection::vec((0..7usize, register(), register()), 0..5);
    let branch = prop::option::weighted(0.75, (register(), 0..16u8, block(), block()));
    prop::collection::vec((lines, branch), BLOCKS)
}

fn shuffled(count: usize) -> impl Strategy<Value = Vec<usize>> {
    Just(Vec::from_iter(0..count)).prop_shuffle()
}

/// The function with its registers called `names` and its blocks in `order`.
fn spell(blocks: &[Block], names: &[String], order: &[usize], inverts: bool) -> String {
    let mut text = "name: f\nbody: |\n  bb.9:\n".to_owned();
    let mut add = |line: String| {
        text += &format!("{}{line}\n", if line.starts_with("bb.") { "  " } else { "    " })
    };
    names.iter().enumerate().for_each(|(at, name)| {
        add(format!("{name} = MOV32rm $rdi, 1, $noreg, {}, $noreg", at * 4))
    });
    add("JMP_1 %bb.0".into());
    for &number in order {
        let (lines, branch) = &blocks[number];
        add(format!("bb.{number}:"));
        for (kind, one, other) in
            lines.iter().map(|&(kind, one, other)| (kind, &names[one], &names[other]))
        {
            add(match kind {
                0 => format!("{one} = COPY {other}"),
                1 => format!("{one} = SUB32rr {one}, {other}, implicit-def dead $eflags"),
                2 => format!("{one} = IMUL32rr {one}, {other}, implicit-def dead $eflags"),
                3 => format!("{one} = MOV32rm $noreg, 1, $noreg, @g, $noreg"),
                4 => format!("MOV32mr $noreg, 1, $noreg, @g, $noreg, {other}"),
                5 => format!("{one} = IMPLICIT_DEF"),
                _ => "CALL64pcrel32 &h, csr_64, implicit $rsp".into(),
            });
        }
        let Some((register, condition, yes, no)) = *branch else {
            add(format!("$eax = COPY {}", names[0]));
            add("RET64 $eax".into());
            continue;
        };
        let (condition, yes, no) =
            if inverts { (condition ^ 1, no, yes) } else { (condition, yes, no) };
        add(format!("CMP32ri {}, 9, implicit-def $eflags", names[register]));
        add(format!("JCC_1 %bb.{yes}, {condition}, implicit $eflags"));
        add(format!("JMP_1 %bb.{no}"));
    }
    text
}

fn verdict(before: &str, after: &str) -> Verdict {
    let set = TableSet::built_in();
    judge(&Validator::new(&machine(&set, "x86_64")), before, after, Some("greedy"))
}

fn as_written(blocks: &[Block]) -> String {
    let names: Vec<_> = (0..REGISTERS.len()).map(|it| format!("%{it}:gr32")).collect();
    spell(blocks, &names, &Vec::from_iter(0..BLOCKS), false)
}

/// Whether some run returns with no second lap and no branch on an undefined value. The search
/// must find such a path, and may miss others. Values lie near the 9 that branches compare with.
fn returns_directly(blocks: &[Block]) -> bool {
    let mut random = fastrand::Rng::with_seed(0);
    let mut any = || random.choice([i32::MIN, -1, 0, 1, 3, 8, 9, 10, 11]);
    let mut run = || {
        let (mut values, mut global, mut at) = (REGISTERS.map(|_| any()), any(), 0);
        let mut is_visited = [false; BLOCKS];
        while !std::mem::replace(&mut is_visited[at], true) {
            let (lines, branch) = &blocks[at];
            for &(kind, one, other) in lines {
                let both = values[one].zip(values[other]);
                match kind {
                    0 => values[one] = values[other],
                    1 => values[one] = both.map(|(a, b)| a.wrapping_sub(b)),
                    2 => values[one] = both.map(|(a, b)| a.wrapping_mul(b)),
                    3 => values[one] = global,
                    4 => global = values[other],
                    5 => values[one] = None,
                    _ => global = any(),
                }
            }
            let Some((register, condition, yes, no)) = *branch else { return true };
            let Some(value) = values[register] else { return false };
            at = if holds(condition, value) { yes } else { no };
        }
        false
    };
    (0..1000).any(|_| run())
}

/// Whether x86's `condition` holds after `value` has been compared with 9.
fn holds(condition: u8, value: i32) -> bool {
    let ((rest, overflows), unsigned) = (value.overflowing_sub(9), value.cast_unsigned());
    let is_even = (rest as u8).count_ones().is_multiple_of(2);
    let tests = [
        overflows,
        unsigned < 9,
        rest == 0,
        unsigned <= 9,
        rest < 0,
        is_even,
        value < 9,
        value <= 9,
    ];
    tests[usize::from(condition / 2)] != (condition % 2 == 1)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn renaming_registers_and_reordering_blocks_makes_no_difference(
        blocks in blocks(),
        names in shuffled(REGISTERS.len()),
        order in shuffled(BLOCKS),
        inverts: bool,
    ) {
        let names: Vec<_> = names.into_iter().map(|it| REGISTERS[it].to_owned()).collect();
        let (before, after) = (as_written(&blocks), spell(&blocks, &names, &order, inverts));
        let verdict = verdict(&before, &after);
        match &verdict {
            Verdict::NoDifference(_) => {}
            Verdict::CannotTell(why) if why.reason.code() == "unseen" && !returns_directly(&blocks) => {}
            // Most edges may lead to a loop whose condition never changes.
Verdict::CannotTell(why) if why.reason.code() == "coverage" => {}
_ => prop_assert!(false, "{verdict}\n{before}\n{after}"),
        }
    }

    #[test]
    fn a_further_store_in_the_first_block_is_found_and_always_in_the_same_way(blocks in blocks()) {
        let mut blocks: Vec<Block> = blocks;
        blocks[0].0.push((6, 0, 0));
        let before = as_written(&blocks);
        let after = before.replace("bb.0:\n", "bb.0:\n    MOV32mi $noreg, 1, $noreg, @other, $noreg, 1\n");
        let found = verdict(&before, &after);
        prop_assert!(matches!(found, Verdict::Different(_)), "{found}\n{before}");
        prop_assert_eq!(found, verdict(&before, &after));
    }
}
