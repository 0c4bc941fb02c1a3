//! The edits that keep a function valid, with llc's verifier as the judge.

use std::collections::BTreeMap;

use mirkit::analysis::{Analyses, Graph};
use mirkit::edit::{self, Refusal};
use mirkit::model::{BlockId, Function, Module, Register};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use rayon::prelude::*;

use super::{Input, inputs};
use crate::support::{fixture, read};

static TABLES: TableSet = TableSet::built_in();

/// Tries one edit at a place that `pick` chooses, and returns its name.
fn try_an_edit(
    function: &mut Function,
    machine: &Machine<'_>,
    mut pick: impl FnMut(usize) -> usize,
) -> Option<(&'static str, Result<(), Refusal>)> {
    let graph = Graph::new(function, machine.tables()).unwrap();
    let kind = pick(6);
    let mut any = |blocks: &[BlockId]| blocks.get(pick(blocks.len().max(1))).copied();
    let from = any(graph.blocks())?;
    Some(match kind {
        0 => (
            "split_edge",
            edit::split_edge(function, machine, from, any(graph.successors(from))?).map(drop),
        ),
        1 => {
            let (old, new) = (any(graph.successors(from))?, any(graph.blocks())?);
            ("retarget_edge", edit::retarget_edge(function, machine, from, old, new))
        }
        2 => ("remove_block", edit::remove_block(function, machine, from)),
        3 => {
            let first = function
                .instructions_in(from)
                .nth(pick(function.instructions_in(from).count().max(1)))?;
            ("split_block", edit::split_block(function, machine, first).map(drop))
        }
        4 => {
            let registers: Vec<_> = function.declarations().iter().map(|it| it.0).collect();
            let old = *registers.get(pick(registers.len().max(1)))?;
            let new = registers.get(pick(2 * registers.len())).copied();
            let fresh = Register::Named(format!("r{}", pick(1 << 30)).into());
            (
                "replace_register",
                edit::replace_register(function, machine, old, new.unwrap_or(fresh)),
            )
        }
        _ => (
            "recompute_kill_flags",
            edit::recompute_kill_flags(function, machine).map_err(Refusal::from),
        ),
    })
}

#[test]
#[ignore = "needs llc-22"]
fn random_edits_keep_a_function_valid() {
    let edit_all = |(seed, input): (usize, &Input)| {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let (mut module, mut made) = (mirkit::parse(&input.text).module, Vec::new());
        let machine = Machine::of(&module, &TABLES).unwrap();
        for function in module.functions_mut() {
            for _ in 0..40 {
                let before = function.clone();
                match try_an_edit(function, &machine, |count| random.usize(..count)) {
                    Some((name, Ok(()))) => made.push(name),
                    _ => assert_eq!(*function, before, "a refusal changed {}", input.name),
                }
            }
        }
        let complaint = Input { name: String::new(), text: module.to_string() }.complaint();
        (made, complaint.map(|complaint| format!("{}: {complaint}", input.name)))
    };
    let inputs = inputs();
    let valid = inputs.par_iter().filter(|input| input.complaint().is_none()).collect::<Vec<_>>();
    let (made, complaints): (Vec<_>, Vec<_>) =
        valid.into_par_iter().enumerate().map(edit_all).unzip();
    let complaints: Vec<_> = complaints.into_iter().flatten().collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
    let mut counts = BTreeMap::new();
    made.into_iter().flatten().for_each(|name| *counts.entry(name).or_insert(0) += 1);
    assert!(counts.len() == 6 && counts.values().all(|&count| count >= 20), "{counts:?}");
}

