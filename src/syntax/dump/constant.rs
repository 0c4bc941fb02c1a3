//! The types of the constant pool's entries, which a dump leaves out.

use rustc_hash::FxHashMap;

use crate::model::{Function, MemorySize, MemorySource, OperandKind, Symbol, Type};

const LONGEST_VECTOR: u64 = 128;

/// The floating-point types that have a letter of their own after `0x`, with their bytes.
const LETTERED_FLOATS: [(&str, &str, u64); 5] = [
    ("0xH", "half", 2),
    ("0xR", "bfloat", 2),
    ("0xK", "x86_fp80", 10),
    ("0xL", "fp128", 16),
    ("0xM", "ppc_fp128", 16),
];

/// The most bytes that an instruction is seen to load from each entry.
pub(super) fn loaded_bytes(function: &Function) -> FxHashMap<u32, u64> {
    let mut loaded = FxHashMap::default();
    for instruction in function.instructions().map(|id| &function[id]) {
        let [access] = &instruction.memory[..] else { continue };
        let is_constant = access.source == Some(MemorySource::ConstantPool);
        let bytes = bytes_in(access.size).filter(|_| is_constant);
        for operand in &instruction.operands {
            if let (OperandKind::Symbol { symbol: Symbol::Constant(id), .. }, Some(bytes)) =
                (&operand.kind, bytes)
            {
                let most = loaded.entry(*id).or_default();
                *most = bytes.max(*most);
            }
        }
    }
    loaded
}

pub(super) fn bytes_in(size: MemorySize) -> Option<u64> {
    match size {
        MemorySize::Bytes(bytes) => Some(bytes),
        MemorySize::Type(ty) => bytes_of(ty),
        _ => None,
    }
}

/// `value` after its type, given how many bytes are `loaded` from it. `None` for a target's own
/// kind of entry, and for one that is made of addresses.
pub(super) fn with_type(value: &str, loaded: Option<u64>, align: u64) -> Option<String> {
    // A vector of equal elements does no harm by being too long.
    let bytes = loaded.unwrap_or(LONGEST_VECTOR).max(align);
    let ty = if value.contains(['@', '%']) {
        return None;
    } else if let Some(element) = value.strip_prefix("splat (") {
        let element = element.split(' ').next()?;
        format!("<{} x {element}>", (bytes / size_of_scalar(element)?).max(1))
    } else if let Some(elements) = value.strip_prefix(['<', '[']) {
        let element = elements.split(' ').next().filter(|it| size_of_scalar(it).is_some())?;
        let shape = format!("{} x {element}", elements.split(", ").count());
        if value.starts_with('<') { format!("<{shape}>") } else { format!("[{shape}]") }
    } else if ["zeroinitializer", "undef", "poison"].contains(&value) {
        format!("<{} x i8>", bytes.max(1))
    } else {
        scalar_type(value, loaded.unwrap_or(align))?
    };
    Some(format!("{ty} {value}"))
}

fn scalar_type(value: &str, bytes: u64) -> Option<String> {
    if let Some((_, ty, _)) = LETTERED_FLOATS.iter().find(|(prefix, ..)| value.starts_with(prefix))
    {
        return Some((*ty).to_owned());
    }
    if let Ok(number) = value.parse::<i128>() {
        let needed = 129 - number.leading_zeros().max(number.leading_ones());
        return Some(format!(
            "i{}",
            bytes.saturating_mul(8).max(needed.next_power_of_two().into())
        ));
    }
    let number = match value.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => value.parse().ok().filter(|_| value.contains('.'))?,
    };
    let fits_float = f64::from(number as f32).to_bits() == number.to_bits() || number.is_nan();
    Some(if bytes == 4 && fits_float { "float" } else { "double" }.to_owned())
}

fn bytes_of(ty: Type) -> Option<u64> {
    let (lanes, element) = match ty {
        Type::Scalar(scalar) => (1, scalar),
        Type::Vector { lanes, element, .. } => (lanes, element),
    };
    Some(u64::from(lanes) * u64::from(element.bits()?) / 8)
}

fn size_of_scalar(ty: &str) -> Option<u64> {
    match ty {
        "float" => Some(4),
        "double" => Some(8),
        _ if let Some(known) = LETTERED_FLOATS.iter().find(|it| it.1 == ty) => Some(known.2),
        _ => Some(ty.strip_prefix('i')?.parse::<u64>().ok()?.div_ceil(8).max(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::with_type;

    #[test]
    fn a_type_follows_from_the_value_and_its_size() {
        for (value, bytes, ty) in [
            ("1.500000e+00", 4, "float"),
            ("1.500000e+00", 8, "double"),
            ("1.000000e-01", 4, "double"),
            ("0x3FB99999A0000000", 4, "float"),
            ("0xK3FFF8000000000000000", 16, "x86_fp80"),
            ("-7", 4, "i32"),
            ("4294967296", 4, "i64"),
            ("splat (i16 3)", 32, "<16 x i16>"),
            ("<float 1.0, float undef>", 16, "<2 x float>"),
            ("[i8 1, i8 2]", 1, "[2 x i8]"),
        ] {
            assert_eq!(with_type(value, Some(bytes), 1), Some(format!("{ty} {value}")));
        }
        assert_eq!(with_type("g-(LPC0+8)", None, 4), None);
        assert_eq!(with_type("inf", None, 4), None);
    }
}
