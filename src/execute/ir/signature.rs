//! What the IR promises of arguments and results, which machine code no longer shows.

use super::ModuleIr;
use super::reader::Reader;
use super::types::TypeKind;
use crate::model::{Function, IrItemKind, IrName, Name};

/// With any of these, a function need not keep what C's convention has it keep.
const SPECIAL: [&str; 7] = [
    "naked",
    "interrupt",
    "swifterror",
    "swiftself",
    "swiftasync",
    "no_callee_saved",
    "write_register",
];

/// With any of these, a function may rightly give other results than its instructions do.
const LICENCES: [&str; 5] = [
    "-fp-math\"=\"true\"",
    "denormal-fp-math",
    "llvm.eh.return",
    "llvm.eh.unwind.init",
    "shadowcallstack",
];

#[derive(Default)]
pub(crate) struct Signature {
    /// An attribute such as `"no-nans-fp-math"` loosens all its code.
    pub(in crate::execute) is_loose: bool,
    /// It takes or returns a vector of `i1`.
    pub has_masks: bool,
    /// Its convention is C's, or `fastcc`.
    pub is_conventional: bool,
    pub(in crate::execute) result: Promise,
    pub(in crate::execute) parameters: Vec<Promise>,
}

/// The type and the attributes of an argument or a result.
#[derive(Clone, Copy, Default)]
pub(in crate::execute) struct Promise {
    pub class: Class,
    /// Whether it is extended with its sign, if it is extended.
    pub extension: Option<bool>,
    /// It is in this range, which may wrap.
    pub range: Option<(i128, i128)>,
    pub alignment: u64,
    pub is_returned: bool,
    /// It has an attribute that limits its values, and that is not read.
    pub has_more: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::execute) enum Class {
    Integer(u32),
    Float,
    /// How it is passed takes the whole convention to tell.
    #[default]
    Other,
}

impl Signature {
    /// Whether it has a parameter that is no plain integer, pointer or float.
    pub(crate) fn has_compound_parameter(&self) -> bool {
        self.parameters.iter().any(|it| it.class == Class::Other)
    }
}

impl Promise {
    pub(in crate::execute) fn limits_values(self) -> bool {
        self.extension.is_some() || self.range.is_some() || self.alignment > 1 || self.has_more
    }
}

impl<'a> ModuleIr<'a> {
    pub(crate) fn signature(&'a self, name: Name) -> Option<Signature> {
        let item = |kind| self.item(kind, IrName::Named(name));
        let text = item(IrItemKind::Definition).or_else(|| item(IrItemKind::Declaration))?;
        let mut reader = Reader::new(self, text);
        let (mut signature, _) = reader.signature()?;
        let groups = reader
            .rest()
            .lines()
            .next()
            .unwrap_or_default()
            .split('#')
            .skip(1)
            .filter_map(|it| Reader::new(self, it).number().map(IrName::Slot));
        let texts = Vec::from_iter(
            groups.filter_map(|it| self.item(IrItemKind::Attributes, it)).chain([text]),
        );
        let has_any =
            |words: &[&str]| texts.iter().any(|it| words.iter().any(|word| it.contains(word)));
        signature.is_conventional &= !has_any(&SPECIAL);
        signature.is_loose = has_any(&LICENCES);
        signature.has_masks = text.lines().next()?.contains(" x i1>");
        Some(signature)
    }

    /// Whether `function` must keep the registers that C's convention has it keep.
    pub(crate) fn keeps_callee_saved(&'a self, function: &Function) -> bool {
        self.signature(function.name()).map_or(!function.source.is_dump, |it| it.is_conventional)
            && function.properties().get("calleeSavedRegisters").is_none()
    }

