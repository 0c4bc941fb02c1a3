//! x86 for the validator: folded loads and stores, `LEA`, conditions and commuted forms.

use crate::model::{Function, Name};
use crate::target::machine::Machine;
use crate::target::semantics::{Meaning, Output, Place, Site, TargetSemantics, Value, count};
use crate::target::tables::{OpcodeFlag, OperandType};

/// Base, scale, index, displacement and segment.
const ADDRESS_OPERANDS: usize = 5;

pub(super) struct X86;

impl TargetSemantics for X86 {
    fn serves(&self, machine: &Machine<'_>) -> bool {
        machine.tables().name() == "x86"
    }

    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        let name = site.name();
        if name.starts_with("LEA") && site.opcode.operands.len() == 1 + ADDRESS_OPERANDS {
            return meaning.is_move(address(site, 1));
        }
        let memory = site.opcode.operands.iter().position(|it| it.ty == OperandType::Memory);
        match memory.filter(|at| at + ADDRESS_OPERANDS <= site.opcode.operands.len()) {
            Some(at) if let Some(bytes) = moved_bytes(name) => {
                plain_access(site, at, bytes, meaning)
            }
            Some(at) => unfold(site, at, meaning),
            None => register_form(site, meaning),
        }
    }

    fn clearing_writes(&self, opcode: &str) -> &[(&str, u32)] {
        const ALL: [(&str, u32); 3] = [("sub_32bit", 8), ("sub_xmm", 64), ("sub_ymm", 64)];
        // SSE leaves the rest of a vector register alone.
        let is_avx =
            opcode.starts_with('V') || opcode.starts_with("AVX") || opcode.contains("SET0");
        if is_avx || opcode == "COPY" { &ALL } else { &ALL[..1] }
    }

    fn stack_pointers(&self) -> &[&str] {
        &["rsp", "esp", "ssp"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["rax", "rdx"]
    }

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        let tail_calls =
            |it| count(it, |name| name.starts_with("TCRETURN") && name.ends_with("cc"));
        if tail_calls(after) > tail_calls(before) {
            return Some("a branch became a conditional tail call");
        }
        // The allocator folds a vector of zeros or ones as a load.
        (after.constants().count() > before.constants().count())
            .then_some("a constant was put in memory")
    }
}

fn address(site: Site<'_>, at: usize) -> Value {
    // A symbol's address is the same however it is encoded.
    let base = if site.physical(at) == Some("rip") { 0.into() } else { site.value(at) };
    base + site.value(at + 2) * site.value(at + 1) + site.value(at + 3) + site.value(at + 4)
}

/// How much an opcode copies unchanged, in each of its forms. The inner `None` is a whole register.
fn moved_bytes(name: &str) -> Option<Option<u32>> {
    let name = name.trim_end_matches("_NOREX").trim_end_matches("_NOVLX").trim_end_matches("_EVEX");
    let name = name.trim_end_matches("_TC").trim_end_matches("_REV");
    let (stem, form) = name
        .split_at(name.rfind(|c: char| c.is_ascii_uppercase() || c == '_').map_or(0, |at| at + 1));
    let (stem, form) = match (stem, form) {
        ("MOV", _) => name.split_at(name.find(['r', 'm']).unwrap_or(name.len())),
        _ => (stem, form),
    };
    let scalar = |it: &str| match it.trim_start_matches('V').trim_end_matches('Z') {
        "MOVSH" => Some(Some(2)),
        "MOVSS" => Some(Some(4)),
        "MOVSD" => Some(Some(8)),
        _ => None,
    };
    let is_plain =
        matches!(form.trim_start_matches(|c: char| c.is_ascii_digit()), "rr" | "rm" | "mr");
    match (stem, form) {
        ("MOV8" | "MOV16" | "MOV32" | "MOV64", "rr" | "rm" | "mr" | "mi" | "mi32") => {
            Some(stem[3..].parse::<u32>().ok().map(|bits| bits / 8))
        }
        ("KMOVB", "km" | "mk") => Some(Some(1)),
        ("KMOVW" | "KMOVD" | "KMOVQ", "km" | "mk") | ("MMX_MOVQ", "64rm" | "64mr") => Some(None),
        ("LD_F", "p32m" | "p64m" | "p80m") | ("ST_F", "p32m" | "p64m") | ("ST_FpP", "80m") => {
            Some(None)
        }
        (_, "alt") => scalar(stem.strip_suffix("rm_")?),
        (_, "mr") if let Some(bytes) = scalar(stem) => Some(bytes),
        _ => {
            let vector = stem.trim_start_matches('V').strip_prefix("MOV")?;
            let is_whole =
                ["APS", "UPS", "APD", "UPD", "DQA", "DQU"].iter().any(|it| vector.starts_with(it));
            (is_whole && is_plain).then_some(None)
        }
    }
}

