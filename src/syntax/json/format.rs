//! The shape of the JSON above the level of an instruction. Doc comments go into the schema.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::layout::{Comment, Item, Line};
use crate::model::yaml::Map;
use crate::model::{BlockHeader, Instruction, LiveIn, Name, Successor, is_default};

#[derive(Deserialize)]
pub(super) struct Versioned {
    pub version: u32,
}

/// A `.mir` file, as `mirkit json` writes it.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct File<'a> {
    /// The version of this format.
    pub version: u32,
    /// The major version of the LLVM whose layout the text had.
    #[serde(default)]
    pub llvm: Option<u8>,
    pub documents: Vec<Document<'a>>,
}

/// Something at the top level of the file. Only the first document can be IR.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Document<'a> {
    /// The text after a `#`, or null for a blank line.
    Comment(CommentLine),
    Ir(String),
    Function(Function<'a>),
    /// In a test for `split-file`, a line such as `;--- a.mir`, with the file below it unless that
    /// is MIR. IR may follow again.
    Verbatim(String),
}

pub(super) type CommentLine = Option<String>;

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Function<'a> {
    /// The YAML keys but `body`, in order.
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    #[serde(with = "super::properties")]
    pub properties: Cow<'a, Map>,
    /// Comments and styles within `properties`, by JSON pointer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub layout: BTreeMap<String, Layout>,
    /// The comment lines of the body that precede its first block.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preamble: Vec<CommentLine>,
    /// Absent if the function has no `body`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Vec<Block<'a>>>,
    /// What follows from the function, with `--analyses`. It is ignored on reading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub analyses: Option<serde_json::Value>,
}

/// How one YAML value is written.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct Layout {
    /// It is in brackets. Said only under keys whose style mirkit does not know.
    #[serde(skip_serializing_if = "is_default")]
    pub flow: bool,
    /// It is a number of over 64 bits, for which a string stands.
    #[serde(skip_serializing_if = "is_default")]
    pub number: bool,
    /// The comment lines above it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub above: Vec<CommentLine>,
    /// The comment that ends its line.
    #[serde(skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// The comment lines after its last member.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub below: Vec<CommentLine>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Block<'a> {
    pub header: Cow<'a, BlockHeader>,
    /// The comment that ends the header's line.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// Absent if llc is to guess them, which differs from none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub successors: Option<Vec<Successor>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub live_ins: Vec<LiveIn>,
    #[serde(default)]
    pub lines: Vec<BlockLine<'a>>,
}

/// An instruction, a comment, both, or neither for a blank line.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct BlockLine<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<Cow<'a, Instruction>>,
    /// The instruction is bundled with the one before it.
    #[serde(skip_serializing_if = "is_default")]
    pub bundled: bool,
    /// The text after a `;`.
    #[serde(skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// What the target's formatter makes of the instruction's custom tokens. Ignored on reading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub meanings: Vec<Meaning>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Meaning {
    /// The proper name of the custom value in the memory operand of that index.
    CustomValue { memory: usize, name: Name },
    /// The number behind the mnemonic that is the operand of that index.
    Immediate { operand: usize, value: i64 },
}

pub(super) fn comment_line<T>(line: &Line<T>) -> Option<CommentLine> {
    line.comment().map(|comment| Some(comment.to_owned())).or(line.is_blank().then_some(None))
}

pub(super) fn layout_line<T>(comment: CommentLine) -> Line<T> {
    Line::new(comment.map_or(Item::Blank, |text| Item::Comment(Comment::new(&text))))
}

#[cfg(test)]
mod schema {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator};

    use crate::model::{Flags, Name};

    impl JsonSchema for Name {
        fn inline_schema() -> bool {
            true
        }

        fn schema_name() -> Cow<'static, str> {
            "Name".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            String::json_schema(generator)
        }
    }

    impl<K: JsonSchema> JsonSchema for Flags<K> {
        fn schema_name() -> Cow<'static, str> {
            format!("{}s", K::schema_name()).into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            Vec::<K>::json_schema(generator)
        }
    }

    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/mir.schema.json");
        let schema =
            serde_json::to_string_pretty(&schemars::schema_for!(super::File)).unwrap() + "\n";
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == schema, "run this test with BLESS=1");
    }
}