/// The only function of `text`, after `edit` has had its blocks by number.
fn edited(
    text: &str,
    edit: impl FnOnce(&mut Function, &Machine<'_>, &[BlockId]) -> Result<(), Refusal>,
) -> Result<String, Refusal> {
    let mut module: Module = mirkit::parse(text).into_result().unwrap();
    let machine = Machine::of(&module, &TABLES).unwrap();
    let function = module.functions_mut().next().unwrap();
    let blocks: Vec<_> = function.blocks().collect();
    edit(function, &machine, &blocks).map(|()| module.to_string())
}

const WITH_KEYS: &str = "\
# RUN: llc -mtriple=x86_64
name: f
frameInfo:
  savePoint: '%bb.0'
  restorePoint: '%bb.0'
callSites:
  - { bb: 0, offset: 1, fwdArgRegs: [] }
jumpTable:
  kind: block-address
  entries:
    - id: 0
      blocks: [ '%bb.1', '%bb.2', '%bb.1' ]
body: |
  bb.0:
    successors: %bb.1, %bb.2, %bb.3
    NOOP
    CALL64r $rax, csr_64
    JMP64m $noreg, 8, $rbx, %jump-table.0, $noreg
  bb.1:
    RET64
  bb.2:
    RET64
  bb.3 (landing-pad):
    RET64
";

#[test]
fn a_split_moves_the_keys_that_name_what_it_moved() {
    let split_at = |index| {
        edited(WITH_KEYS, |function, machine, _| {
            let first = function.instructions().nth(index).unwrap();
            edit::split_block(function, machine, first).map(drop)
        })
        .unwrap()
    };
    let before_call = split_at(1);
    for words in [
        "savePoint: '%bb.0'",
        "'%bb.4'\ncallSites",
        "bb: 1, offset: 0",
        "bb.0:\n    successors: %bb.4\n",
    ] {
        assert!(before_call.contains(words), "no `{words}` in\n{before_call}");
    }
    // The edge to the landing pad is the call's.
    assert!(split_at(2).contains("bb.0:\n    successors: %bb.4, %bb.3\n"), "{}", split_at(2));
}

#[test]
fn an_edge_of_a_jump_table_moves_with_its_entries() {
    let split = |to: usize| {
        edited(WITH_KEYS, |it, machine, blocks| {
            edit::split_edge(it, machine, blocks[0], blocks[to]).map(drop)
        })
    };
    let text = split(1).unwrap();
    assert!(
        text.contains("[ '%bb.4', '%bb.2', '%bb.4' ]") && text.ends_with("JMP_1 %bb.1\n"),
        "{text}"
    );
    assert!(matches!(split(3), Err(Refusal::NotABranch(..))));
    assert!(matches!(split(0), Err(Refusal::NoEdge(..))));
}

#[test]
fn an_edit_that_would_break_the_function_is_refused() {
    let (sum, number) = (read(fixture("analysis/sum.mir")), Register::Virtual);
    let past_the_loop = edited(&sum, |it, machine, blocks| {
        edit::retarget_edge(it, machine, blocks[0], blocks[1], blocks[2])
    });
    assert_eq!(past_the_loop, Err(Refusal::Undefined(number(4))));
    let replace =
        |old, new| edited(&sum, |it, machine, _| edit::replace_register(it, machine, old, new));
    assert_eq!(replace(number(0), number(1)), Err(Refusal::SecondDef(number(1))));
    assert_eq!(
        replace(number(0), Register::physical("eax")),
        Err(Refusal::NotVirtual(Register::physical("eax")))
    );
    let among_phis = edited(&sum, |it, machine, blocks| {
        let second = it.instructions_in(blocks[1]).nth(1).unwrap();
        edit::split_block(it, machine, second).map(drop)
    });
    assert_eq!(among_phis, Err(Refusal::NoBoundary));
}

#[test]
fn a_replaced_register_gets_a_class_that_suits_both_and_loses_stale_kills() {
    let text = "name: f\nliveins:\n  - { reg: '$edi', virtual-reg: '%0' }\nbody: |\n  bb.0:\n    \
        %1:gr32 = COPY $edi\n    $eax = COPY killed %1\n    $ecx = COPY %0:gr32_abcd\n    RET64\n";
    let replaced = edited(text, |it, machine, _| {
        edit::replace_register(it, machine, Register::Virtual(0), Register::Virtual(1))
    });
    let expected =
        text.replace("%0", "%1").replace("%1:gr32 ", "%1:gr32_abcd ").replace("killed ", "");
    assert_eq!(replaced.unwrap(), expected);
}

#[test]
fn what_the_caller_reads_is_not_dead() {
    let is_dead = |triple: &str, keys: &str, lines: &str| {
        let text =
            format!("# RUN: llc -mtriple={triple}\nname: f\n{keys}body: |\n  bb.0:\n{lines}");
        let module = mirkit::parse(&text).into_result().unwrap();
        let machine = Machine::of(&module, &TABLES).unwrap();
        let function = module.functions().next().unwrap();
        let analyses = Analyses::new(function, &machine).unwrap();
        let (view, first) = (analyses.view(), function.instructions().next().unwrap());
        analyses.liveness().is_dead(view, first, view.accesses(first)[0])
    };
    let unread = "    $w8 = MOVZWi 1, 0\n    RET undef $lr\n";
    assert!(is_dead("aarch64", "", unread));
    assert!(!is_dead("aarch64", "isOutlined: true\n", unread));

    let restore = "    $sgpr36 = V_READLANE_B32 undef $vgpr1, 0\n    SI_RETURN\n";
    assert!(is_dead("amdgcn", "", restore));
    assert!(!is_dead("amdgcn", "", &format!("    liveins: $sgpr36\n{restore}")));
}
