//! Random models, built only through the public API, with the worst names that it allows.

use mirkit::model::yaml::{List, Map, Value};
use mirkit::model::*;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

/// Words that mean something somewhere in MIR or YAML.
const LOADED: &[&str] = &[
    "",
    "_",
    "noreg",
    "killed",
    "load",
    "i32",
    "s32",
    "bb.0",
    "ir",
    "stack",
    "tied-def",
    "true",
    "~",
    "float",
    "offset",
    "imm",
    "successors",
    "body",
    "0",
    "-1",
    "1e3",
    "0x1",
    "a b",
    "a, b",
    "a: b",
    "a #b",
    "- a",
    "---",
    "...",
    "<none>",
    "a\nb",
    "\\41",
    "é",
    "*/",
    "registers",
    "fwdArgRegs",
];

fn text() -> impl Strategy<Value = String> {
    let any_text = vec(any::<char>(), 0..4).prop_map(String::from_iter);
    prop_oneof![3 => "[a-zA-Z][a-z0-9_.$-]{0,5}", 3 => select(LOADED).prop_map(String::from), 1 => "[ -~]{1,6}", 1 => any_text]
}

fn name() -> BoxedStrategy<Name> {
    text().prop_map(Name::from).boxed()
}

fn rarely<S: Strategy>(strategy: S) -> impl Strategy<Value = Option<S::Value>> {
    weighted(0.3, strategy)
}

fn keyword<K: Keyword + std::fmt::Debug>() -> impl Strategy<Value = K> {
    select(K::ALL)
}

fn flags<K: Keyword + std::fmt::Debug>() -> impl Strategy<Value = Flags<K>> {
    vec(keyword::<K>(), 0..3).prop_map(Flags::from_iter)
}

fn ir_name() -> impl Strategy<Value = IrName> {
    prop_oneof![
        name().prop_map(IrName::Named),
        any::<u32>().prop_map(IrName::Slot),
        Just(IrName::Bad)
    ]
}

fn label() -> impl Strategy<Value = Label> {
    name().prop_map(Label::from)
}

fn ty() -> impl Strategy<Value = Type> {
    use ScalarType::*;
    let scalar = (any::<u32>(), 0..6usize).prop_map(|(n, which)| {
        [Bits(n), Pointer(n), Integer(n), Float(n), BFloat16, PpcFloat128][which]
    });
    (scalar, rarely(any::<(u32, bool)>())).prop_map(|(element, vector)| {
        vector.map_or(element.into(), |(lanes, scalable)| Type::Vector { lanes, element, scalable })
    })
}

fn metadata() -> impl Strategy<Value = Metadata> {
    let inline = "!DIThing\\(([a-z:, ]|\\(1\\)|\"[ ,)]\"){0,6}\\)"
        .prop_map(|text| InlineMetadata::new(&text).unwrap());
    prop_oneof![
        any::<u32>().prop_map(Metadata::Node),
        any::<u64>().prop_map(Metadata::Address),
        inline.prop_map(Metadata::Inline)
    ]
}

fn register() -> impl Strategy<Value = RegisterOperand> {
    let register = prop_oneof![
        Just(Register::None),
        name().prop_map(Register::Physical),
        any::<u32>().prop_map(Register::Virtual),
        name().prop_map(Register::Named),
    ];
    (register, flags(), rarely(name()), rarely(name()), rarely(any::<u32>()), rarely(ty()))
        .prop_map(|parts| {
            let mut it = RegisterOperand::new(parts.0);
            (_, it.flags, it.sub_register, it.class, ..) = parts;
            it.set_tied_def(parts.4);
            it.set_ty(parts.5);
            it
        })
}

fn block_ref() -> impl Strategy<Value = BlockRef> {
    (any::<u32>(), rarely(label())).prop_map(|parts| {
        let mut it = BlockRef::new(0);
        (it.number, it.name) = parts;
        it
    })
}

fn stack_ref() -> impl Strategy<Value = StackRef> {
    block_ref().prop_map(|block| {
        let mut it = StackRef::new(block.number);
        it.name = block.name;
        it
    })
}

fn symbol() -> impl Strategy<Value = Symbol> {
    prop_oneof![
        ir_name().prop_map(Symbol::Global),
        name().prop_map(Symbol::External),
        label().prop_map(Symbol::Mc),
        any::<u32>().prop_map(Symbol::Constant),
        rarely(name()).prop_map(Symbol::TargetIndex),
        (ir_name(), ir_name())
            .prop_map(|(function, block)| Symbol::BlockAddress(BlockAddress::new(function, block))),
    ]
}

