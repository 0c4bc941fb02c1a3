//! The keys around a body: their names, their shapes and their releases.

use super::context::{Context, at, describe};
use crate::model::keys::{FUNCTION, Key, Shape, WhenOmitted};
use crate::model::layout::Item;
use crate::model::name::names;
use crate::model::yaml::{Collection, Map, Member, Value};
use crate::model::{Function, LlvmVersion, Releases, Span};
use crate::support::diagnostic::quote;
use crate::syntax::parse::repeated_body;
use crate::{Diagnostic, Fix, FixKind};

/// A key, and the name that it goes by in other releases.
const RENAMED: [[&str; 2]; 2] =
    [["hasEHCatchret", "hasEHContTarget"], ["hasEHContTarget", "hasEHCatchret"]];

/// The unsigned keys that llc holds in 32 bits.
const NARROW: &str = "id maxAlignment maxCallFrameSize localFrameSize \
    cvBytesOfCalleeSavedRegisters srcinst srcop dstinst dstop subreg";

/// The keys of a function whose contents may be incomplete, because of a mistake already reported.
#[derive(Default)]
pub(super) struct DamagedKeys {
    keys: Vec<&'static str>,
    /// Some key could not be read at all, and may have been any that is absent.
    has_stray_key: bool,
}

impl DamagedKeys {
    pub(super) fn touches(&self, function: &Function, key: &str) -> bool {
        self.keys.contains(&key) || self.has_stray_key && function.properties().get(key).is_none()
    }
}

pub(super) fn check(cx: &mut Context, function: &Function) -> DamagedKeys {
    let map = function.properties();
    let first_key = map.members().find_map(Member::key_span);
    let start = at(function.span()).start();
    // If the function's own keys are those of a later release, the parser has said so.
    if let Some([first, second]) = function.source.repeated_body
        && repeated_body(function, LlvmVersion::NEWEST).is_some()
    {
        report_repeat(cx, "body", second, first);
    }
    check_map(cx, map, FUNCTION.keys(), first_key.unwrap_or(Span::new(start, start)))
}

/// `span` is where to report a key that is missing.
pub(super) fn check_map(
    cx: &mut Context,
    map: &Map,
    keys: &'static [Key],
    span: Span,
) -> DamagedKeys {
    let mut damage = DamagedKeys { keys: Vec::new(), has_stray_key: has_bad_line(&map.0) };
    let mut seen: Vec<&Member> = Vec::with_capacity(keys.len());
    let ty = map.text("type");
    let is_excluded = |name| match ty.as_deref() {
        Some("variable-sized") => name == "size",
        Some("spill-slot") => matches!(name, "isImmutable" | "isAliased"),
        _ => false,
    };
    let mut next = 0;
    for member in map.members() {
        let (name, key_span) = (member.key(), at(member.key_span()));
        let Some(named) = keys_named(keys, name, &mut next) else {
            match name == "body" && keys.iter().any(|key| key.name == "tracksRegLiveness") {
                true => check_blockless_body(cx, member),
                false => report_unknown(cx, map, member, keys, &mut damage),
            }
            continue;
        };
        match seen.iter().find(|earlier| earlier.key == member.key) {
            Some(earlier) => report_repeat(cx, name, key_span, at(earlier.key_span())),
            None => seen.push(member),
        }
        if let Some(ty) = ty.filter(|_| is_excluded(name)) {
            cx.error("unknown_key", key_span, format!("a `{ty}` object has no key `{name}`"));
        } else if let Some(key) = (named.iter().filter(|key| cx.may_be(key.releases)))
            .min_by_key(|key| !has_outline(member.value(), key.shape))
        {
            if !check_value(cx, member, key.shape) && !damage.keys.contains(&name) {
                damage.keys.push(name);
            }
        } else {
            report_other_release(cx, map, member, &named[0]);
        }
    }
    for key in keys.iter().filter(|key| key.absence == WhenOmitted::Required) {
        let is_explained = damage.has_stray_key || damage.keys.contains(&key.name);
        let is_absent = !seen.iter().any(|member| member.key() == key.name);
        if is_absent && !is_explained && !is_excluded(key.name) && cx.must_be(key.releases) {
            cx.error("missing_key", span, format!("the key `{}` is missing", key.name));
            damage.keys.push(key.name);
        }
    }
    damage
}

