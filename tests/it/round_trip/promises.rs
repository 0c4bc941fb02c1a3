//! The promises as properties. Seeded, so every run is the same; `PROPTEST_CASES` makes it longer.

use mirkit::model::{Function, InstId, Instruction, Position, StackObjectKind, yaml};
use mirkit::roundtrip::{Broken, prove};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::{fixtures_in, generate, module};

const SNIPPETS: &[&str] = &[
    "",
    " ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\n  ",
    "\u{feff}",
    "é",
    "#",
    ";",
    ":",
    ": ",
    ",",
    "- ",
    "|",
    "'",
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "/*",
    "*/",
    "\n---\n",
    "\n...\n",
    "\nbody: |\n",
    "bb.1.",
    "\n!\n",
    " &a ",
    "? ",
    ">",
    "\n%YAML 1.2\n",
    "\nbody: 'bb.0: A'\n",
    "0",
];

/// Marks of the fixtures' lines that hold two items, or that an edit elsewhere rightly changes.
const SHARED_LINES: &[&str] = &["{ NOOP", "} RET64", "next: RET", "successors:", "%stack.0.a, b"];

#[derive(Clone, Debug)]
enum Edit {
    Insert(Instruction),
    Replace(Instruction),
    Remove,
    Move(Index),
    SetBundled(bool),
    SplitBlock,
    AddRegister,
    AddStackObject,
    SetKey(Index, yaml::Value),
    RemoveKey(Index),
}

impl Edit {
    fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            generate::instruction().prop_map(Self::Insert),
            generate::instruction().prop_map(Self::Replace),
            any::<Index>().prop_map(Self::Move),
            any::<bool>().prop_map(Self::SetBundled),
            (any::<Index>(), generate::value()).prop_map(|(key, value)| Self::SetKey(key, value)),
            any::<Index>().prop_map(Self::RemoveKey),
            select(vec![Self::Remove, Self::SplitBlock, Self::AddRegister, Self::AddStackObject]),
        ]
    }

    /// Makes the edit, and returns the source offsets of the items that it was allowed to change.
    fn apply(self, function: &mut Function, at: Index) -> Vec<std::ops::Range<usize>> {
        let ids: Vec<_> = function.instructions().collect();
        let keys: Vec<_> = function.properties().members().map(|member| member.key()).collect();
        if ids.is_empty() || keys.is_empty() {
            return Vec::new();
        }
        let id = *at.get(&ids);
        let key_range = |function: &Function, key: &str| {
            let member = function.properties().member(key)?;
            Some(member.key_span()?.start()..member.value_span()?.end())
        };
        // A brace on a neighbour may come or go.
        let near = [function.previous_instruction(id), Some(id), function.next_instruction(id)];
        let span_of = |id: InstId| Some(function[id].span()?.range());
        let (own, nearby) = (span_of(id), near.map(|id| span_of(id?)));
        let touched = match &self {
            Self::Insert(_) => vec![],
            Self::Replace(_) => vec![own],
            Self::Remove | Self::Move(_) | Self::SetBundled(_) | Self::SplitBlock => {
                nearby.to_vec()
            }
            Self::AddRegister => vec![key_range(function, "registers")],
            Self::AddStackObject => vec![key_range(function, "stack")],
            Self::SetKey(key, _) | Self::RemoveKey(key) => {
                vec![key_range(function, keys[key.index(keys.len())])]
            }
        };
        match self {
            Self::Insert(instruction) => _ = function.insert(Position::After(id), instruction),
            Self::Replace(instruction) => function[id] = instruction,
            Self::Remove => function.remove(id),
            Self::Move(to) => function.move_to(id, Position::Before(*to.get(&ids))),
            Self::SetBundled(bundled) => function.set_bundled(id, bundled),
            Self::SplitBlock => _ = function.split_block(id),
            Self::AddRegister => _ = function.add_register("gpr"),
            Self::AddStackObject => _ = function.add_stack_object(StackObjectKind::Default, 4, 4),
            Self::SetKey(key, value) => function.set_property(keys[key.index(keys.len())], value),
            Self::RemoveKey(key) => {
                _ = function.properties_mut().remove(keys[key.index(keys.len())])
            }
        }
        touched.into_iter().flatten().collect()
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_model_reads_back_equal(model in generate::module()) {
        prop_assert_eq!(&module(&model.to_canonical()), &model);
        prop_assert_eq!(&module(&model.to_string()), &model);
    }

    #[test]
    fn any_text_prints_back(
        mut text in select(fixtures_in(&["syntax", "respelt", "invalid"])),
        splices in vec((any::<Index>(), 0..4usize, select(SNIPPETS)), 1..5),
    ) {
        for (at, length, snippet) in splices {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), snippet);
        }
        let result = prove(&text, None);
        prop_assert!(matches!(result, Ok(_) | Err(Broken::Syntax(_))), "{result:?} in:\n{text}");
    }

    #[test]
    fn edits_leave_other_lines_alone(
        text in select(fixtures_in(&["syntax", "respelt"])),
        edits in vec((Edit::any(), any::<Index>()), 1..4),
    ) {
        let mut edited = module(&text);
        let function = edited.functions_mut().last().unwrap();
        let touched: Vec<_> = edits.into_iter().flat_map(|(edit, at)| edit.apply(function, at)).collect();
        let printed = edited.to_string();
        prop_assert_eq!(&module(&printed), &edited);

        let (mut rest, mut start) = (printed.split_inclusive('\n'), 0);
        for line in text.split_inclusive('\n') {
            let is_touched = touched.iter().any(|it| it.start < start + line.len() && start <= it.end);
            let is_shared = SHARED_LINES.iter().any(|mark| line.contains(mark)) || line.trim() == "}";
            prop_assert!(is_touched || is_shared || rest.any(|it| it == line), "lost {line:?} in:\n{printed}");
            start += line.len();
        }
    }
}
