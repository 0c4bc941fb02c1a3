//! The operand of `S_DELAY_ALU`: a dependency, how far to skip, and a second dependency.

const SKIP_SHIFT: u32 = 4;
const SECOND_SHIFT: u32 = 7;

fn dependency(code: i64) -> String {
    match code {
        0 => "NONE".into(),
        1..=4 => format!("VALU_DEP_{code}"),
        5..=7 => format!("TRANS32_DEP_{}", code - 4),
        _ => format!("SALU_CYCLE_{}", code - 8),
    }
}

fn skip(code: i64) -> String {
    match code {
        0 => "SAME".into(),
        1 => "NEXT".into(),
        _ => format!("SKIP_{}", code - 1),
    }
}

pub(super) fn mnemonic(value: i64) -> String {
    let first = dependency(value & 0xf);
    match (value >> SKIP_SHIFT & 0x7, value >> SECOND_SHIFT & 0xf) {
        (0, 0) => format!("id0_{first}"),
        (skipped, second) => {
            format!("id0_{first}_skip_{}_id1_{}", skip(skipped), dependency(second))
        }
    }
}

pub(super) fn value(mnemonic: &str) -> Option<i64> {
    let dependency_code = |name| (0..16).find(|&code| dependency(code) == name);
    let fields = mnemonic.strip_prefix("id0_")?;
    let Some((first, rest)) = fields.split_once("_skip_") else { return dependency_code(fields) };
    let (skipped, second) = rest.split_once("_id1_")?;
    let skipped = (0..8).find(|&code| skip(code) == skipped)?;
    Some(dependency_code(first)? | skipped << SKIP_SHIFT | dependency_code(second)? << SECOND_SHIFT)
}
