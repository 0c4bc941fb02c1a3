//! FileCheck variables for virtual registers, each named after the opcode that defines it.

use std::fmt::Write;

use rustc_hash::FxHashMap;

/// Before LLVM 22, the script gave no name to the result of an instruction with such a flag.
const LATER_FLAGS: [&str; 5] = ["nneg", "noconvergent", "nusw", "samesign", "unpredictable"];

/// The variables of one function.
#[derive(Default)]
pub(super) struct Variables {
    knows_every_flag: bool,
    /// By the register's number.
    names: FxHashMap<String, String>,
    /// How many names have each stem.
    stems: FxHashMap<String, usize>,
}

impl Variables {
    pub(super) fn new(knows_every_flag: bool) -> Self {
        Self { knows_every_flag, ..Self::default() }
    }

    /// Makes the line's definitions bind variables, and its uses match those bound so far.
    pub(super) fn name_registers(&mut self, line: &str) -> String {
        let (definitions, opcode) = definitions(line, self.knows_every_flag).unwrap_or_default();
        let mut pieces = line.split('%');
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for (index, piece) in pieces.enumerate() {
            let (number, rest) = split_word(piece);
            if index < definitions && !self.names.contains_key(number) {
                let name = self.fresh_name(opcode);
                self.names.insert(number.to_owned(), name);
            }
            let _ = match self.names.get(number) {
                Some(name) if index < definitions => write!(named, "[[{name}:%[0-9]+]]{rest}"),
                Some(name) => write!(named, "[[{name}]]{rest}"),
                None => write!(named, "%{piece}"),
            };
        }
        named
    }

    fn fresh_name(&mut self, opcode: &str) -> String {
        let stem = stem(opcode);
        let earlier = self.stems.entry(stem.clone()).or_default();
        *earlier += 1;
        if *earlier == 1 { stem } else { format!("{stem}{}", *earlier - 1) }
    }
}

fn stem(opcode: &str) -> String {
    const PSEUDO: &str = "_PSEUDO";
    let opcode = opcode.strip_prefix("G_").unwrap_or(opcode);
    // The format keeps as many letters of a pseudo as it meant to drop: `V_MOV_B64_PSEUDO` gives
    // `V_MOV_B`.
    let shortened = opcode.get(..PSEUDO.len()).filter(|_| opcode.ends_with(PSEUDO));
    let stem = match shortened.unwrap_or(opcode) {
        "CONSTANT" | "FCONSTANT" => "C",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "GLOBAL_VALUE" => "GV",
        "IMPLICIT_DEF" => "DEF",
        "INSERT_VECTOR_ELT" => "IVEC",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        "MERGE_VALUES" => "MV",
        "SHUFFLE_VECTOR" => "SHUF",
        "UNMERGE_VALUES" => "UV",
        other => other,
    };
    // The underscore keeps a digit of the opcode apart from the count.
    if stem.ends_with(|c: char| c.is_ascii_digit()) { format!("{stem}_") } else { stem.to_owned() }
}

/// How many registers the line defines, and its opcode, if the format gives them names.
fn definitions(line: &str, knows_every_flag: bool) -> Option<(usize, &str)> {
    let (left, right) = line.trim_start().split_once(" = ")?;
    let is_flag = |word: &str| {
        word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
            && (knows_every_flag || !LATER_FLAGS.contains(&word))
    };
    let (opcode, _) = split_word(right.split(' ').find(|word| !is_flag(word))?);
    // Of the opcodes that start in lower case, only Thumb's give a name.
    let is_named = opcode.len() > 1 && opcode.starts_with(|c: char| c.is_uppercase() || c == 't');
    (is_named && left.split(", ").all(gets_name)).then(|| (left.split(", ").count(), opcode))
}

/// Named and physical registers get none, nor does one that is `early-clobber`.
fn gets_name(definition: &str) -> bool {
    definition.split_once('%').is_some_and(|(flags, register)| {
        let (number, _) = split_word(register);
        flags.split_whitespace().all(|flag| matches!(flag, "dead" | "undef"))
            && number.parse::<u32>().is_ok()
    })
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_registers_after_their_opcodes() {
        let mut variables = Variables::default();
        for (line, expected) in [
            ("%1:_(s8) = G_CONSTANT i8 1", "[[C:%[0-9]+]]:_(s8) = G_CONSTANT i8 1"),
            ("%10:a = nsw G_FCONSTANT %1, %11", "[[C1:%[0-9]+]]:a = nsw G_FCONSTANT [[C]], %11"),
            ("%2:a, dead %3:a = t2LD8", "[[t2LD8_:%[0-9]+]]:a, dead [[t2LD8_1:%[0-9]+]]:a = t2LD8"),
            ("undef %1.lo:a = COPY %1.hi", "undef [[C:%[0-9]+]].lo:a = COPY [[C]].hi"),
            ("early-clobber %4:a = MUL %10, %1x", "early-clobber %4:a = MUL [[C1]], %1x"),
            ("%6:a = V_MOV_B64_PSEUDO 0", "[[V_MOV_B:%[0-9]+]]:a = V_MOV_B64_PSEUDO 0"),
            ("%7:a = vreg_op 0, @Big", "%7:a = vreg_op 0, @Big"),
            ("%5:a, %sum:a = ADD %4, %bb.1", "%5:a, %sum:a = ADD %4, %bb.1"),
        ] {
            assert_eq!(variables.name_registers(line), expected);
        }
    }
}
