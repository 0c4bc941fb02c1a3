//! Memory operands: what an instruction says about the memory that it touches.

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::flags::keywords;
use super::{Flags, IrConstant, IrName, Metadata, Name, Origin, Span, StackRef, Type, is_default};

/// `(volatile load (s32) from %ir.p + 4, align 8, !tbaa !3)`
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct MemoryOperand {
    /// `volatile` and its like.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Flags<MemoryFlag>,
    /// The target's own flags, such as `"amdgpu-noclobber"`.
    #[serde(default, skip_serializing_if = "ThinVec::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<Name>"))]
    pub target_flags: ThinVec<Name>,
    /// Whether it loads, stores or both.
    pub access: Access,
    /// `syncscope("agent")`
    #[serde(default, skip_serializing_if = "is_default")]
    pub sync_scope: Option<Name>,
    /// The orderings of an atomic access.
    #[serde(default, skip_serializing_if = "is_default")]
    pub atomic: Option<Atomic>,
    /// How much it touches.
    pub size: MemorySize,
    /// What the address is measured from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<MemorySource>,
    /// The bytes added to the source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: i64,
    /// `align 8`
    #[serde(default, skip_serializing_if = "is_default")]
    pub align: Option<u64>,
    /// `basealign 8`
    #[serde(default, skip_serializing_if = "is_default")]
    pub base_align: Option<u64>,
    /// `!tbaa !3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub tbaa: Option<Metadata>,
    /// `!alias.scope !3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias_scope: Option<Metadata>,
    /// `!noalias !3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub noalias: Option<Metadata>,
    /// `!noalias.addrspace !3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub noalias_address_space: Option<Metadata>,
    /// `!range !3`
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Option<Metadata>,
    /// `addrspace 1`
    #[serde(default, skip_serializing_if = "is_default")]
    pub address_space: Option<u32>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

impl MemoryOperand {
    /// An access of that size, with nothing else known.
    pub fn new(access: Access, size: MemorySize) -> Self {
        Self {
            flags: Flags::default(),
            target_flags: ThinVec::new(),
            access,
            sync_scope: None,
            atomic: None,
            size,
            source: None,
            offset: 0,
            align: None,
            base_align: None,
            tbaa: None,
            alias_scope: None,
            noalias: None,
            noalias_address_space: None,
            range: None,
            address_space: None,
            origin: Origin::default(),
        }
    }

    /// Its metadata, each node with the key that it is written under.
    pub fn metadata(&self) -> impl Iterator<Item = (&'static str, Metadata)> + use<> {
        let nodes =
            [self.tbaa, self.alias_scope, self.noalias, self.noalias_address_space, self.range];
        METADATA_KEYS.into_iter().zip(nodes).filter_map(|(key, node)| Some((key, node?)))
    }

    /// Each of its metadata fields with its key, set or not.
    pub(crate) fn metadata_mut(
        &mut self,
    ) -> impl Iterator<Item = (&'static str, &mut Option<Metadata>)> {
        let Self { tbaa, alias_scope, noalias, noalias_address_space, range, .. } = self;
        METADATA_KEYS.into_iter().zip([tbaa, alias_scope, noalias, noalias_address_space, range])
    }

    /// Where it was parsed from, parentheses included.
    pub fn span(&self) -> Option<Span> {
        self.origin.span()
    }
}

const METADATA_KEYS: [&str; 5] =
    ["!tbaa", "!alias.scope", "!noalias", "!noalias.addrspace", "!range"];

keywords! {
    /// A flag of a memory operand.
    pub enum MemoryFlag {
        Volatile = "volatile",
        NonTemporal = "non-temporal",
        Dereferenceable = "dereferenceable",
        Invariant = "invariant",
    }
}

keywords! {
    /// The direction of a memory access.
    pub enum Access {
        Load = "load",
        Store = "store",
        LoadStore = "load store",
    }
}

impl Access {
    /// Whether it reads memory.
    pub fn loads(self) -> bool {
        self != Self::Store
    }

    /// Whether it writes memory.
    pub fn stores(self) -> bool {
        self != Self::Load
    }

    /// The word before the source.
    pub(crate) fn preposition(self) -> &'static str {
        match self {
            Self::Load => "from",
            Self::Store => "into",
            Self::LoadStore => "on",
        }
    }
}

keywords! {
    /// The ordering of an atomic access.
    pub enum Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

/// The one or two orderings of an atomic access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Atomic {
    /// The ordering of the access.
    pub ordering: Ordering,
    /// The ordering of a compare-and-exchange that fails.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: Option<Ordering>,
}

impl From<Ordering> for Atomic {
    fn from(ordering: Ordering) -> Self {
        Self { ordering, failure: None }
    }
}

/// How much memory an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemorySize {
    /// `(s64)`
    Type(Type),
    /// `8`, as LLVM 12 writes it.
    Bytes(u64),
    /// `unknown-size`
    Unknown,
}

/// What the address of an access is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemorySource {
    /// `%ir.p`
    Value(IrName),
    /// `@g`
    Global(IrName),
    /// `` `ptr null` ``
    Constant(IrConstant),
    /// `stack`
    Stack,
    /// `got`
    Got,
    /// `jump-table`
    JumpTable,
    /// `constant-pool`
    ConstantPool,
    /// `%stack.0`
    StackObject(StackRef),
    /// `%fixed-stack.0`
    FixedStackObject(u32),
    /// `call-entry @f`
    GlobalCallEntry(IrName),
    /// `call-entry &f`
    ExternalCallEntry(Name),
    /// `custom "BufferResource"`, as written. A target's formatter knows what it means.
    Custom(Name),
    /// `unknown-address`
    UnknownAddress,
}