/// The forms of the key `name`, which stand side by side. llc writes keys in the order of the table,
/// so the search starts at `next`, behind the last one found.
fn keys_named(keys: &'static [Key], name: &str, next: &mut usize) -> Option<&'static [Key]> {
    let start = (*next..keys.len()).chain(0..*next).find(|&at| keys[at].name == name)?;
    *next = start + keys[start..].iter().take_while(|key| key.name == name).count();
    Some(&keys[start..*next])
}

fn has_bad_line(collection: &Collection) -> bool {
    collection.lines.iter().any(|line| matches!(line.item(), Item::Error(_)))
}

fn report_unknown(
    cx: &mut Context,
    map: &Map,
    member: &Member,
    keys: &[Key],
    damage: &mut DamagedKeys,
) {
    let (name, span) = (member.key(), at(member.key_span()));
    let possible: Vec<_> = keys.iter().filter(|key| cx.may_be(key.releases)).collect();
    let names = possible.iter().map(|key| key.name);
    let is_function = names.clone().any(|name| name == "tracksRegLiveness");
    let found = cx.suggest(name, span, names.chain(is_function.then_some("body")));
    match found {
        Some(found) => damage.keys.push(found.name.as_str()),
        None => damage.has_stray_key = true,
    }
    let found = found.map(|it| if map.get(&it.name).is_some() { it.doubtful() } else { it });
    let error = Diagnostic::error("unknown_key", span, format!("unknown key {}", quote(name)));
    cx.report(
        error.with_label("llc has no such key here").with_fix(found.map(|it| it.fix(span, ""))),
    );
}

/// The parser takes the body away from the keys, unless it holds no block.
fn check_blockless_body(cx: &mut Context, body: &Member) {
    let is_blank = |line: &str| line.trim_ascii().is_empty() || line.trim_ascii().starts_with(';');
    // A map is the lines of a body that lacks its `|`, and is reported as that.
    if body.value().as_map().is_none()
        && !body.value().as_text().is_some_and(|it| it.lines().all(is_blank))
    {
        cx.error("bad_value", at(body.key_span()), "expected `|` and blocks after `body:`");
    }
}

fn report_repeat(cx: &mut Context, key: &str, span: Span, earlier: Span) {
    let message = format!("the key `{key}` is repeated");
    let diagnostic = match cx.must_be(Releases::since(17)) {
        true => Diagnostic::error("repeated_key", span, message),
        false => Diagnostic::warning("repeated_key", span, message)
            .with_help("up to LLVM 16 the last one counts, and later releases refuse the file"),
    };
    cx.report(diagnostic.with_related(earlier, "first written here"));
}

fn report_other_release(cx: &mut Context, map: &Map, member: &Member, key: &Key) {
    let span = at(member.key_span());
    let renamed = RENAMED.iter().find(|[from, _]| *from == key.name).map(|[_, to]| *to);
    let is_possible = |name: &&str| FUNCTION.key(name).is_some_and(|it| cx.may_be(it.releases));
    let Some(new_name) = renamed.filter(is_possible) else {
        let error = cx.wrong_release(span, &format!("the key `{}`", key.name), key.releases);
        return cx.report(error);
    };
    let tense = if key.releases.oldest() < cx.releases.oldest() { "now" } else { "still" };
    let message = format!("in {}, the key `{}` is {tense} `{new_name}`", cx.llvm(), key.name);
    let is_first =
        map.members().find(|it| it.key() == key.name).is_some_and(|it| it.key_span() == Some(span));
    let fix = Fix::new(FixKind::Lossless, format!("write `{new_name}`")).replace(span, new_name);
    let error = Diagnostic::error("wrong_release", span, message)
        .with_label(format!("this is the name in {}", describe(key.releases)));
    cx.report(error.with_fix((is_first && map.get(new_name).is_none()).then_some(fix)));
}

/// Whether a value is a scalar, a list or a map, as the shape asks.
fn has_outline(value: &Value, shape: Shape) -> bool {
    let is_nothing = matches!(value, Value::Null);
    match shape {
        Shape::List(_) | Shape::FlowList(_) => {
            let is_null =
                matches!(value.as_text().as_deref(), Some("~" | "null" | "Null" | "NULL"));
            is_nothing || is_null || value.as_list().is_some()
        }
        // A target that has no keys of its own never looks at the value.
        Shape::TargetMap => true,
        Shape::Map(_) | Shape::FlowMap(_) => is_nothing || value.as_map().is_some(),
        _ => !is_nothing && value.collection().is_none(),
    }
}

/// Returns whether all that the value declares could be read.
fn check_value(cx: &mut Context, member: &Member, shape: Shape) -> bool {
    let (value, span) = (member.value(), at(member.value_span()));
    // YAML I/O reads this as the absence of an optional key.
    if matches!(value, Value::String(text) if *text == "<none>") {
        return true;
    }
    // Only a key with nothing after it stands for an empty map, and only if that needs no key.
    let needs_key = || shape.keys().iter().any(|key| key.absence == WhenOmitted::Required);
    let is_void_map = matches!((value, shape), (Value::Null, Shape::Map(_) | Shape::FlowMap(_)))
        && (needs_key() || cx.text[span.start()..].starts_with('~'));
    if let Some(expected) = expectation(member, shape).or(is_void_map.then(|| "a map".into())) {
        report_bad_value(cx, member, shape, &expected);
        return false;
    }
    match (value, shape.item()) {
        (Value::List(list), Some(item)) => {
            let (mut is_whole, mut sound) = (!has_bad_line(&list.0), None);
            for member in list.members() {
                let map = member.value().as_map();
                if !map.zip(sound).is_some_and(|(map, sound)| is_like(map, sound)) {
                    let reported = cx.diagnostics.len();
                    is_whole &= check_value(cx, member, item);
                    sound = map.filter(|_| cx.diagnostics.len() == reported);
                }
            }
            is_whole
        }
        (Value::Map(map), _) if matches!(shape, Shape::TargetMap) => !has_bad_line(&map.0),
        (Value::Map(map), _) => {
            let first_key = map.members().find_map(Member::key_span);
            let damage = check_map(cx, map, shape.keys(), first_key.unwrap_or(span));
            damage.keys.is_empty() && !damage.has_stray_key
        }
        (Value::String(text), _) if *text == "label-difference64" && member.key() == "kind" => {
            cx.require(Releases::since(18), span, "this kind of jump table");
            true
        }
        _ => true,
    }
}

/// Whether an entry differs from a `sound` one only in its `id` and its `class`, and those are fit.
/// That spares nearly all entries of `registers:` a closer look.
fn is_like(entry: &Map, sound: &Map) -> bool {
    let [id, class] = names!["id", "class"].map(Some);
    let is_same = |(one, other): (&Member, &Member)| {
        one.key == other.key
            && match (one.value(), other.value()) {
                (Value::Int(one), Value::Int(_)) if other.key == id => u32::try_from(*one).is_ok(),
                (Value::String(one), Value::String(text)) => one == text || other.key == class,
                (Value::List(one), Value::List(_)) => one.0.lines.is_empty(),
                _ => false,
            }
    };
    let (one, other) = (&entry.0.lines, &sound.0.lines);
    one.len() == other.len()
        && one
            .iter()
            .zip(other)
            .all(|(one, other)| one.value().zip(other.value()).is_some_and(is_same))
}

/// What should stand in place of the value, if it is wrong.
fn expectation(member: &Member, shape: Shape) -> Option<String> {
    let value = member.value();
    let is_alignment = matches!(member.key(), "alignment" | "dynLDSAlign" | "maxKernArgAlign");
    let (is_right, expected) = match shape {
        Shape::Bool => (value.as_bool().is_some(), "`true` or `false`"),
        Shape::Unsigned if is_alignment => {
            // Unlike other numbers, llc reads these in decimal only.
            let digits = value.as_text().filter(|text| !text.starts_with('+'));
            let bytes = digits.and_then(|text| text.parse::<u64>().ok());
            (bytes.is_some_and(|it| it.count_ones() <= 1), "a power of two")
        }
        Shape::Unsigned => match value.as_int::<u64>() {
            Some(0x1_0000_0000..) if NARROW.split(' ').any(|key| key == member.key()) => {
                (false, "an unsigned number of 32 bits")
            }
            number => {
                let is_minus_zero = matches!(value, Value::String(text) if text.starts_with('-'));
                (number.is_some() && !is_minus_zero, "an unsigned number")
            }
        },
        Shape::Signed if member.key() == "offsetAdjustment" => {
            (value.as_int::<i32>().is_some(), "a number of 32 bits")
        }
        Shape::Signed => (value.as_int::<i64>().is_some(), "a number"),
        Shape::OneOf(words) => {
            let is_right = value.as_text().is_some_and(|text| words.contains(&&*text));
            return (!is_right).then(|| format!("one of `{}`", words.join("`, `")));
        }
        Shape::Text => (has_outline(value, shape), "a string"),
        Shape::List(_) | Shape::FlowList(_) => (has_outline(value, shape), "a list"),
        Shape::Map(_) | Shape::FlowMap(_) | Shape::TargetMap => {
            (has_outline(value, shape), "a map")
        }
    };
    (!is_right).then(|| expected.to_owned())
}

fn report_bad_value(cx: &mut Context, member: &Member, shape: Shape, expected: &str) {
    let (key, value, span) = (member.key(), member.value(), at(member.value_span()));
    if let ("savePoint" | "restorePoint", Some(error)) = (key, other_point_form(cx, member)) {
        return cx.report(error);
    }
    let found = match (value.as_text(), value) {
        (Some(text), _) => quote(&text),
        (_, Value::List(_)) => "a list".to_owned(),
        (_, Value::Map(_)) => "a map".to_owned(),
        _ => "nothing".to_owned(),
    };
    let words = match shape {
        Shape::OneOf(words) => words,
        Shape::Bool => &["true", "false"],
        _ => &[],
    };
    let suggestion =
        value.as_text().and_then(|text| cx.suggest(&text, span, words.iter().copied()));
    let place = if span.range().is_empty() { member.key_span().unwrap_or(span) } else { span };
    let error =
        Diagnostic::error("bad_value", place, format!("expected {expected}, found {found}"));
    cx.report(error.with_fix(suggestion.map(|it| it.fix(span, ""))));
}

/// The error for a save or restore point in the form of another release.
fn other_point_form(cx: &Context, member: &Member) -> Option<Diagnostic> {
    let (key, span) = (member.key(), at(member.value_span()));
    if member.value().as_list().is_some() {
        return Some(cx.wrong_release(span, &format!("a list as `{key}`"), Releases::since(22)));
    }
    let list = match member.value().as_text()? {
        block if block.is_empty() => "[]".to_owned(),
        block => format!("[ {{ point: '{}' }} ]", block.replace('\'', "''")),
    };
    let fix = Fix::new(FixKind::Lossless, format!("write `{list}`")).replace(span, list);
    Some(cx.wrong_release(span, &format!("a string as `{key}`"), Releases::until(21)).with_fix(fix))
}

/// The member with that key, unless it is missing or empty, which mean the same to llc.
pub(super) fn filled<'m>(map: &'m Map, key: &str) -> Option<&'m Member> {
    map.member(key).filter(is_filled)
}

pub(super) fn is_filled(member: &&Member) -> bool {
    member.value().as_text().is_some_and(|text| !names!["", "<none>"].contains(&text))
}
