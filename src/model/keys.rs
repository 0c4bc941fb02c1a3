//! The keys of a function's document: their order, shapes, defaults and releases.

use super::{Name, Releases};

/// A key that some release of llc reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub releases: Releases,
    pub absence: WhenOmitted,
}

/// What a key's value looks like.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Bool,
    Unsigned,
    Signed,
    Text,
    OneOf(&'static [&'static str]),
    /// A map with a key on each line.
    Map(&'static [Key]),
    /// A map in braces.
    FlowMap(&'static [Key]),
    /// A list with an item on each line.
    List(&'static Shape),
    /// A list in brackets.
    FlowList(&'static Shape),
    /// A map whose keys are the target's to define.
    TargetMap,
}

/// The value that llc assumes for a key that is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenOmitted {
    /// The same as `false`, zero or an empty value.
    Zero,
    /// The same as this scalar.
    Default(&'static str),
    /// llc works the value out, so no one value means the same.
    Computed,
    /// An error.
    Required,
}

impl Shape {
    /// The keys of a map of this shape.
    pub(crate) fn keys(self) -> &'static [Key] {
        match self {
            Self::Map(keys) | Self::FlowMap(keys) => keys,
            _ => &[],
        }
    }

    /// The shape of the items of a list of this shape.
    pub(crate) fn item(self) -> Option<Shape> {
        match self {
            Self::List(item) | Self::FlowList(item) => Some(*item),
            _ => None,
        }
    }

    /// The shape of a member with that key, or of an item of a list if it has none.
    pub(crate) fn of_member(self, key: Option<Name>) -> Option<Shape> {
        key.map_or(self.item(), |key| Some(self.key(&key)?.shape))
    }

    /// The key `name` of a map of this shape. Of a key that changed shape, this is the newer.
    pub(crate) fn key(self, name: &str) -> Option<&'static Key> {
        self.keys().iter().rfind(|key| key.name == name)
    }
}

pub(crate) const fn key(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, releases: Releases::ALL, absence: WhenOmitted::Zero }
}

impl Key {
    pub(crate) const fn since(self, major: u8) -> Self {
        Self { releases: Releases::since(major), ..self }
    }

    pub(crate) const fn only(self, first: u8, last: u8) -> Self {
        Self { releases: Releases::between(first, last), ..self }
    }

    pub(crate) const fn default(self, value: &'static str) -> Self {
        Self { absence: WhenOmitted::Default(value), ..self }
    }

    pub(crate) const fn computed(self) -> Self {
        Self { absence: WhenOmitted::Computed, ..self }
    }

    const fn required(self) -> Self {
        Self { absence: WhenOmitted::Required, ..self }
    }
}

use Shape::{Bool, FlowList, FlowMap, List, Map, OneOf, Signed, TargetMap, Text, Unsigned};

/// A function's document, less its `body`.
pub(crate) const FUNCTION: Shape = Map(&[
    key("name", Text).required(),
    key("alignment", Unsigned).default("1"),
    key("exposesReturnsTwice", Bool),
    key("legalized", Bool),
    key("regBankSelected", Bool),
    key("selected", Bool),
    key("failedISel", Bool),
    key("tracksRegLiveness", Bool),
    key("hasWinCFI", Bool),
    key("noPhis", Bool).since(20).computed(),
    key("isSSA", Bool).since(20).computed(),
    key("noVRegs", Bool).since(20).computed(),
    key("hasFakeUses", Bool).since(20).computed(),
    key("callsEHReturn", Bool).since(15),
    key("callsUnwindInit", Bool).since(15),
    key("hasEHCatchret", Bool).only(15, 20),
    key("hasEHContTarget", Bool).since(21),
    key("hasEHScopes", Bool).since(15),
    key("hasEHFunclets", Bool).since(15),
    key("isOutlined", Bool).since(17),
    key("debugInstrRef", Bool).since(16),
    key("failsVerification", Bool).since(14),
    key("tracksDebugUserValues", Bool).since(14),
    key("registers", List(&REGISTER)),
    key("liveins", List(&FlowMap(&[key("reg", Text).required(), key("virtual-reg", Text)]))),
    key("calleeSavedRegisters", FlowList(&Text)).computed(),
    key("frameInfo", FRAME_INFO),
    key("fixedStack", List(&FIXED_STACK_OBJECT)),
    key("stack", List(&STACK_OBJECT)),
    key("entry_values", List(&ENTRY_VALUE)).since(17),
    key("callSites", List(&CALL_SITE)),
    key("debugValueSubstitutions", List(&SUBSTITUTION)),
    key("constants", List(&CONSTANT)),
    key("machineFunctionInfo", TargetMap).computed(),
    key("jumpTable", JUMP_TABLE),
    key("machineMetadataNodes", List(&Text)).since(13),
    key("calledGlobals", List(&CALLED_GLOBAL)).since(20),
    key("prefetch-targets", FlowList(&Text)).since(23),
]);

