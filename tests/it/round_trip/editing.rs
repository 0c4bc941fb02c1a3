//! The editing API. Each test shows the lines that its edit changed, which must be all of them.

use mirkit::model::{
    Function, InstId, Instruction, Ir, LiveIn, Position, Register, RegisterOperand, StackObjectKind,
};

use super::module;

const TEXT: &str = "\
name:   f # odd spacing everywhere
registers:
    - {id: 0,class: gpr}
body: |
   bb.0:
      liveins:  $a

      ; About FIRST.
      %0  = FIRST $a ; trailing
      HEAD  {
        MEMBER  %0
      }
      LAST  %7
";

fn instruction(text: &str) -> Instruction {
    text.parse().unwrap()
}

fn find(function: &Function, opcode: &str) -> InstId {
    function.instructions().find(|&id| function[id].opcode == opcode).unwrap()
}

/// The lines that `edit` removes from `text` and adds to it.
#[track_caller]
fn changes_in(text: &str, edit: impl FnOnce(&mut Function)) -> Vec<String> {
    let mut edited = module(text);
    edit(edited.function_mut("f").unwrap());
    let printed = edited.to_string();
    assert_eq!(module(&printed), edited);
    let diff = similar::TextDiff::from_lines(text, &printed);
    let changed =
        diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
    changed
        .map(|change| format!("{}{}", change.tag(), change.value().trim_end_matches('\n')))
        .collect()
}

#[track_caller]
fn changes(edit: impl FnOnce(&mut Function)) -> Vec<String> {
    changes_in(TEXT, edit)
}

#[test]
fn an_edited_line_keeps_its_indentation_and_comment() {
    let edit = |function: &mut Function| {
        let id = find(function, "FIRST");
        function[id].operands.push(5.into());
    };
    assert_eq!(
        changes(edit),
        ["-      %0  = FIRST $a ; trailing", "+      %0 = FIRST $a, 5 ; trailing"]
    );
}

#[test]
fn an_edit_that_is_undone_gets_its_spelling_back() {
    let edit = |function: &mut Function| {
        let (id, head) = (find(function, "FIRST"), find(function, "HEAD"));
        let old = std::mem::replace(&mut function[id], instruction("OTHER"));
        function.remove(id);
        function[id] = old;
        function.move_to(id, Position::Before(head));
    };
    assert_eq!(changes(edit), [""; 0]);
}

#[test]
fn a_cursor_does_not_visit_what_it_inserts() {
    let edit = |function: &mut Function| {
        let mut cursor = function.cursor();
        while let Some(id) = cursor.next_instruction() {
            match &*cursor.function()[id].opcode {
                "FIRST" => assert_eq!(cursor.remove(), Some(id)),
                "LAST" => {
                    cursor.insert_after(instruction("LAST 1"));
                    cursor.insert_after(instruction("LAST 2"));
                    cursor.insert_before(instruction("BEFORE"));
                    cursor.replace(instruction("NEW"));
                }
                _ => {}
            }
        }
    };
    assert_eq!(
        changes(edit),
        [
            "-      %0  = FIRST $a ; trailing",
            "-      LAST  %7",
            "+      BEFORE",
            "+      NEW",
            "+      LAST 1",
            "+      LAST 2"
        ]
    );
}

#[test]
fn braces_follow_the_bundle() {
    let insert_after = |opcode| {
        changes(|function| {
            function.insert(Position::After(find(function, opcode)), instruction("NEW"));
        })
    };
    assert_eq!(insert_after("HEAD"), ["+        NEW"]);
    assert_eq!(insert_after("MEMBER"), ["+      NEW"]);
    assert_eq!(
        changes(|function| function.remove(find(function, "HEAD"))),
        ["-      HEAD  {", "-      }"]
    );
    assert_eq!(
        changes(|function| function.remove(find(function, "MEMBER"))),
        ["-      HEAD  {", "-        MEMBER  %0", "-      }", "+      HEAD"]
    );
}

#[test]
fn new_registers_are_above_all_in_use() {
    let edit = |function: &mut Function| {
        assert_eq!(function.add_register("fpr"), Register::Virtual(8));
        let last = find(function, "LAST");
        function[last].operands[0] = RegisterOperand::new(Register::Virtual(20)).into();
        assert_eq!(function.add_register("fpr"), Register::Virtual(21));
        assert_eq!(function.add_stack_object(StackObjectKind::SpillSlot, 8, 4).id, 0);
    };
    assert_eq!(
        changes(edit),
        [
            "+    - { id: 8, class: fpr }",
            "+    - { id: 21, class: fpr }",
            "+stack:",
            "+  - { id: 0, type: spill-slot, size: 8, alignment: 4 }",
            "-      LAST  %7",
            "+      LAST %20",
        ]
    );
}

#[test]
fn splitting_a_block_adds_its_header_and_edge() {
    let edit = |function: &mut Function| {
        let block = function.split_block(find(function, "LAST"));
        function[block].live_ins.push(LiveIn::new("b"));
    };
    assert_eq!(
        changes(edit),
        ["+      successors: %bb.1", "+   ", "+   bb.1:", "+      liveins: $b", "+   "]
    );
}

#[test]
fn defs_and_uses_are_found() {
    let module = module(TEXT);
    let function = module.function("f").unwrap();
    let usage = function.register_usage();
    let places = |operands: &[mirkit::model::OperandId]| {
        Vec::from_iter(operands.iter().map(|it| (it.instruction, it.index)))
    };
    assert_eq!(places(usage.defs(Register::Virtual(0))), [(find(function, "FIRST"), 0)]);
    assert_eq!(places(usage.uses(Register::Virtual(0))), [(find(function, "MEMBER"), 0)]);
    assert_eq!(places(usage.uses(Register::physical("a"))), [(find(function, "FIRST"), 1)]);
    assert!(usage.defs(Register::Virtual(7)).is_empty());
}

#[test]
fn new_lines_end_as_the_file_s_do() {
    let append = |function: &mut Function| {
        function.insert(Position::After(find(function, "LAST")), instruction("NEW"));
    };
    assert_eq!(changes_in(&TEXT.replace('\n', "\r\n"), append), ["+      NEW\r"]);
    assert_eq!(
        changes_in(TEXT.trim_end(), append),
        ["-      LAST  %7", "+      LAST  %7", "+      NEW"]
    );
}

#[test]
fn an_edit_of_the_ir_keeps_its_other_lines() {
    let text = "--- |\n    @a = global i8 0\n\n    @b = global i8 0\n\n...\n";
    let mut edited = module(text);
    let ir = edited.ir_mut().unwrap();
    ir.set_text(&ir.text().replace("@b", "@c"));
    assert_eq!(edited.to_string(), text.replace("@b", "@c"));

    let mut without = module("# RUN: llc\nname: f\n");
    without.set_ir(Some(Ir::new("@a = global i8 0")));
    assert_eq!(without.to_string(), "# RUN: llc\n--- |\n  @a = global i8 0\n...\nname: f\n");
}