fn plain_access(site: Site<'_>, at: usize, bytes: Option<u32>, meaning: &mut Meaning) {
    let address = address(site, at);
    if at > 0 {
        return meaning.is_move(Value::Load(Box::new(address), bytes));
    }
    let value = site.value(ADDRESS_OPERANDS);
    meaning.is_store(address, bytes.map_or(value.clone(), |bytes| value.low(bytes)));
}

/// Makes an instruction with the address `at` a load, its register form and a store.
fn unfold(site: Site<'_>, at: usize, meaning: &mut Meaning) {
    let name = site.name();
    let (Some(form), Some(position)) = (without_memory(site), meaning.position(at)) else { return };
    let Some(description) = site.machine.opcode(&form) else { return };
    // These have memory accesses of their own.
    let is_transfer = name.starts_with("PUSH") || site.opcode.is(OpcodeFlag::Call);
    let (loads, stores) = (meaning.loads || is_transfer, meaning.stores && !is_transfer);
    let read = if stores { description.defs } else { at - site.opcode.defs + description.defs };
    let (Some(read), Some(written)) =
        (site.class_bytes(&form, read).or((!loads).then_some(0)), site.class_bytes(&form, 0))
    else {
        return;
    };
    let own =
        site.opcode.operands.len() - ADDRESS_OPERANDS + usize::from(loads) + usize::from(stores);
    if own != description.operands.len() || position + ADDRESS_OPERANDS > meaning.inputs.len() {
        return;
    }
    let loaded = loads.then(|| address(site, at).load(read));
    meaning.inputs.splice(position..position + ADDRESS_OPERANDS, loaded);
    if stores {
        meaning
            .outputs
            .insert(0, Output::new(Place::Memory(address(site, at), Some(written)), None));
    }
    (meaning.loads, meaning.stores) = (false, description.is(OpcodeFlag::MayStore));
    meaning.commutes = description.is(OpcodeFlag::Commutable).then_some([0, 1]);
    meaning.operation = form;
    register_form(site, meaning);
}

/// LLVM's table lacks the forms that it folds but cannot unfold, so the name has to tell for those.
fn without_memory(site: Site<'_>) -> Option<Name> {
    let name = site.name();
    let is_broadcast = name.contains("mb");
    if is_broadcast
        || name.starts_with("LOCK")
        || site.instruction.memory.iter().any(|it| it.access.loads() && it.access.stores())
    {
        return None;
    }
    if let Some(unfolded) = site.machine.unfolded(name) {
        return Some(unfolded.opcode.into());
    }
    Some(match name {
        "PUSH16rmm" | "PUSH32rmm" | "PUSH64rmm" => name.trim_end_matches('m').into(),
        "MOVQI2PQIrm" | "VMOVQI2PQIrm" => name.replace("QI2PQIrm", "64toPQIrr").into(),
        _ => name.replacen('m', "r", 1).into(),
    })
}

