//! Differences in the keys around the body.

use super::keys::{by_id, demand_same, number, place_of, records};
use super::script::{
    ConstantStep, JumpTableStep, LiveInStep, RegisterStep, SourceOffset, StackStep,
};
use super::{Draft, Refusal, checked_alignment, place, refuse};
use crate::model::keys::{FUNCTION, Shape};
use crate::model::yaml::{Map, Value};
use crate::model::{Function, Name};

/// The keys that may differ in some way. Each has a method below.
const EDITABLE: &[&str] = &[
    "alignment",
    "registers",
    "liveins",
    "frameInfo",
    "stack",
    "fixedStack",
    "constants",
    "jumpTable",
    "callSites",
    "calledGlobals",
];

/// The same key, or list of keys, before and after the edit.
type Pair<'a> = [&'a Map; 2];

fn shape_of(parent: Shape, key: &str) -> Shape {
    let shape = parent.key(key).map_or(Shape::TargetMap, |key| key.shape);
    shape.item().unwrap_or(shape)
}

fn text(map: &Map, key: &str) -> &'static str {
    map.text(key).map_or("", Name::as_str)
}

/// An entry of a list that is new, or differs in its editable keys.
struct Revised<'a> {
    id: u32,
    at: SourceOffset,
    record: &'a Map,
    is_new: bool,
}

impl Draft {
    pub(super) fn compare_properties(
        &mut self,
        before: &Function,
        after: &Function,
    ) -> Result<(), Refusal> {
        let (pair, at) = ([before.properties(), after.properties()], place(after.span()));
        let empty = Map::default();
        let inner = |key| pair.map(|map| map.get(key).and_then(Value::as_map).unwrap_or(&empty));
        let at_key = |key| pair[1].member(key).and_then(place_of).or(at);
        demand_same(FUNCTION, pair, EDITABLE, at)?;
        self.edit.alignment = self.new_alignment(pair, "alignment")?;
        self.compare_registers(pair)?;
        self.compare_live_ins(pair, at_key("liveins"))?;
        self.compare_frames(inner("frameInfo"), at_key("frameInfo"))?;
        self.compare_stacks(pair, at_key("stack"))?;
        self.compare_constants(pair)?;
        self.compare_jump_tables(inner("jumpTable"), at_key("jumpTable"))?;
        for key in ["fixedStack", "constants"] {
            demand_none_removed(pair, key, at_key(key))?;
        }
        for key in ["callSites", "calledGlobals"] {
            compare_calls(pair, key, at_key(key))?;
        }
        Ok(())
    }

    /// Notes only what the layout of the frame would have had to heed.
    pub(super) fn compare_layouts(&mut self, before: &Function, after: &Function) {
        let (pair, at) = ([before.properties(), after.properties()], place(after.span()));
        let empty = Map::default();
        let frames = pair.map(|map| map.get("frameInfo").and_then(Value::as_map).unwrap_or(&empty));
        // What only the bridge cannot take is of no concern here.
        _ = self.compare_frames(frames, at);
        _ = self.compare_stacks(pair, at);
    }

    fn new_alignment(
        &mut self,
        [before, after]: Pair<'_>,
        key: &str,
    ) -> Result<Option<u64>, Refusal> {
        let new = number(after, key)?.unwrap_or(1);
        if new == number(before, key)?.unwrap_or(1) {
            return Ok(None);
        }
        let at = after.member(key).and_then(place_of);
        self.note_difference(at);
        checked_alignment(at, new).map(Some)
    }

