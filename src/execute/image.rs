//! The symbols of a program: their addresses, and the bytes that they start with.
//!
//! A symbol gets its address when something first names it, from a hash of its name. So two versions
//! of a function agree on every address, and a large module costs only what is used of it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};

use super::ir::{Global, ModuleIr};
use super::memory::{Memory, SYMBOLS};
use super::word::{Word, mix};
use crate::model::{IrName, Name};

const PAGE: u64 = 4096;
/// The room for a symbol whose size nothing tells.
const UNKNOWN_SIZE: u64 = 16 * PAGE;
/// The compiler takes it that no call changes these.
const STACK_GUARDS: [&str; 3] = ["__stack_chk_guard", "__security_cookie", "__guard_local"];

/// Something with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    /// `@g`, `&memcpy` or `<mcsymbol g>`
    Global(IrName),
    /// `blockaddress(@f, %ir-block.b)`
    Block(IrName, IrName),
    /// An entry of a constant pool, by its text.
    Constant(Name),
    /// The entry of the global offset table that holds this address.
    GotEntry(u64),
    /// What the thread pointer points to.
    Thread,
    /// Room that one lowered function has asked for, by a running number.
    Local(usize),
}

/// A symbol's place.
#[derive(Clone)]
pub(crate) struct Object {
    pub symbol: Symbol,
    pub address: u64,
    pub size: u64,
    pub is_constant: bool,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    /// Another module defines it.
    External,
    /// The IR has them.
    Unread,
    /// By offset. The rest is zero.
    Bytes(Rc<Memory>),
}

pub(crate) struct Image<'a> {
    pub ir: &'a ModuleIr<'a>,
    addresses: RefCell<FxHashMap<Symbol, Option<u64>>>,
    objects: RefCell<BTreeMap<u64, Object>>,
}

impl<'a> Image<'a> {
    pub(crate) fn new(ir: &'a ModuleIr<'a>) -> Self {
        Self { ir, addresses: RefCell::default(), objects: RefCell::default() }
    }

    /// `None` if there is no room for it, or if it is an alias of something that has no address.
    pub(crate) fn address(&self, symbol: Symbol) -> Option<u64> {
        if let Some(&known) = self.addresses.borrow().get(&symbol) {
            return known;
        }
        // An alias of itself ends here.
        self.addresses.borrow_mut().insert(symbol, None);
        let address = self.define(symbol);
        self.addresses.borrow_mut().insert(symbol, address);
        address
    }

    fn define(&self, symbol: Symbol) -> Option<u64> {
        let object = |size, is_constant, contents| Object {
            symbol,
            address: 0,
            size,
            is_constant,
            contents,
        };
        let pointer_bytes = self.ir.pointer_bits / 8;
        match symbol {
            Symbol::Global(name) => match self.ir.global(name) {
                Some(Global::Alias) => self.ir.aliasee(name, &|it| self.address(it)),
                Some(Global::Variable { size, alignment, is_constant, is_defined }) => {
                    let contents = if is_defined { Contents::Unread } else { Contents::External };
                    let size = size.filter(|&it| it > 0).unwrap_or(UNKNOWN_SIZE);
                    self.place(object(size, is_constant || is_guard(name), contents), alignment)
                }
                None => self.place(object(UNKNOWN_SIZE, is_guard(name), Contents::External), PAGE),
            },
            Symbol::Constant(text) => {
                let (size, bytes) = self.ir.constant(text.as_str(), &|it| self.address(it))?;
                self.place(object(size, true, Contents::Bytes(bytes.into())), PAGE)
            }
            Symbol::GotEntry(target) => {
                let mut bytes = Memory::default();
                bytes.store(0, pointer_bytes, Word::new(target), |_| Word::default());
                self.place(object(pointer_bytes.into(), true, Contents::Bytes(bytes.into())), PAGE)
            }
            Symbol::Thread => {
                let address = self.place(object(PAGE, true, Contents::External), PAGE)?;
                // On x86 the block starts with a pointer to itself.
                self.fill(address, pointer_bytes, [address]);
                Some(address)
            }
            Symbol::Block(..) | Symbol::Local(_) => {
                self.place(object(1, true, Contents::External), PAGE)
            }
        }
    }

