//! Typed access to the keys around a body, and to the IR.

use mirkit::model::{BlockRef, IrItemKind, IrName, Register, Releases, StackObjectKind};

use super::module;
use crate::support::{fixture, read};

#[test]
fn keys_are_read_into_types() {
    let text = read(fixture("syntax/keys.mir"));
    let module = module(&text);
    let function = module.function("keys").unwrap();

    let registers: Vec<_> = function.registers().collect();
    assert_eq!(Vec::from_iter(registers.iter().map(|it| it.id)), [4, 0]);
    assert_eq!(registers[0].preferred_register, Some(Register::physical("eax")));
    assert_eq!(registers[0].flags, ["WWM_REG"]);
    assert!(text[registers[1].span.unwrap().range()].starts_with("{ id: 0, class: _"));
    assert_eq!(function.live_ins().next().unwrap().virtual_register, Some(Register::Virtual(4)));

    let frame = function.frame_info();
    assert_eq!((frame.stack_size, frame.max_call_frame_size), (24, None));
    assert_eq!((frame.stack_protector.unwrap().id, frame.save_points), (0, vec![BlockRef::new(0)]));
    let fixed = function.fixed_stack_objects().next().unwrap();
    assert_eq!((fixed.kind, fixed.offset, fixed.alignment), (StackObjectKind::SpillSlot, -16, 1));
    let variables = function.stack_objects().next().unwrap().debug_variables;
    assert_eq!(
        Vec::from_iter(variables.iter().map(|it| [it.variable, it.expression, it.location])),
        [["!6", "!DIExpression()", "!8"], ["!9", "!DIExpression(DW_OP_deref)", "!10"]]
    );

    let call = function.call_sites().next().unwrap();
    assert_eq!(call.forwarded_arguments, [(0, Register::physical("edi"))]);
    assert_eq!(call.callee_type_ids, [18043682217572872138]);
    assert_eq!(function.constants().next().unwrap().alignment, Some(8));
    assert_eq!(function.jump_tables().next().unwrap().blocks.len(), 2);
    assert_eq!(function.properties().get("vendorKey").unwrap().as_text().unwrap(), "é\n");
    assert_eq!(module.releases(), Some(Releases::since(22)));
}

#[test]
fn values_are_read_in_every_spelling_that_llc_takes() {
    let module = module(&read(fixture("respelt/keys.mir")));
    let function = module.function("b").unwrap();
    assert!(function.has_property("tracksRegLiveness"));
    assert_eq!(Vec::from_iter(function.registers().map(|it| it.id)), [16, 1]);
    assert_eq!(function.stack_objects().next().unwrap().size, 4);
}

#[test]
fn keys_tell_the_release() {
    let releases = |keys: &str| module(keys).releases();
    assert_eq!(releases("name: f"), Some(Releases::ALL));
    assert_eq!(
        releases("hasEHCatchret: false\nisOutlined: false"),
        Some(Releases::between(17, 20))
    );
    assert_eq!(
        releases("hasEHContTarget: false\nframeInfo: { savePoint: '' }"),
        Some(Releases::between(21, 21))
    );
    assert_eq!(releases("hasEHCatchret: false\nhasEHContTarget: false"), None);
}

#[test]
fn the_names_in_the_ir_are_indexed() {
    let module = module(&read(fixture("syntax/keys.mir")));
    let ir = module.ir().unwrap();
    assert_eq!(ir.triple(), Some("aarch64"));
    let items = ir.items();
    assert_eq!(
        Vec::from_iter(items.iter().map(|item| (item.kind, item.name))),
        [
            (IrItemKind::Other, None),
            (IrItemKind::Global, Some("table".into())),
            (IrItemKind::Definition, Some("keys".into())),
            (IrItemKind::Metadata, Some(IrName::Slot(0))),
        ]
    );
    assert_eq!(&ir.text()[items[2].range.clone()], "define void @keys() {\n  ret void\n}");
}

#[test]
fn brackets_in_strings_and_comments_or_left_open_hide_no_name() {
    let text = "@s = constant [1 x i8] c\"(\" ; {\ndeclare { i8 } @\"a(\"(i8 ; )\n)\ndefine [2 x i8 @g() {";
    let names = Vec::from_iter(mirkit::model::Ir::new(text).items().into_iter().map(|it| it.name));
    assert_eq!(names, ["s", "a(", "g"].map(|name| Some(name.into())));
}
