//! What a dump says above its first block, as the keys that MIR has for it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::respell::without_slot_index;
use super::{constant, fragment, header, jump_table};
use crate::Diagnostic;
use crate::model::yaml::{Collection, List, Map, Member, Value};
use crate::model::{Function, Name, Origin, Releases, Span};

/// Each property that MIR has a key for. The first three are written when false too, since llc
/// would otherwise work them out, and code can look like SSA without being held to it.
const PROPERTIES: [(&str, &str); 10] = [
    ("NoPHIs", "noPhis"),
    ("IsSSA", "isSSA"),
    ("NoVRegs", "noVRegs"),
    ("TracksLiveness", "tracksRegLiveness"),
    ("Legalized", "legalized"),
    ("RegBankSelected", "regBankSelected"),
    ("Selected", "selected"),
    ("FailedISel", "failedISel"),
    ("FailsVerification", "failsVerification"),
    ("TracksDebugUserValues", "tracksDebugUserValues"),
];

/// LLVM's `TargetStackID`, by number.
const STACK_IDS: [(&str, &str); 5] = [
    ("1", "sgpr-spill"),
    ("2", "scalable-vector"),
    ("3", "wasm-local"),
    ("4", "scalable-predicate-vector"),
    ("255", "noalloc"),
];

/// The size of a frame object that a fragment only names.
const STUB_BYTES: u64 = 8;