    /// The entries of the list `key` that call for a step. An old one may differ in the keys
    /// `of_old`, and a new one may have the keys `of_new`.
    fn revised<'a>(
        &mut self,
        parent: Shape,
        [before, after]: Pair<'a>,
        key: &str,
        [of_old, of_new]: [&[&str]; 2],
    ) -> Result<Vec<Revised<'a>>, Refusal> {
        let (shape, old, empty) = (shape_of(parent, key), by_id(before, key)?, Map::default());
        let mut revised = Vec::new();
        for (id, (record, at)) in by_id(after, key)? {
            let was = old.get(&id).map(|&(record, _)| record);
            if was.is_some_and(|was| demand_same(shape, [was, record], &[], at).is_ok()) {
                continue;
            }
            let free = [&["id"][..], if was.is_some() { of_old } else { of_new }].concat();
            demand_same(shape, [was.unwrap_or(&empty), record], &free, at)?;
            self.note_difference(at);
            revised.push(Revised { id, at, record, is_new: was.is_none() });
        }
        Ok(revised)
    }

    /// An entry that is gone means nothing: its register's operands still give the class.
    fn compare_registers(&mut self, pair: Pair<'_>) -> Result<(), Refusal> {
        let free = ["class", "preferred-register"];
        for Revised { id, at, record, .. } in
            self.revised(FUNCTION, pair, "registers", [&free; 2])?
        {
            let [class, preferred] = free.map(|key| text(record, key));
            self.edit.registers.push(RegisterStep { at, id, class, preferred });
        }
        Ok(())
    }

    fn compare_live_ins(
        &mut self,
        [before, after]: Pair<'_>,
        at: SourceOffset,
    ) -> Result<(), Refusal> {
        let keys = ["reg", "virtual-reg"];
        let registers = |record| keys.map(|key| text(record, key));
        let mut old: Vec<_> =
            records(before, "liveins")?.iter().map(|it| registers(it.0)).collect();
        for (record, at) in records(after, "liveins")? {
            demand_same(shape_of(FUNCTION, "liveins"), [&Map::default(), record], &keys, at)?;
            if let Some(index) = old.iter().position(|&known| known == registers(record)) {
                old.swap_remove(index);
                continue;
            }
            let [register, r#virtual] = registers(record);
            self.note_difference(at);
            self.edit.live_ins.push(LiveInStep { at, register, r#virtual });
        }
        match old.first() {
            Some([gone, _]) => {
                refuse(at, format!("the function's live-in {gone} must stay as it is"))
            }
            None => Ok(()),
        }
    }

    /// What a new call or stack object implies may be said here too, but nothing can be taken back.
    fn compare_frames(&mut self, pair: Pair<'_>, at: SourceOffset) -> Result<(), Refusal> {
        let [before, after] = pair;
        let is_raised = |key| before.bool(key) != Some(true) && after.bool(key) == Some(true);
        let mut raised: Vec<_> =
            ["hasCalls", "adjustsStack"].into_iter().filter(|key| is_raised(key)).collect();
        (self.edit.has_calls, self.edit.adjusts_stack) =
            (is_raised("hasCalls"), is_raised("adjustsStack"));
        if after.int::<u64>("maxAlignment") > before.int("maxAlignment") {
            self.edit.max_alignment = self.new_alignment(pair, "maxAlignment")?;
            raised.push("maxAlignment");
        }
        if let Some(key) = raised.first() {
            self.edit.frame_at = after.member(key).and_then(place_of).or(at);
            self.note_difference(self.edit.frame_at);
        }
        demand_same(shape_of(FUNCTION, "frameInfo"), pair, &raised, at)
    }

    fn compare_stacks(&mut self, pair: Pair<'_>, at: SourceOffset) -> Result<(), Refusal> {
        let lists: [(_, [&[&str]; 2]); 2] = [
            ("stack", [&["size", "alignment"], &["size", "alignment", "type"]]),
            ("fixedStack", [&[], &["size", "alignment", "offset"]]),
        ];
        for (key, free) in lists {
            for Revised { id, at, record, .. } in self.revised(FUNCTION, pair, key, free)? {
                let size = number(record, "size")?.unwrap_or(0);
                let kind = text(record, "type");
                if size <= 0 || !matches!(kind, "" | "default" | "spill-slot") {
                    return refuse(
                        at,
                        "only a stack object of a fixed size above 0 can be added or changed",
                    );
                }
                let alignment = checked_alignment(at, number(record, "alignment")?.unwrap_or(1))?;
                let offset = number(record, "offset")?.unwrap_or(0);
                let (fixed, spill_slot) = (key == "fixedStack", kind == "spill-slot");
                let step = StackStep {
                    at,
                    id,
                    size,
                    alignment,
                    offset,
                    fixed,
                    spill_slot,
                    removed: false,
                };
                self.edit.stack.push(step);
            }
        }

        let kept = by_id(pair[1], "stack")?;
        let frame = pair[0].get("frameInfo").and_then(Value::as_map);
        for (id, (record, _)) in
            by_id(pair[0], "stack")?.into_iter().filter(|(id, _)| !kept.contains_key(id))
        {
            let is_this = |key| {
                frame.is_some_and(|frame| {
                    text(frame, key).split('.').nth(1) == Some(&id.to_string())
                })
            };
            if is_this("stackProtector")
                || is_this("functionContext")
                || !text(record, "debug-info-variable").is_empty()
            {
                return refuse(
                    at,
                    format!(
                        "%stack.{id} must stay: the frame or the debug information refers to it"
                    ),
                );
            }
            self.note_difference(at);
            self.edit.stack.push(StackStep {
                at,
                id,
                alignment: 1,
                removed: true,
                ..StackStep::default()
            });
        }
        Ok(())
    }

    fn compare_constants(&mut self, pair: Pair<'_>) -> Result<(), Refusal> {
        let free = ["value", "alignment"];
        for Revised { id, at, record, .. } in
            self.revised(FUNCTION, pair, "constants", [&free; 2])?
        {
            if record.bool("isTargetSpecific") == Some(true) {
                return refuse(at, "a target-specific constant cannot be edited");
            }
            let alignment =
                number(record, "alignment")?.map(|it| checked_alignment(at, it)).transpose()?;
            self.edit.constants.push(ConstantStep {
                at,
                id,
                value: text(record, "value"),
                alignment,
            });
        }
        Ok(())
    }

    fn compare_jump_tables(&mut self, pair: Pair<'_>, at: SourceOffset) -> Result<(), Refusal> {
        let shape = shape_of(FUNCTION, "jumpTable");
        demand_same(shape, pair, &["entries"], at)?;
        demand_none_removed(pair, "entries", at)?;
        for Revised { id, at, record, is_new } in
            self.revised(shape, pair, "entries", [&["blocks"]; 2])?
        {
            let blocks = record.items("blocks").map(|item| Some(item.value().as_block()?.number));
            match blocks.collect::<Option<Vec<_>>>().filter(|blocks| !blocks.is_empty()) {
                _ if is_new => return refuse(at, "a jump table can be changed, but not added"),
                None => return refuse(at, "`blocks` is a list such as [ '%bb.1', '%bb.2' ]"),
                Some(blocks) => self.edit.jump_tables.push(JumpTableStep { at, id, blocks }),
            }
        }
        Ok(())
    }
}

fn demand_none_removed(
    [before, after]: Pair<'_>,
    key: &str,
    at: SourceOffset,
) -> Result<(), Refusal> {
    let kept = by_id(after, key)?;
    match by_id(before, key)?.into_keys().find(|id| !kept.contains_key(id)) {
        Some(id) => refuse(at, format!("the id {id} cannot be removed from `{key}`")),
        None => Ok(()),
    }
}

/// These lists give calls by position. The live ones follow their instructions by themselves, so
/// the positions may be stale or corrected.
fn compare_calls([before, after]: Pair<'_>, key: &str, at: SourceOffset) -> Result<(), Refusal> {
    let (old, new) = (records(before, key)?, records(after, key)?);
    if old.len() != new.len() {
        return refuse(at, format!("leave `{key}` as it is: its entries follow their calls"));
    }
    old.iter().zip(new).try_for_each(|(&(old, _), (new, at))| {
        demand_same(shape_of(FUNCTION, key), [old, new], &["bb", "offset"], at)
    })
}