const REGISTER: Shape = FlowMap(&[
    key("id", Unsigned).required(),
    key("class", Text).required(),
    key("preferred-register", Text),
    key("flags", FlowList(&Text)).since(20),
    key("split-from", Text).since(23),
    key("assigned-phys", Text).since(23),
]);

const FRAME_INFO: Shape = Map(&[
    key("isFrameAddressTaken", Bool),
    key("isReturnAddressTaken", Bool),
    key("hasStackMap", Bool),
    key("hasPatchPoint", Bool),
    key("stackSize", Unsigned),
    key("offsetAdjustment", Signed),
    key("maxAlignment", Unsigned),
    key("adjustsStack", Bool),
    key("hasCalls", Bool),
    key("framePointerPolicy", Text).since(23).computed(),
    key("stackProtector", Text),
    key("functionContext", Text).since(15),
    key("maxCallFrameSize", Unsigned).default("4294967295"),
    key("cvBytesOfCalleeSavedRegisters", Unsigned),
    key("hasOpaqueSPAdjustment", Bool),
    key("hasVAStart", Bool),
    key("hasMustTailInVarArgFunc", Bool),
    key("hasTailCall", Bool).since(13),
    key("isCalleeSavedInfoValid", Bool).since(19),
    key("localFrameSize", Unsigned),
    key("savePoint", Text).only(12, 21),
    key("savePoint", List(&SHRINK_WRAP_POINT)).since(22),
    key("restorePoint", Text).only(12, 21),
    key("restorePoint", List(&SHRINK_WRAP_POINT)).since(22),
]);

const SHRINK_WRAP_POINT: Shape =
    Map(&[key("point", Text).required(), key("registers", List(&Text))]);

const STACK_ID: Key = key(
    "stack-id",
    OneOf(&[
        "default",
        "sgpr-spill",
        "scalable-vector",
        "scalable-predicate-vector",
        "wasm-local",
        "noalloc",
    ]),
)
.default("default");

const FIXED_STACK_OBJECT: Shape = FlowMap(&[
    key("id", Unsigned).required(),
    key("type", OneOf(&["default", "spill-slot"])).default("default"),
    key("offset", Signed),
    key("size", Unsigned),
    key("alignment", Unsigned).default("1"),
    STACK_ID,
    key("isImmutable", Bool),
    key("isAliased", Bool),
    key("callee-saved-register", Text),
    key("callee-saved-restored", Bool).default("true"),
    key("debug-info-variable", Text),
    key("debug-info-expression", Text),
    key("debug-info-location", Text),
]);

const STACK_OBJECT: Shape = FlowMap(&[
    key("id", Unsigned).required(),
    key("name", Text),
    key("type", OneOf(&["default", "spill-slot", "variable-sized"])).default("default"),
    key("offset", Signed),
    // A variable-sized object has no such key.
    key("size", Unsigned).required(),
    key("alignment", Unsigned).default("1"),
    STACK_ID,
    key("callee-saved-register", Text),
    key("callee-saved-restored", Bool).default("true"),
    key("local-offset", Signed).computed(),
    key("debug-info-variable", Text),
    key("debug-info-expression", Text),
    key("debug-info-location", Text),
]);

const ENTRY_VALUE: Shape = FlowMap(&[
    key("entry-value-register", Text).required(),
    key("debug-info-variable", Text).required(),
    key("debug-info-expression", Text).required(),
    key("debug-info-location", Text).required(),
]);

const CALL_SITE: Shape = FlowMap(&[
    key("bb", Unsigned).required(),
    key("offset", Unsigned).required(),
    key(
        "fwdArgRegs",
        List(&FlowMap(&[key("arg", Unsigned).required(), key("reg", Text).required()])),
    ),
    key("calleeTypeIds", FlowList(&Unsigned)).since(22),
]);

const SUBSTITUTION: Shape = FlowMap(&[
    key("srcinst", Unsigned).required(),
    key("srcop", Unsigned).required(),
    key("dstinst", Unsigned).required(),
    key("dstop", Unsigned).required(),
    key("subreg", Unsigned).since(13).required(),
]);

const CONSTANT: Shape = Map(&[
    key("id", Unsigned).required(),
    key("value", Text),
    key("alignment", Unsigned).computed(),
    key("isTargetSpecific", Bool),
]);

const JUMP_TABLE: Shape = Map(&[
    key("kind", JUMP_TABLE_KIND).required(),
    key("entries", List(&Map(&[key("id", Unsigned).required(), key("blocks", FlowList(&Text))]))),
]);

const JUMP_TABLE_KIND: Shape = OneOf(&[
    "block-address",
    "gp-rel64-block-address",
    "gp-rel32-block-address",
    "label-difference32",
    "label-difference64",
    "inline",
    "custom32",
]);

const CALLED_GLOBAL: Shape = Map(&[
    key("bb", Unsigned).required(),
    key("offset", Unsigned).required(),
    key("callee", Text).required(),
    key("flags", Unsigned).required(),
]);
