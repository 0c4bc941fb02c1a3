//! Settings that travel in a module's flags, so that a separate run of the back end keeps them.

mod bitcode;
mod edit;

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Error, Flags};
use crate::model::ir_index::{self, IrToken};
use crate::model::{IrItem, IrItemKind, LlvmVersion};
use crate::support::diagnostic::closest;
use crate::support::text::splice;

const DISABLE_ALL: &str = "DisableAllBuiltins";
const NO_BUILTINS: &str = "NoBuiltins";
const VECTOR_LIBRARY: &str = "VectorLibrary";
const FLAG_LIST: &str = "!llvm.module.flags";

/// The values of llc's `-vector-library`.
const VECTOR_LIBRARIES: &[&str] = &[
    "none",
    "Accelerate",
    "AMDLIBM",
    "ArmPL",
    "Darwin_libsystem_m",
    "LIBMVEC",
    "MASSV",
    "sleefgnuabi",
    "SVML",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    /// No library function is known to the compiler.
    pub disable_all_builtins: bool,
    /// These library functions are not.
    pub no_builtins: BTreeSet<String>,
    pub vector_library: Option<String>,
    /// When modules are linked, this library takes the place of any other.
    pub vector_library_overrides: bool,
}

/// How llvm-link merges a flag: `Module::ModFlagBehavior`.
#[derive(Clone, Copy)]
enum Merge {
    Error = 1,
    Require = 3,
    Override = 4,
    AppendUnique = 6,
    Max = 7,
}

/// llc's spelling of a vector library, given its own or clang's.
pub(crate) fn vector_library(name: &str) -> Result<String, String> {
    let name = match &*name.to_ascii_lowercase() {
        "sleef" => "sleefgnuabi",
        "libmvec-x86" => "LIBMVEC",
        _ => name,
    };
    let known = VECTOR_LIBRARIES.iter().copied();
    let found = known.clone().find(|known| known.eq_ignore_ascii_case(name));
    found.map(str::to_owned).ok_or_else(|| match closest(name, known) {
        Some(meant) => format!("llc has no vector library `{name}`; did you mean `{meant}`?"),
        None => format!("llc has no vector library `{name}`, only {}", VECTOR_LIBRARIES.join(", ")),
    })
}

/// `name`, if a library function could have it.
pub(crate) fn builtin(name: &str) -> Result<String, String> {
    let is_valid =
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_graphic() && !b"\"\\".contains(&b));
    is_valid.then(|| name.to_owned()).ok_or_else(|| format!("{name:?} is no function's name"))
}

impl Settings {
    /// The settings of a module of LLVM IR.
    pub(crate) fn of(ir: &str) -> Result<Self, Error> {
        if ![DISABLE_ALL, NO_BUILTINS, VECTOR_LIBRARY].iter().any(|key| ir.contains(key)) {
            return Ok(Self::default());
        }
        let metadata = Metadata::of(ir);
        let value = |key| metadata.flag(key).map(|flag| flag.value);
        let names = value(NO_BUILTINS).map(|value| match value[..] {
            [reference] if reference.starts_with('!') => metadata.operands(reference),
            _ => value,
        });
        let strings = |words: Vec<&'_ str>| -> Vec<String> {
            words.iter().map(|word| word.trim_matches('"').to_owned()).collect()
        };
        let library = value(VECTOR_LIBRARY).map(|value| vector_library(&strings(value).join(" ")));
        let names = strings(names.unwrap_or_default());
        let names = names.iter().map(|name| builtin(name)).collect::<Result<_, _>>();
        Ok(Self {
            disable_all_builtins: metadata.is_on(DISABLE_ALL),
            no_builtins: names.map_err(Error::Refused)?,
            vector_library: library.transpose().map_err(Error::Refused)?,
            vector_library_overrides: metadata.flag(VECTOR_LIBRARY).is_some_and(|it| it.overrides),
        })
    }

    /// `ir` with the attributes that clang gives each function for these settings, which is the
    /// only form in which llc heeds them. `None` if there are none to add.
    pub(super) fn as_attributes(&self, ir: &str) -> Option<String> {
        let all = self.disable_all_builtins.then(|| " \"no-builtins\"".to_owned());
        let each = self.no_builtins.iter().map(|name| format!(" \"no-builtin-{name}\""));
        let attributes: String = all.into_iter().chain(each).collect();
        if attributes.is_empty() {
            return None;
        }
        let definitions =
            ir_index::items(ir).into_iter().filter(|item| item.kind == IrItemKind::Definition);
        let places = definitions
            .filter_map(|item| Some(item.range.start + attribute_place(&ir[item.range])?));
        Some(splice(ir, places.map(|at| (at..at, &attributes))))
    }

    /// `flags` with the vector library, which they must not contradict.
    pub(super) fn as_flags(&self, flags: Flags, version: LlvmVersion) -> Result<Flags, Error> {
        let Some(library) = &self.vector_library else { return Ok(flags) };
        match flags.value("vector-library") {
            Some(given) if vector_library(given).as_ref() != Ok(library) => {
                Err(Error::refused(format!(
                    "`-vector-library={given}` contradicts the module, whose {VECTOR_LIBRARY} is {library}"
                )))
            }
            _ if library == "LIBMVEC" && version.major() < 21 => {
                Ok(flags.with("vector-library", "LIBMVEC-X86"))
            }
            _ => Ok(flags.with("vector-library", library)),
        }
    }
}

