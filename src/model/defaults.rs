//! Whether a key says only what llc would assume without it.

use rustc_hash::FxHashSet;

use super::keys::{Key, Shape, WhenOmitted};
use super::yaml::Value;
use super::{Entity, Function, Register};

impl Key {
    /// Whether `value` means the same as leaving this key out, in any function.
    pub(crate) fn is_default(&self, value: &Value) -> bool {
        let default = match self.absence {
            WhenOmitted::Computed | WhenOmitted::Required => return false,
            WhenOmitted::Zero if value.as_text().is_none() => return value.is_zero(),
            WhenOmitted::Zero => None,
            WhenOmitted::Default(default) => Some(default),
        };
        match self.shape {
            // An alignment of 0 is read as 1.
            _ if self.name == "alignment" => value.as_int().is_some_and(|it: u64| it <= 1),
            Shape::Bool => value.as_bool() == Some(default == Some("true")),
            Shape::Signed | Shape::Unsigned => {
                value.as_int::<i128>().is_some_and(|it| Ok(it) == default.map_or(Ok(0), str::parse))
            }
            _ => value.as_text().is_some_and(|text| text == default.unwrap_or("")),
        }
    }
}

impl Value {
    /// Whether it is `false`, zero or empty, which is all that can be told without its key's shape.
    pub(crate) fn is_zero(&self) -> bool {
        match self.collection() {
            Some(collection) => collection.members().next().is_none(),
            None => self.as_text().is_none_or(|text| matches!(&*text, "" | "0" | "false")),
        }
    }
}

impl Function {
    /// The value that llc computes for `key` when a file omits it, if `key` is such a property.
    pub(crate) fn computed_property(&self, key: &str) -> Option<bool> {
        let instructions = || self.instructions().map(|id| &self[id]);
        let has_virtual_registers = || {
            self.registers().next().is_some()
                || instructions().flat_map(|it| it.registers()).any(|it| it.register.is_virtual())
                || !self.registers_in_keys().is_empty()
        };
        Some(match key {
            "noPhis" => !instructions().any(|it| it.is_phi()),
            "isSSA" => self.is_ssa(),
            "noVRegs" => !has_virtual_registers(),
            "hasFakeUses" => instructions().any(|it| it.opcode == "FAKE_USE"),
            _ => return None,
        })
    }

    /// Whether each virtual register is written at most once, and then as a whole.
    pub(crate) fn is_ssa(&self) -> bool {
        let mut written = FxHashSet::default();
        (self.instructions().flat_map(|id| self[id].registers()))
            .filter(|operand| operand.is_def() && operand.register.is_virtual())
            .all(|operand| operand.sub_register.is_none() && written.insert(operand.register))
    }

    /// The virtual registers that keys name, as `virtual-reg` and `preferred-register` do.
    pub(crate) fn registers_in_keys(&self) -> FxHashSet<Register> {
        let virtuals = self.key_references().into_iter().filter_map(|entity| match entity {
            Entity::Register(register) if register.is_virtual() => Some(register),
            _ => None,
        });
        virtuals.collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::model::keys::FUNCTION;

    #[test]
    fn a_default_is_known_in_any_spelling_that_suits_its_key() {
        let is_default = |key, value: &str| {
            let frame = FUNCTION.key("frameInfo").unwrap().shape;
            FUNCTION.key(key).or(frame.key(key)).unwrap().is_default(&value.into())
        };
        for (key, default, other) in [
            ("legalized", "no", "0"),
            ("alignment", "0", "2"),
            ("stackSize", "0x0", "false"),
            ("maxCallFrameSize", "0xffffffff", "0"),
            ("stackProtector", "", "0"),
            ("savePoint", "", "%bb.0"),
        ] {
            assert!(is_default(key, default) && !is_default(key, other), "{key}");
        }
        assert!(!is_default("noPhis", "false"));
    }
}