    /// The calls in a function that say more than a declaration may, each with its callee if it names one.
    pub(in crate::execute) fn call_sites(
        &'a self,
        function: Name,
    ) -> Vec<(Option<IrName>, Signature)> {
        let lines = self
            .item(IrItemKind::Definition, IrName::Named(function))
            .unwrap_or_default()
            .lines()
            .skip(1);
        let site = |line: &'a str| {
            let (_, rest) = line.split_once(" call ").or_else(|| line.split_once(" invoke "))?;
            let (mut signature, callee) = Reader::new(self, rest).signature()?;
            if let Some((_, node)) = rest.split_once("!range !") {
                let range = Reader::new(self, node).number().and_then(|it| self.range(it));
                (signature.result.range, signature.result.has_more) = (range, range.is_none());
            }
            Some((callee, signature))
        };
        lines
            .filter_map(site)
            .filter(|(_, it)| {
                it.result.limits_values() || it.parameters.iter().any(|it| it.is_returned)
            })
            .collect()
    }

    /// The first range of a `!range` node. A value in it keeps the promise.
    pub(in crate::execute) fn range(&'a self, node: u32) -> Option<(i128, i128)> {
        let mut reader = Reader::new(
            self,
            self.item(IrItemKind::Metadata, IrName::Slot(node))?.split_once('{')?.1,
        );
        let mut bound = || {
            reader.eat(",");
            reader.ty().and_then(|_| reader.bound())
        };
        Some((bound()?, bound()?))
    }
}

impl<'a> Reader<'a> {
    /// Reads up to the end of the parameters, from ahead of the attributes of the result.
    fn signature(&mut self) -> Option<(Signature, Option<IrName>)> {
        let mut signature = Signature { is_conventional: true, ..Signature::default() };
        while !self.typed(&mut signature.result) {
            let word = self.attribute(&mut signature.result)?;
            signature.is_conventional &=
                !word.ends_with("cc") && !word.starts_with("cc") && !word.contains("_pcs")
                    || ["ccc", "fastcc"].contains(&word);
        }
        // A variadic call spells the whole type of its callee.
        self.skip_group();
        let callee = self.name('@');
        callee.or_else(|| self.name('%'));
        let parameters = self.skip_group()?;
        let mut reader = self.of(parameters);
        while !reader.rest().is_empty() {
            let mut promise = Promise::default();
            reader.typed(&mut promise);
            while reader.attribute(&mut promise).is_some() {}
            signature.parameters.push(promise);
            if !reader.eat(",") {
                break;
            }
        }
        Some((signature, callee))
    }

    /// Whether a type has come next.
    fn typed(&mut self, promise: &mut Promise) -> bool {
        let (before, ty) = (self.rest().len(), self.ty());
        promise.class = match ty.as_ref().map(|it| &it.kind) {
            Some(&TypeKind::Integer(bits)) if bits <= self.module.pointer_bits => {
                Class::Integer(bits)
            }
            Some(TypeKind::Pointer) => Class::Integer(self.module.pointer_bits),
            Some(TypeKind::Float(_)) if ty.as_ref().is_some_and(|it| it.size <= 8) => Class::Float,
            _ => Class::Other,
        };
        self.rest().len() < before
    }

    fn bound(&mut self) -> Option<i128> {
        let word = self.word()?;
        word.parse().ok().or(word.parse::<bool>().ok().map(i128::from))
    }

    /// Reads an attribute or a value, and gives its first word.
    fn attribute(&mut self, promise: &mut Promise) -> Option<&'a str> {
        if self.name('%').or_else(|| self.name('@')).is_some()
            || self.eat("=")
            || self.string().is_some()
        {
            return Some("");
        }
        let (word, group) = (self.word()?, self.skip_group());
        match word {
            "signext" | "zeroext" => promise.extension = Some(word == "signext"),
            "returned" => promise.is_returned = true,
            "align" => {
                promise.alignment =
                    group.map_or_else(|| self.number(), |it| it.parse().ok()).unwrap_or(1)
            }
            "nofpclass" => promise.has_more = true,
            "byval" | "inalloca" | "preallocated" | "inreg" | "nest" | "sret" => {
                *promise = Promise::default()
            }
            "range" => {
                let mut reader = self.of(group?);
                let low = reader.ty().and_then(|_| reader.bound());
                promise.range = low.zip(reader.expect(",").and_then(|()| reader.bound()));
                promise.has_more |= promise.range.is_none();
            }
            _ => {}
        }
        Some(word)
    }
}