fn cfi() -> impl Strategy<Value = OperandKind> {
    let register = || weighted(0.8, name());
    let directive = prop_oneof![
        Just(CfiDirective::RememberState),
        Just(CfiDirective::Unserializable),
        any::<i64>().prop_map(|offset| CfiDirective::DefCfaOffset { offset }),
        (register(), any::<i64>())
            .prop_map(|(register, offset)| CfiDirective::Offset { register, offset }),
        (register(), register())
            .prop_map(|(register, saved_in)| CfiDirective::Register { register, saved_in }),
        vec(any::<u8>(), 0..3).prop_map(|bytes| CfiDirective::Escape { bytes }),
        (register(), vec((register(), any::<i64>(), any::<i64>()), 0..3))
            .prop_map(|(register, lanes)| CfiDirective::VectorRegisters { register, lanes }),
    ];
    (directive, rarely(label())).prop_map(|(directive, label)| {
        let mut it = Cfi::from(directive);
        it.label = label;
        OperandKind::Cfi(Box::new(it))
    })
}

fn inline_asm() -> impl Strategy<Value = OperandKind> {
    let extra = (keyword(), flags()).prop_map(|(dialect, effects)| {
        let mut it = AsmExtraInfo::new(dialect);
        it.effects = effects;
        OperandKind::AsmExtraInfo(it)
    });
    let group =
        (keyword(), rarely(name()), rarely(any::<u32>()), any::<bool>()).prop_map(|parts| {
            let mut it = AsmGroup::new(parts.0);
            (_, it.constraint, it.tied_to, it.foldable) = parts;
            OperandKind::AsmGroup(it)
        });
    prop_oneof![extra, group]
}

fn operand() -> impl Strategy<Value = Operand> {
    use OperandKind as Kind;
    let kind = prop_oneof![
        8 => register().prop_map(Kind::Register),
        3 => any::<i64>().prop_map(Kind::Immediate),
        1 => (any::<u32>(), any::<i128>()).prop_map(|(bits, value)| Kind::Int(IntLiteral::new(bits, value))),
        1 => any::<f64>().prop_map(|value| Kind::Float(FloatLiteral::double(value))),
        1 => block_ref().prop_map(Kind::Block),
        1 => stack_ref().prop_map(Kind::Stack),
        1 => (any::<u32>(), select(&[Kind::FixedStack, Kind::JumpTable][..])).prop_map(|(id, make)| make(id)),
        4 => (name(), select(&[Kind::Mnemonic, Kind::SubRegisterIndex, Kind::RegisterMask, Kind::Intrinsic, Kind::UnknownCfi][..])).prop_map(|(name, make)| make(name)),
        1 => (vec(name(), 0..3), select(&[Kind::CustomRegisterMask, Kind::LiveOut][..])).prop_map(|(names, make)| make(names.into())),
        4 => (symbol(), any::<i64>()).prop_map(|(symbol, offset)| Kind::Symbol { symbol, offset }),
        1 => metadata().prop_map(Kind::Metadata),
        1 => prop_oneof![keyword().prop_map(Kind::IntPredicate), keyword().prop_map(Kind::FloatPredicate)],
        1 => vec(any::<Option<i32>>(), 0..3).prop_map(|lanes| Kind::ShuffleMask(lanes.into())),
        1 => any::<(u32, u32)>().prop_map(|(instruction, operand)| Kind::DebugInstructionRef { instruction, operand }),
        1 => any::<u64>().prop_map(Kind::LaneMask),
        2 => cfi(),
        1 => inline_asm(),
    ];
    let flag =
        prop_oneof![name().prop_map(TargetFlag::Named), keyword().prop_map(TargetFlag::Lost)];
    (kind, weighted(0.1, vec(flag, 1..3)), weighted(0.1, text())).prop_map(
        |(kind, flags, comment)| {
            let mut it = Operand::from(kind);
            it.set_target_flags(flags.unwrap_or_default());
            it.set_comment(comment.as_deref());
            it
        },
    )
}

