//! Keys that hold the value which llc gives them when they are left out.

use crate::diff::target_defaults;
use crate::model::Function;
use crate::model::keys::{self, Absence, Shape};
use crate::model::layout::{Item, Line};
use crate::model::yaml::{Collection, List, Map, Member, Value};

/// What to make of a key that no known release has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnknownKeys {
    Keep,
    /// Take `false`, zero or an empty value for its default. That need not keep the meaning.
    AssumeZero,
}

/// The keys of `machineFunctionInfo` whose absence means `false`, zero or an empty value. No two
/// targets share a name. AArch64's are not here: for those, absence means "not worked out yet".
const ZERO_IN_TARGET_INFO: &str = "\
    isLRSpilled varArgsFrameIndex varArgsSaveSize stackAlignBaseReg \
    isCFGStackified params results wasmEHFuncInfo \
    explicitKernArgSize ldsSize gdsSize isEntryFunction isChainFunction noSignedZerosFPMath \
    memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs numWaveDispatchSGPRs \
    numWaveDispatchVGPRs bytesInStackArgArea psInputAddr psInputEnable mode \
    highBitsOf32BitAddress vgprForAGPRCopy sgprForEXECCopy longBranchReservedReg \
    hasInitWholeWave dynamicVGPRBlockSize scratchReservedForDynamicVGPRs \
    numKernargPreloadSGPRs isWholeWaveFunction";

pub(super) fn remove(function: &mut Function, unknown: UnknownKeys) {
    remove_from_map(function.properties_mut(), keys::FUNCTION, unknown);
}

fn remove_from_map(map: &mut Map, shape: Shape, unknown: UnknownKeys) {
    let is_target_info = matches!(shape, Shape::TargetMap);
    for (key, value) in map.iter_mut() {
        let inner = if is_target_info { Some(shape) } else { shape.key(key).map(|key| key.shape) };
        match (value, inner) {
            (Value::Map(map), Some(inner)) => remove_from_map(map, inner, unknown),
            (Value::List(list), Some(Shape::List(&item))) => {
                let records = list.iter_mut().filter_map(Value::as_map_mut);
                records.for_each(|record| remove_from_map(record, item, unknown));
            }
            _ => {}
        }
    }
    retain_members(&mut map.0, |member| {
        if is_target_info {
            return !is_default_in_target_info(member, unknown);
        }
        let key = shape.key(member.key());
        let absence = key.map(|key| match key.shape {
            Shape::TargetMap => Absence::Zero,
            _ => key.absence,
        });
        match absence.or((unknown == UnknownKeys::AssumeZero).then_some(Absence::Zero)) {
            Some(Absence::Zero) => !is_zero(&member.value, key.map(|key| key.shape)),
            Some(Absence::Default(text)) => member.value.as_text().is_none_or(|it| it != text),
            Some(Absence::Computed | Absence::Required) | None => true,
        }
    });
}

fn is_default_in_target_info(member: &Member, unknown: UnknownKeys) -> bool {
    let is_known = !is_zero(&member.value, None)
        || ZERO_IN_TARGET_INFO.split(' ').any(|key| key == member.key());
    target_defaults::is_default(member.key(), &member.value)
        && (is_known || unknown == UnknownKeys::AssumeZero)
}

fn is_zero(value: &Value, shape: Option<Shape>) -> bool {
    match (value, shape) {
        (Value::List(list), _) => list.is_empty(),
        (Value::Map(map), _) => map.is_empty(),
        (Value::Null, _) => true,
        (Value::String(text), _) if text.is_empty() => true,
        (_, Some(Shape::Text)) => false,
        _ => value.as_bool() == Some(false) || value.as_int() == Some(0),
    }
}

/// Removes the members for which `keep` is false. Comments on and in them take their place.
pub(crate) fn retain_members(collection: &mut Collection, mut keep: impl FnMut(&Member) -> bool) {
    for line in std::mem::take(&mut collection.lines) {
        if line.value().is_none_or(&mut keep) {
            collection.lines.push(line);
        } else {
            rescue_comments(line, &mut collection.lines);
        }
    }
}

fn rescue_comments(line: Line<Member>, rescued: &mut Vec<Line<Member>>) {
    rescued.extend(line.remark.map(|remark| Line::new(Item::Comment(remark))));
    match line.item {
        Item::Comment(comment) => rescued.push(Line::new(Item::Comment(comment))),
        Item::Value(Member {
            value: Value::List(List(inner)) | Value::Map(Map(inner)), ..
        }) => {
            inner.lines.into_iter().for_each(|line| rescue_comments(line, rescued));
        }
        _ => {}
    }
}