/// Where a definition's function attributes may start: after its parameters and address space.
fn attribute_place(definition: &str) -> Option<usize> {
    let mut tokens =
        ir_index::tokens(definition).skip_while(|(token, _)| *token != IrToken::Global);
    let (mut depth, mut end) = (0, tokens.next()?.1.end);
    for (_, range) in tokens {
        match &definition[range.clone()] {
            "(" => depth += 1,
            ")" => depth -= 1,
            "unnamed_addr" | "local_unnamed_addr" | "addrspace" => {}
            _ if depth == 0 => return Some(end),
            _ => {}
        }
        end = range.end;
    }
    None
}

/// A module's metadata definitions, by their names with the `!`.
pub(super) struct Metadata<'a> {
    ir: &'a str,
    nodes: FxHashMap<&'a str, Range<usize>>,
    /// The lines that list its flags. Each adds to those before it.
    flag_lists: Vec<Range<usize>>,
}

struct ModuleFlag<'a> {
    /// The name of the node that holds it.
    node: &'a str,
    overrides: bool,
    value: Vec<&'a str>,
}

impl<'a> Metadata<'a> {
    fn of(ir: &'a str) -> Self {
        Self::among(ir, ir_index::items(ir))
    }

    pub(super) fn among(ir: &'a str, items: Vec<IrItem>) -> Self {
        let items = items.into_iter().filter(|item| item.kind == IrItemKind::Metadata);
        let named = items.filter_map(|item| {
            Some((ir[item.range.clone()].split_once('=')?.0.trim_end(), item.range))
        });
        let (lists, nodes): (Vec<_>, Vec<_>) = named.partition(|(name, _)| *name == FLAG_LIST);
        let flag_lists = lists.into_iter().map(|(_, range)| range).collect();
        Self { ir, nodes: nodes.into_iter().collect(), flag_lists }
    }

    fn operands(&self, name: &str) -> Vec<&'a str> {
        self.nodes.get(name).map_or(Vec::new(), |range| self.operands_at(range))
    }

    /// The words, strings and references in a node, those of nested nodes included.
    fn operands_at(&self, range: &Range<usize>) -> Vec<&'a str> {
        let text = &self.ir[range.clone()];
        let inside = ir_index::tokens(text).skip_while(|(token, _)| *token != IrToken::Open);
        let operands =
            inside.filter(|(token, _)| matches!(token, IrToken::Word | IrToken::Metadata));
        operands.map(|(_, range)| &text[range]).collect()
    }

    /// Whether the module has that flag, and it is not zero.
    pub(super) fn is_on(&self, key: &str) -> bool {
        self.flag(key).is_some_and(|flag| !matches!(flag.value[..], [_, "0" | "false"]))
    }

    fn flag(&self, key: &str) -> Option<ModuleFlag<'a>> {
        let mut nodes = self.flag_lists.iter().flat_map(|list| self.operands_at(list));
        nodes.find_map(|node| {
            let [_, merge, own, value @ ..] = &self.operands(node)[..] else { return None };
            let is = |behaviour: Merge| merge.parse() == Ok(behaviour as u8);
            let flag = ModuleFlag { node, overrides: is(Merge::Override), value: value.to_vec() };
            (own.trim_matches('"') == key && !is(Merge::Require)).then_some(flag)
        })
    }
}