/// `meaning` has the operation and the inputs of an opcode without an address.
fn register_form(site: Site<'_>, meaning: &mut Meaning) {
    let name = meaning.operation.as_str();
    // Three-address forms, adds that may become `OR`, and the width of an immediate change no result.
    let plain = name
        .trim_end_matches("_ND")
        .trim_end_matches("_DB")
        .trim_end_matches("_NOREX")
        .trim_end_matches("_TC");
    let plain = ["ri8", "ri32"]
        .iter()
        .find_map(|it| Some(&plain[..plain.strip_suffix(it)?.len() + 2]))
        .unwrap_or(plain);
    if plain.len() != name.len() {
        meaning.operation = plain.into();
    }
    let (stem, rest) =
        plain.split_at(plain.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(plain.len()));
    let form = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let bytes = rest[..rest.len() - form.len()].parse::<u32>().map_or(8, |bits| bits / 8);
    let number = |at: usize| match *meaning.inputs.get(at)? {
        Value::Operand(operand) => site.immediate(operand),
        _ => None,
    };
    let input = |at: usize| meaning.inputs.get(at).cloned().unwrap_or(Value::Number(0));
    match (stem, form) {
        ("ADD", "rr" | "ri") => meaning.gives(input(0) + input(1)),
        ("SUB", "rr" | "ri") => meaning.gives(input(0) - input(1)),
        ("INC", "r") => meaning.gives(input(0) + 1),
        ("DEC", "r") => meaning.gives(input(0) - 1),
        ("SHL", "ri") if let Some(shift @ 1..=3) = number(1) => {
            meaning.gives(input(0) * (1 << shift))
        }
        ("MOV", "ri") => meaning.is_move(input(0)),
        ("MOV", "ri64") => meaning.is_move(input(0).low(4).unsigned()),
        ("MOV", "r0") => meaning.is_move(0.into()),
        // A spilt `TEST %0, %0` becomes a comparison of its slot with zero.
        ("TEST", "rr") => {
            let both = (input(0) & input(1)).low(bytes);
            meaning.becomes(&format!("CMP{}ri", bytes * 8), vec![both, 0.into()]);
        }
        ("JCC", _) if let Some(code) = number(0) => {
            meaning.inputs[0] = (code & !1).into();
            meaning.is_negated = code & 1 == 1;
        }
        ("CMOV", "rr") if let Some(code) = number(2) => {
            meaning.inputs[2] = (code & !1).into();
            meaning.inputs.swap(0, (code & 1) as usize);
            meaning.commutes = None;
        }
        ("SHLD", "rri") if let Some(shift) = number(2) => {
            let inputs =
                vec![input(1), input(0), (i64::from(bytes * 8).wrapping_sub(shift)).into()];
            meaning.becomes(&plain.replace("SHLD", "SHRD"), inputs);
        }
        // A swap of its sources computes a new table, with or without the sign.
        ("VPTERNLOGDZ" | "VPTERNLOGQZ", _) => {
            let table = site.opcode.operands.len() - 1;
            meaning.replace(table, Value::Operand(table).low(1));
            meaning.commutes = None;
        }
        _ if is_register_move(plain) => meaning.is_move(input(0)),
        _ if plain.starts_with("VF") => fused_multiply_add(plain, meaning),
        _ if meaning.commutes.is_some() => commuted(site, plain, meaning),
        _ => {}
    }
}

fn is_register_move(name: &str) -> bool {
    let bare = name.trim_start_matches('V').replace('Z', "");
    let crosses_files =
        matches!(&*bare, "MOV64toSDrr" | "MOVSDto64rr" | "MOVDI2SSrr" | "MOVSS2DIrr");
    crosses_files || name.contains("rr") && moved_bytes(name).is_some()
}

/// The digits of `VFMADD132PSr` say which two inputs are multiplied, and which is added.
fn fused_multiply_add(name: &str, meaning: &mut Meaning) {
    let orders = [("132", [0, 2, 1]), ("213", [1, 0, 2]), ("231", [1, 2, 0])];
    let Some((digits, order)) = orders.into_iter().find(|(digits, _)| name.contains(digits)) else {
        return;
    };
    // The first input also fills the lanes that a mask or a scalar operation leaves out.
    let is_masked = name.contains('k');
    let keeps_first = name.contains("_Int") || is_masked && !name.contains("kz");
    if is_masked && meaning.inputs.len() > 3 {
        meaning.inputs[1..4].rotate_left(1);
    }
    let Some(inputs) = meaning.inputs.first_chunk_mut::<3>() else { return };
    if keeps_first {
        // Only the other two change places, which makes 132 of 213.
        if digits == "213" {
            inputs.swap(1, 2);
            meaning.operation = name.replace("213", "132").into();
        }
        meaning.commutes = (digits == "231").then_some([1, 2]);
    } else {
        *inputs = order.map(|at| inputs[at].clone());
        (meaning.operation, meaning.commutes) = (name.replace(digits, "231").into(), Some([0, 1]));
    }
}

/// LLVM also calls an opcode commutable if a swap works with another immediate or opcode.
fn commuted(site: Site<'_>, name: &str, meaning: &mut Meaning) {
    let immediate = meaning.inputs.iter().find_map(|input| match *input {
        Value::Operand(operand) => site.immediate(operand),
        _ => None,
    });
    let bare = name.trim_start_matches('V');
    let is_symmetric = match immediate {
        // Equal, unordered and their opposites.
        Some(predicate) if bare.starts_with("CMP") || bare.starts_with("PCMP") => {
            matches!(predicate & 3, 0 | 3)
        }
        Some(_) => bare.starts_with("DPP"),
        None => !bare.starts_with("MOV") && !bare.starts_with("UNPCK") && !bare.starts_with("PERM"),
    };
    // A mask, and what it lets through, stand before the two.
    let skipped = if name.ends_with("kz") {
        1
    } else if name.ends_with('k') {
        1 + usize::from(!bare.contains("CMP") && !bare.contains("TEST"))
    } else {
        0
    };
    let accumulates = bare.starts_with("PDP") || bare.starts_with("PMADD52");
    let first = if accumulates { 1 + skipped.min(1) } else { skipped };
    meaning.commutes = is_symmetric.then_some([first, first + 1]);
}