type KeyedLine = (Span, Vec<(&'static str, Value)>);

pub(super) struct Head<'t> {
    /// Where the first block starts.
    pub end: usize,
    pub releases: Releases,
    pub is_fragment: bool,
    header: Span,
    name: &'t str,
    properties: &'t str,
    /// How many objects were listed, dead ones included.
    objects: u32,
    fixed_stack: Vec<KeyedLine>,
    stack: Vec<(u32, KeyedLine)>,
    constants: Vec<(Span, u32, &'t str, u64)>,
    jump_tables: Vec<KeyedLine>,
    live_ins: (Span, &'t str),
    /// `savePoint` and `restorePoint`, each with its blocks.
    points: Vec<(&'static str, Vec<KeyedLine>)>,
}

impl<'t> Head<'t> {
    pub(super) fn read(text: &'t str, place: Range<usize>, errors: &mut Vec<Diagnostic>) -> Self {
        let text = &text[..place.end];
        let header = header(&text[place.start..]);
        let (name, properties, rest) = header.unwrap_or((fragment::NAME, "", &text[place.start..]));
        let end = text.len() - rest.len();
        let mut head = Self {
            end,
            releases: Releases::ALL,
            is_fragment: header.is_none(),
            header: Span::new(place.start, text[..end].trim_ascii_end().len().max(place.start)),
            name,
            properties,
            objects: 0,
            fixed_stack: Vec::new(),
            stack: Vec::new(),
            constants: Vec::new(),
            jump_tables: Vec::new(),
            live_ins: Default::default(),
            points: Vec::new(),
        };
        for line in rest.split_inclusive('\n') {
            if without_slot_index(line).starts_with("bb.") {
                break;
            }
            let (content, start) =
                (line.trim_ascii(), head.end + line.len() - line.trim_ascii_start().len());
            let span = Span::new(start, start + content.len());
            if head.take(content, span).is_none() {
                if head.is_fragment {
                    break;
                }
                let message =
                    "expected a frame object, a constant, a jump table or the first block";
                errors.push(Diagnostic::error("syntax", span, message));
            }
            head.end += line.len();
        }
        if head.is_fragment {
            head.add_stubs(&text[head.end..]);
        }
        head
    }

    /// Declares what a fragment's `body` refers to, where the list of that kind was cut away.
    fn add_stubs(&mut self, body: &str) {
        let span = self.header;
        let ids = |prefix| fragment::numbers_after(prefix, body).into_iter();
        let object = |id: u32| (span, vec![("id", id.into()), ("size", STUB_BYTES.into())]);
        if self.objects == 0 {
            self.stack.extend(ids("%stack.").map(|id| (id, object(id))));
            self.fixed_stack.extend(ids("%fixed-stack.").map(object));
        }
        if self.constants.is_empty() {
            self.constants.extend(ids("%const.").map(|id| (span, id, "(not in the fragment)", 1)));
        }
        if self.jump_tables.is_empty() {
            self.jump_tables.extend(ids("%jump-table.").map(|id| (span, vec![("id", id.into())])));
        }
    }

    fn take(&mut self, line: &'t str, span: Span) -> Option<()> {
        match line {
            "Frame Objects:" => self.releases = Releases::until(21),
            "save/restore points:" => self.releases = Releases::since(22),
            "save points:" => self.points.push(("savePoint", Vec::new())),
            "restore points:" => self.points.push(("restorePoint", Vec::new())),
            "" | "Constant Pool:" | "Jump Tables:" => {}
            "save points are empty" | "restore points are empty" => {}
            _ if let Some(list) = line.strip_prefix("Function Live Ins: ") => {
                self.live_ins = (span, list)
            }
            _ if let Some(object) = line.strip_prefix("fi#") => self.take_object(object, span)?,
            _ if let Some(constant) = line.strip_prefix("cp#") => {
                let (id, rest) = constant.split_once(": ")?;
                let (value, align) = rest.rsplit_once(", align=")?;
                self.constants.push((span, id.parse().ok()?, value, align.parse().ok()?));
            }
            _ if let Some(table) = line.strip_prefix("%jump-table.") => {
                let (id, blocks) = table.split_once(':')?;
                let blocks =
                    list(blocks.split_whitespace().map(|it| member(None, it.into(), span)));
                let id = id.parse::<u32>().ok()?.into();
                self.jump_tables.push((span, vec![("id", id), ("blocks", blocks)]));
            }
            _ if line.starts_with("%bb.") => {
                self.points.last_mut()?.1.push((span, vec![("point", line.into())]));
            }
            _ => return None,
        }
        Some(())
    }

    /// `-1: id=2 size=8, align=8, fixed, at location [SP+8]`
    fn take_object(&mut self, line: &str, span: Span) -> Option<()> {
        let (index, mut rest) = line.split_once(": ")?;
        // An operand numbers the fixed objects from the first that is listed.
        let (position, is_fixed) = (self.objects, index.starts_with('-'));
        let id = if is_fixed { position } else { index.parse().ok()? };
        self.objects += 1;
        let mut stack_id = None;
        if let Some((number, after)) = rest.strip_prefix("id=").and_then(|it| it.split_once(' ')) {
            stack_id = Some(STACK_IDS.iter().find(|(it, _)| *it == number)?.1);
            rest = after;
        }
        let (mut size, mut align, mut offset) = (None, None, None);
        for field in rest.split(", ") {
            match field {
                "dead" => return Some(()),
                "fixed" | "variable sized" => {}
                "at location [SP]" => offset = Some(0),
                _ if let Some(it) = field.strip_prefix("size=") => {
                    size = Some(it.parse::<u64>().ok()?)
                }
                _ if let Some(it) = field.strip_prefix("align=") => {
                    align = Some(it.parse::<u64>().ok()?)
                }
                _ => {
                    let signed = field.strip_prefix("at location [SP")?.strip_suffix(']')?;
                    offset = Some(signed.parse::<i64>().ok()?);
                }
            }
        }
        let fields = [
            ("id", Some(id.into())),
            ("type", (size.is_none() && !is_fixed).then(|| "variable-sized".into())),
            ("offset", offset.map(Value::from)),
            ("size", size.map(Value::from)),
            ("alignment", align.map(Value::from)),
            ("stack-id", stack_id.map(Value::from)),
        ];
        let record = (span, fields.into_iter().filter_map(|(key, it)| Some((key, it?))).collect());
        match is_fixed {
            true => self.fixed_stack.push(record),
            false => self.stack.push((id, record)),
        }
        Some(())
    }

    /// A function with the keys that do not depend on its body.
    pub(super) fn function(&self, stack_names: &BTreeMap<u32, Name>) -> Function {
        let name = member(Some("name"), self.name.into(), self.header);
        let mut function = Function::with_properties(Map(Collection::of([name])));
        for (index, (property, key)) in PROPERTIES.into_iter().enumerate() {
            let holds = self.properties.split(',').any(|it| it.trim() == property);
            if holds || index < 3 {
                function.set_property(key, holds);
            }
        }
        // llc puts each fixed object that it reads in front of the others.
        set_records(&mut function, "fixedStack", self.fixed_stack.iter().rev().cloned());
        let named = self.stack.iter().cloned().map(|(id, (span, mut fields))| {
            fields.splice(1..1, stack_names.get(&id).map(|&name| ("name", name.into())));
            (span, fields)
        });
        set_records(&mut function, "stack", named);
        if !self.points.is_empty() {
            let points = self.points.iter().map(|(key, it)| (*key, records(it.iter().cloned())));
            function.set_property("frameInfo", Map::from_iter(points));
        }
        function
    }

    /// Adds the keys that do. `classes` has the virtual registers that the body names.
    pub(super) fn finish(&self, function: &mut Function, classes: &BTreeMap<u32, Name>) {
        let (span, live_ins) = self.live_ins;
        let live_ins = live_ins.split(", ").filter(|it| !it.is_empty()).map(|live_in| {
            let (register, copy) = live_in.split_once(" in ").unwrap_or((live_in, ""));
            let id = copy.strip_prefix('%').and_then(|digits| digits.parse().ok());
            let copy =
                id.filter(|id| classes.contains_key(id)).map(|_| ("virtual-reg", copy.into()));
            (span, [("reg", register.into())].into_iter().chain(copy).collect())
        });
        set_records(function, "liveins", live_ins);

        let loaded = constant::loaded_bytes(function);
        let constants = self.constants.iter().map(|&(span, id, value, align)| {
            let typed = constant::with_type(value, loaded.get(&id).copied(), align);
            let opaque = typed.is_none().then(|| ("isTargetSpecific", true.into()));
            let value = typed.unwrap_or_else(|| value.to_owned());
            let fields = [("id", id.into()), ("value", value.into()), ("alignment", align.into())];
            (span, fields.into_iter().chain(opaque).collect())
        });
        set_records(function, "constants", constants);
        if !self.jump_tables.is_empty() {
            let entries = records(self.jump_tables.iter().cloned());
            let table = [("kind", jump_table::kind(function).into()), ("entries", entries)];
            function.set_property("jumpTable", Map::from_iter(table));
        }
    }
}

fn set_records(function: &mut Function, key: &str, items: impl Iterator<Item = KeyedLine>) {
    let list = records(items);
    if list.as_list().is_some_and(|list| !list.is_empty()) {
        function.set_property(key, list);
    }
}

/// A list of maps, each of which points at the line that it was made from.
fn records(items: impl Iterator<Item = KeyedLine>) -> Value {
    list(items.map(|(span, fields)| {
        let fields = fields.into_iter().map(|(key, value)| member(Some(key), value, span));
        member(None, Map(Collection::of(fields)).into(), span)
    }))
}

fn list(members: impl Iterator<Item = Member>) -> Value {
    List(Collection::of(members)).into()
}

fn member(key: Option<&str>, value: Value, span: Span) -> Member {
    let mut member = Member::new(None, value);
    member.value_origin = Origin::from(span);
    key.inspect(|&key| member.set_key(key.into(), span));
    member
}
