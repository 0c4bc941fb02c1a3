//! Dependences, with llc's verifier and the validator as the judges of the orders that they allow.

use mirkit::analysis::{Analyses, DependenceKind};
use mirkit::edit::{self, Refusal};
use mirkit::model::{Function, InstId};
use mirkit::target::machine::Machine;
use mirkit::target::tables::TableSet;
use mirkit::verify::validate::{Validator, Verdict};
use rayon::prelude::*;

use super::{Input, inputs};

static TABLES: TableSet = TableSet::built_in();

/// Any order that keeps every dependence.
fn random_order(function: &Function, machine: &Machine<'_>, seed: u64) -> Vec<InstId> {
    let analyses = Analyses::new(function, machine).unwrap();
    let (dependences, mut random) = (analyses.dependences(), fastrand::Rng::with_seed(seed));
    let mut order = Vec::new();
    for block in function.blocks() {
        let mut waiting = dependences.instructions(block).to_vec();
        while !waiting.is_empty() {
            let is_ready = |&at: &usize| {
                dependences.of(waiting[at]).iter().all(|it| !waiting.contains(&it.on))
            };
            let ready: Vec<_> = (0..waiting.len()).filter(is_ready).collect();
            order.push(waiting.remove(random.choice(ready).unwrap()));
        }
    }
    order
}

#[test]
#[ignore = "needs llc-22"]
fn any_order_that_keeps_the_dependences_is_valid_and_computes_the_same() {
    let shuffle = |(seed, input): (usize, &Input)| {
        let before = mirkit::parse(&input.text).module;
        let (mut after, machine) = (before.clone(), Machine::of(&before, &TABLES).unwrap());
        let validator = Validator::new(&machine).with_ir(before.ir());
        let mut changed = 0;
        for (old, new) in before.functions().zip(after.functions_mut()) {
            let place = format!("{} of {}", old.name(), input.name);
            let order = random_order(old, &machine, seed as u64);
            assert_eq!(edit::reorder(new, &machine, &order), Ok(()), "{place}");
            let verdict = validator.validate(old, new, None).unwrap();
            assert!(!matches!(verdict, Verdict::Different(_)), "{place}: {verdict}");
            changed += usize::from(old != new);
        }
        let complaint = Input { name: String::new(), text: after.to_string() }.complaint();
        assert_eq!(complaint, None, "{}", input.name);
        changed
    };
    let inputs = inputs();
    let valid = inputs.par_iter().enumerate().filter(|(_, input)| input.complaint().is_none());
    assert!(valid.map(shuffle).sum::<usize>() > inputs.len());
}

fn x86(body: &str) -> (Function, Machine<'static>) {
    let text = format!(
        "# RUN: llc -mtriple=x86_64\nname: f\ntracksRegLiveness: true\nstack:\n  \
         - {{ id: 0, name: '', size: 8 }}\nbody: |\n  bb.0:\n    liveins: $rdi, $esi\n{body}"
    );
    let module = mirkit::parse(text).into_result().unwrap();
    (module.function("f").unwrap().clone(), Machine::of(&module, &TABLES).unwrap())
}

/// Each dependence, but for those of the last instruction, as `later kind earlier`.
fn edges(body: &str) -> Vec<String> {
    let (function, machine) = x86(body);
    let analyses = Analyses::new(&function, &machine).unwrap();
    let all: Vec<_> = function.instructions().collect();
    let mut edges = Vec::new();
    for (later, &id) in all[..all.len() - 1].iter().enumerate() {
        for dependence in analyses.dependences().of(id) {
            let kind = match dependence.kind {
                DependenceKind::Data(it) => format!("reads {}", analyses.view().name(it)),
                DependenceKind::Anti(_) => "anti".into(),
                DependenceKind::Output(_) => "output".into(),
                other => format!("{other:?}"),
            };
            let earlier = all.iter().position(|&it| it == dependence.on).unwrap();
            edges.push(format!("{later} {kind} {earlier}"));
        }
    }
    edges
}

#[test]
fn dead_writes_change_places_but_stay_out_of_a_live_range() {
    let body = "
    $eax = MOV32r0 implicit-def dead $eflags
    $ecx = MOV32r0 implicit-def dead $eflags
    TEST32rr $esi, $esi, implicit-def $eflags
    $al = SETCCr 4, implicit $eflags
    $edx = MOV32r0 implicit-def dead $eflags
    RET64 $eax, $ecx, $edx
";
    assert_eq!(
        edges(body).join(", "),
        "2 output 0, 2 output 1, 3 output 0, 3 reads $eflags 2, 4 output 2, 4 anti 3"
    );
}

#[test]
fn accesses_are_ordered_unless_their_operands_part_them() {
    let body = "
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, $esi :: (store (s32) into %stack.0)
    %0:gr32 = MOV32rm %stack.0, 1, $noreg, 4, $noreg :: (load (s32) from %stack.0 + 4)
    %1:gr32 = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32))
    %2:gr32 = MOV32rm $rdi, 1, $noreg, 4, $noreg :: (volatile load (s32))
    %3:gr32 = MOV32ri 1
    RET64
";
    assert_eq!(edges(body).join(", "), "2 Memory 0, 3 Order 0, 3 Order 1, 3 Order 2");
}

#[test]
fn reorder_takes_bundles_and_debug_values_along_and_refuses_a_wrong_order() {
    let (mut function, machine) = x86("
    $eax = MOV32rr $esi
    DBG_VALUE $eax, $noreg
    BUNDLE implicit-def $ecx, implicit killed $esi {
      $ecx = MOV32rr killed $esi
    }
    RET64 $eax, $ecx
");
    let [copy, _, bundle, _, ret] = function.instructions().collect::<Vec<_>>()[..] else {
        panic!()
    };
    let mut reorder = |order: &[_]| edit::reorder(&mut function, &machine, order);
    assert!(matches!(reorder(&[ret, copy, bundle]), Err(Refusal::Dependence(..))));
    assert!(matches!(reorder(&[copy, copy, ret]), Err(Refusal::NotAnOrder(_))));
    reorder(&[bundle, copy, ret]).unwrap();
    let expected = "
    BUNDLE implicit-def $ecx, implicit $esi {
      $ecx = MOV32rr $esi
    }
    $eax = MOV32rr $esi
    DBG_VALUE $eax, $noreg
    RET64 $eax, $ecx
";
    assert!(function.to_string().ends_with(expected), "{function}");
}
