//! Basic blocks: their headers, successors and live-ins. The function holds their instructions.

use serde::{Deserialize, Serialize};

use super::flags::keywords;
use super::layout::Line;
use super::{BlockRef, Flags, IrName, Keyword, Label, Name, Origin, Span, is_default};

/// A basic block.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its number, name and attributes.
    pub header: BlockHeader,
    /// Its edges. `None` lets llc guess them from the branches, and an empty list means none.
    pub successors: Option<Vec<Successor>>,
    /// The physical registers that are live on entry.
    pub live_ins: Vec<LiveIn>,
    /// The header's line: a marker, or an error if it did not parse.
    pub(crate) line: Line<()>,
}

impl Block {
    pub(crate) fn new(header: BlockHeader) -> Self {
        Self { header, successors: None, live_ins: Vec::new(), line: Line::of(()) }
    }

    /// A reference to it, for an operand or an edge.
    pub fn reference(&self) -> BlockRef {
        BlockRef::new(self.header.number)
    }

    /// Whether unwinding enters it.
    pub fn is_landing_pad(&self) -> bool {
        self.header.flags.contains(BlockFlag::LandingPad)
    }

    /// Whether something other than a branch holds its address, in the words of any release.
    pub fn has_its_address_taken(&self) -> bool {
        self.header.ir_block_address_taken.is_some()
            || self.header.flags.contains(BlockFlag::AddressTaken)
            || self.header.flags.contains(BlockFlag::MachineBlockAddressTaken)
    }
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        (&self.header, &self.successors, &self.live_ins)
            == (&other.header, &other.successors, &other.live_ins)
    }
}

/// `bb.2.loop (landing-pad, align 16):`
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BlockHeader {
    /// The number by which operands refer to the block.
    pub number: u32,
    /// The name of its IR block.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Label>,
    /// Its IR block, where that is written as the attribute `%ir-block.N`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ir_block: Option<IrName>,
    /// The attributes that take no value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Flags<BlockFlag>,
    /// `ir-block-address-taken %ir-block.b`
    #[serde(default, skip_serializing_if = "is_default")]
    pub ir_block_address_taken: Option<IrName>,
    /// `align 16`
    #[serde(default, skip_serializing_if = "is_default")]
    pub align: Option<u64>,
    /// `bbsections Cold`
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: Option<BlockSection>,
    /// `bb_id 3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique_id: Option<UniqueBlockId>,
    /// `call-frame-size 8`
    #[serde(default, skip_serializing_if = "is_default")]
    pub call_frame_size: Option<u32>,
    /// The attributes of a fork or a later release, with `, ` between them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unknown_attributes: Option<Name>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

impl BlockHeader {
    /// `bb.number:`
    pub fn new(number: u32) -> Self {
        Self { number, ..Self::default() }
    }

    /// Its attributes from a fork, or from a release later than mirkit knows, each with its values.
    /// They print after the others.
    pub fn unknown_attributes(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.unknown_attributes.into_iter().flat_map(|all| all.as_str().split(", "))
    }

    /// Where it was parsed from, up to its colon.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }
}

/// The first word of every block attribute that mirkit knows.
pub(crate) fn attribute_keywords() -> impl Iterator<Item = &'static str> {
    let with_values =
        ["%ir-block", "ir-block-address-taken", "align", "bbsections", "bb_id", "call-frame-size"];
    BlockFlag::ALL.iter().map(|flag| flag.keyword()).chain(with_values)
}

keywords! {
    /// An attribute of a block that takes no value.
    pub enum BlockFlag {
        AddressTaken = "address-taken",
        MachineBlockAddressTaken = "machine-block-address-taken",
        LandingPad = "landing-pad",
        InlineAsmBrIndirectTarget = "inlineasm-br-indirect-target",
        EhFuncletEntry = "ehfunclet-entry",
        EhScopeEntry = "ehscope-entry",
    }
}

/// The section that a block is placed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlockSection {
    /// The one for landing pads.
    Exception,
    /// The one for code that seldom runs.
    Cold,
    /// A numbered cluster.
    Numbered(u32),
}

/// The identity that a block keeps through the whole compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct UniqueBlockId {
    /// The id of the block that it was cloned from, or its own.
    pub base: u32,
    /// Which clone it is, where that is written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clone: Option<u32>,
}

/// An edge: `%bb.1(0x40000000)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Successor {
    /// Where it leads.
    pub block: BlockRef,
    /// Its weight as written. llc scales a block's weights so that they add up to 2³¹.
    #[serde(default, skip_serializing_if = "is_default")]
    pub probability: Option<u32>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

impl Successor {
    /// An edge to `block` with no weight.
    pub fn new(block: BlockRef) -> Self {
        Self { block, probability: None, origin: Origin::default() }
    }

    /// Where it was parsed from.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }
}

/// A register that is live on entry to a block: `$q0:0x0000000000000003`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LiveIn {
    /// The physical register, without its `$`.
    pub register: Name,
    /// The lanes that are live, unless all are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lanes: Option<u64>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

impl LiveIn {
    /// All lanes of the physical register `$name`.
    pub fn new(name: impl Into<Name>) -> Self {
        Self { register: name.into(), lanes: None, origin: Origin::default() }
    }

    /// Where it was parsed from.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }
}