    /// Constant room of `size` bytes for one function, such as a jump table.
    pub(super) fn reserve(&self, size: u64) -> Option<u64> {
        let symbol = Symbol::Local(
            self.objects
                .borrow()
                .values()
                .filter(|it| matches!(it.symbol, Symbol::Local(_)))
                .count(),
        );
        self.place(
            Object {
                symbol,
                address: 0,
                size: size.max(1),
                is_constant: true,
                contents: Contents::External,
            },
            PAGE,
        )
    }

    /// Gives the object at `address` these entries, of so many `bytes` each.
    pub(super) fn fill(&self, address: u64, bytes: u32, entries: impl IntoIterator<Item = u64>) {
        let mut memory = Memory::default();
        for (offset, entry) in (0..).step_by(bytes as usize).zip(entries) {
            memory.store(offset, bytes, Word::new(entry), |_| Word::default());
        }
        self.set_contents(address, Contents::Bytes(memory.into()));
    }

    fn set_contents(&self, address: u64, contents: Contents) {
        self.objects.borrow_mut().get_mut(&address).expect("it was placed").contents = contents;
    }

    /// Leaves a free page on either side, and aligns the object no better than it asks for.
    fn place(&self, object: Object, alignment: u64) -> Option<u64> {
        let mut hasher = FxHasher::default();
        // A name's own hash may depend on when it was first seen.
        format!("{:?}", object.symbol).hash(&mut hasher);
        let (step, mut objects) = (alignment.max(PAGE), self.objects.borrow_mut());
        let room = (SYMBOLS.end - SYMBOLS.start)
            .checked_sub(object.size.saturating_add(step.saturating_mul(2)))?;
        let address = (0..64).find_map(|attempt| {
            let start = (SYMBOLS.start + mix(hasher.finish(), attempt) % room.max(1))
                .next_multiple_of(step)
                + alignment % PAGE;
            let previous = objects.range(..start + object.size + PAGE).next_back();
            previous.is_none_or(|(_, it)| it.address + it.size + PAGE <= start).then_some(start)
        })?;
        objects.insert(address, Object { address, ..object });
        Some(address)
    }

    /// The object that holds `address`.
    pub(crate) fn object_at(&self, address: u64) -> Option<Object> {
        let objects = self.objects.borrow();
        let (_, object) = objects.range(..=address).next_back()?;
        (address < object.address + object.size).then(|| object.clone())
    }

    /// The global that starts at `address`.
    pub(crate) fn name_at(&self, address: u64) -> Option<Name> {
        match self.objects.borrow().get(&address)?.symbol {
            Symbol::Global(IrName::Named(name)) => Some(name),
            _ => None,
        }
    }

    /// What the aligned word at `address` holds at the start, if this module defines it.
    pub(crate) fn initial(&self, address: u64) -> Option<Word> {
        let object = (address..address + 8).find_map(|it| self.object_at(it))?;
        match (object.contents, object.symbol) {
            (Contents::Bytes(bytes), _) => {
                Some(bytes.load(address.wrapping_sub(object.address), 8, |_| Word::default()))
            }
            (Contents::Unread, Symbol::Global(name)) => {
                let bytes = self.ir.initializer(name, &|it| self.address(it));
                self.set_contents(
                    object.address,
                    bytes.map_or(Contents::External, |it| Contents::Bytes(it.into())),
                );
                self.initial(address)
            }
            _ => None,
        }
    }
}

fn is_guard(name: IrName) -> bool {
    matches!(name, IrName::Named(name) if STACK_GUARDS.contains(&&*name))
}
