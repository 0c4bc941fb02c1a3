//! Functions as they are after lowering: operations, and tables that say what those stand for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::emitter::Slots;
use super::frame::Frame;
use super::image::Image;
use super::isa::Fields;
use super::op::{Op, Slice};
use super::processor::{Clobbers, Processor};
use crate::model::{BlockId, Function, InstId, Module, Name, Register};

/// What a program is lowered for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To learn what it computes.
    Run,
    /// Likewise, with a look at what each instruction writes.
    Trace,
    /// As the earlier of two versions. What LLVM leaves open is undefined, and its promises are checked.
    Reference,
    /// As the later of two versions.
    Subject,
}

impl Purpose {
    pub(super) fn is_validation(self) -> bool {
        matches!(self, Self::Reference | Self::Subject)
    }
}

/// Some functions. A callee is added when it is first called.
pub(crate) struct Program<'a> {
    pub processor: &'a Processor<'a>,
    pub image: &'a Image<'a>,
    pub(super) purpose: Purpose,
    /// Calls enter the functions of this.
    module: Option<&'a Module>,
    /// Calls enter only the library's routines.
    pub(super) is_alone: bool,
    pub slots: Slots,
    pub ops: Vec<Op>,
    /// For each operation. Those of a library routine have none.
    pub origins: Vec<Option<InstId>>,
    pub bodies: Vec<Body<'a>>,
    pub edges: Vec<Edge>,
    /// The index of the operation that each address of a block stands for.
    pub tables: Vec<FxHashMap<u64, u32>>,
    pub calls: Vec<CallSite>,
    pub returns: Vec<ReturnSite>,
    callees: FxHashMap<(u64, bool, bool), Option<usize>>,
}

/// One lowered function, or a routine of the library.
pub(crate) struct Body<'a> {
    pub function: Option<&'a Function>,
    pub ops: Range<usize>,
    /// The slots of its virtual registers, and of the addresses of its stack objects.
    pub locals: Range<usize>,
    /// The words of the physical registers that it mentions.
    pub mentioned: Vec<u32>,
    pub frame: Frame,
    /// For a trace: what each instruction writes.
    pub defs: FxHashMap<InstId, Vec<NamedRegister>>,
}

/// One way into a block. Two branches to one block are two edges.
pub(crate) struct Edge {
    /// `None` for the entry of a function.
    pub from: Option<BlockId>,
    pub to: BlockId,
    /// The index of the block's first operation.
    pub start: u32,
    /// How many instructions the block has.
    pub cost: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedRegister {
    pub register: Register,
    pub fields: Fields,
}

pub(crate) struct CallSite {
    pub is_tail: bool,
    pub arguments: Vec<NamedRegister>,
    pub results: Vec<NamedRegister>,
    pub clobbers: Option<Clobbers>,
    /// The bytes for its arguments on the stack, until the frame is laid out.
    pub stack_arguments: Option<u64>,
    /// How many of those the callee pops, likewise.
    pub popped: u64,
    /// The argument that the IR says that the callee returns, and the register that it returns it in.
    pub returned: Option<(Slice, Slice)>,
    /// The index of the operation that unwinding goes to, and what that adds to the stack pointer.
    pub landing: Option<(u32, u64)>,
}

pub(crate) struct ReturnSite {
    pub results: Vec<NamedRegister>,
    /// How many bytes of arguments it pops.
    pub popped: u64,
}

impl<'a> Program<'a> {
    /// Its calls enter the functions of `module`, if there is one.
    pub(crate) fn new(
        processor: &'a Processor<'a>,
        image: &'a Image<'a>,
        module: Option<&'a Module>,
        purpose: Purpose,
    ) -> Self {
        let (ops, origins, bodies, edges, tables, calls, returns, callees) = Default::default();
        let slots = Slots::new(processor.convention.words);
        Self {
            processor,
            image,
            purpose,
            module,
            is_alone: false,
            slots,
            ops,
            origins,
            bodies,
            edges,
            tables,
            calls,
            returns,
            callees,
        }
    }

    /// The body that the call `site` enters at `address`, if it is known.
    pub(super) fn callee(&mut self, address: u64, site: usize) -> Option<usize> {
        let (processor, site) = (self.processor, &self.calls[site]);
        let key = (address, site.passes_floats(processor), self.is_alone);
        if let Some(&known) = self.callees.get(&key) {
            return known;
        }
        let body = self.image.name_at(address).and_then(|name| self.body_named(name, key.1));
        self.callees.insert(key, body);
        body
    }

    fn body_named(&mut self, name: Name, passes_floats: bool) -> Option<usize> {
        let Some(function) = self
            .module
            .filter(|_| !self.is_alone)
            .and_then(|it| it.function(&name))
            .filter(|it| it.instructions().next().is_some())
        else {
            return self.add_routine(name, passes_floats);
        };
        let lowered = self
            .bodies
            .iter()
            .position(|it| it.function.is_some_and(|it| std::ptr::eq(it, function)));
        Some(lowered.unwrap_or_else(|| self.add_function(function)))
    }

    /// The body that has the operation with this index.
    pub(crate) fn body_of(&self, op: usize) -> &Body<'a> {
        &self.bodies[self.bodies.partition_point(|it| it.ops.end <= op)]
    }
}

impl CallSite {
    /// Whether it passes a register that is not an integer's. With a soft-float ABI, no call does.
    fn passes_floats(&self, processor: &Processor<'_>) -> bool {
        let mut named = self.arguments.iter().flat_map(|it| &it.fields);
        named.any(|field| processor.float_words.contains(&field.word))
    }
}