fn memory() -> impl Strategy<Value = MemoryOperand> {
    use MemorySource as Source;
    let size = prop_oneof![
        ty().prop_map(MemorySize::Type),
        any::<u64>().prop_map(MemorySize::Bytes),
        Just(MemorySize::Unknown)
    ];
    let source = prop_oneof![
        (ir_name(), select(&[Source::Value, Source::Global, Source::GlobalCallEntry][..]))
            .prop_map(|(name, make)| make(name)),
        (name(), select(&[Source::Custom, Source::ExternalCallEntry][..]))
            .prop_map(|(name, make)| make(name)),
        text()
            .prop_filter_map("no constant", |text| IrConstant::new(&text))
            .prop_map(Source::Constant),
        stack_ref().prop_map(Source::StackObject),
        select(
            &[
                Source::Stack,
                Source::Got,
                Source::JumpTable,
                Source::ConstantPool,
                Source::UnknownAddress
            ][..]
        ),
    ];
    let atomic = (keyword::<Ordering>(), rarely(keyword())).prop_map(|(ordering, failure)| {
        let mut it = Atomic::from(ordering);
        it.failure = failure;
        it
    });
    let front = (
        flags(),
        vec(name(), 0..2).prop_map_into(),
        keyword(),
        rarely(name()),
        rarely(atomic),
        size,
        weighted(0.8, source),
    );
    let back = (
        any::<(i64, Option<u64>, Option<u64>, Option<u32>)>(),
        rarely(metadata()),
        rarely(metadata()),
    );
    (front, back).prop_map(|(front, back)| {
        let mut it = MemoryOperand::new(Access::Load, MemorySize::Unknown);
        (it.flags, it.target_flags, it.access, it.sync_scope, it.atomic, it.size, it.source) =
            front;
        (
            (it.offset, it.align, it.base_align, it.address_space),
            it.tbaa,
            it.noalias_address_space,
        ) = back;
        it
    })
}

pub fn instruction() -> BoxedStrategy<Instruction> {
    let clause = prop_oneof![
        label().prop_map(Clause::PreInstrSymbol),
        metadata().prop_map(Clause::DebugLocation),
        any::<u32>().prop_map(Clause::CfiType),
        ir_name().prop_map(Clause::DeactivationSymbol),
    ];
    let opcode = prop_oneof![7 => name(), 1 => Just(Name::from("CFI_INSTRUCTION"))];
    let parts = (
        opcode,
        flags(),
        vec(operand(), 0..5),
        vec(clause, 0..2).prop_map_into(),
        vec(memory(), 0..2).prop_map_into(),
    );
    let build = |parts: (Name, _, _, _, _)| {
        let mut it = Instruction::new(parts.0);
        (_, it.flags, it.operands, it.clauses, it.memory) = parts;
        it
    };
    parts.prop_map(build).boxed()
}

pub fn value() -> BoxedStrategy<Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        prop_oneof![any::<i128>(), any::<u64>().prop_map_into(), any::<i64>().prop_map_into()]
            .prop_map_into(),
        name().prop_map(Value::String)
    ];
    let nest = |inner: BoxedStrategy<Value>| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(|items| List::from_iter(items).into()),
            vec((name(), inner), 0..4).prop_map(|pairs| Map::from_iter(pairs).into()),
        ]
    };
    scalar.prop_recursive(4, 16, 3, nest).boxed()
}

fn function() -> impl Strategy<Value = Function> {
    let key = prop_oneof![
        name(),
        select(&["registers", "callSites", "frameInfo", "calleeSavedRegisters"][..])
            .prop_map(Name::from)
    ];
    let header = (
        any::<u32>(),
        rarely(label()),
        rarely(ir_name()),
        flags(),
        rarely(ir_name()),
        any::<Option<u64>>(),
    );
    let edges = rarely(vec((block_ref(), any::<Option<u32>>()), 0..3));
    let lines = vec((instruction(), any::<bool>(), rarely(text())), 0..4);
    let blocks = vec((header, edges, vec((name(), any::<Option<u64>>()), 0..2), lines), 0..3);
    (vec((key, value()), 0..4), blocks).prop_map(|(keys, blocks)| {
        let mut function = Function::new("");
        *function.properties_mut() = Map::from_iter(keys);
        for (header, edges, live_ins, lines) in blocks {
            let block = function.add_block();
            let it = &mut function[block].header;
            (it.number, it.name, it.ir_block, it.flags, it.ir_block_address_taken, it.align) =
                header;
            let edge = |(block, probability)| {
                let mut it = Successor::new(block);
                it.probability = probability;
                it
            };
            function[block].successors = edges.map(|edges| edges.into_iter().map(edge).collect());
            for (register, lanes) in live_ins {
                let mut it = LiveIn::new(register);
                it.lanes = lanes;
                function[block].live_ins.push(it);
            }
            for (instruction, is_bundled, comment) in lines {
                let id = function.insert(Position::End(block), instruction);
                function.set_bundled(id, is_bundled);
                function.set_trailing_comment(id, comment.as_deref());
                function.insert_comment(Position::Before(id), &comment.unwrap_or_default());
            }
        }
        function
    })
}

pub fn module() -> impl Strategy<Value = Module> {
    (text(), rarely(vec(text(), 0..3)), vec(function(), 0..3), 12..24u8).prop_map(
        |(comment, ir, functions, major)| {
            let mut module = Module::new();
            functions.into_iter().for_each(|function| module.add_function(function));
            module.set_ir(ir.map(|lines| Ir::new(&lines.join("\n"))));
            module.add_comment(&comment);
            module.set_dialect(LlvmVersion::new(major).unwrap());
            module
        },
    )
}
