//! x86 for the validator: spills and their folded forms, `LEA`, and conditions.

use crate::model::{Function, Name};
use crate::target::semantics::{
    Destination, Meaning, Output, Site, TargetSemantics, Value, is_binary,
};
use crate::target::tables::{OpcodeFlag, OperandType};

/// Base, scale, index, displacement and segment.
const ADDRESS_OPERANDS: usize = 5;

/// The opcodes that move a whole vector, each with whether its address must be aligned. Each comes in
/// the lengths and forms below.
const VECTOR_MOVES: [(&str, bool); 18] = [
    ("MOVAPS", true),
    ("MOVAPD", true),
    ("MOVDQA", true),
    ("VMOVAPS", true),
    ("VMOVAPD", true),
    ("VMOVDQA", true),
    ("VMOVDQA32", true),
    ("VMOVDQA64", true),
    ("MOVUPS", false),
    ("MOVUPD", false),
    ("MOVDQU", false),
    ("VMOVUPS", false),
    ("VMOVUPD", false),
    ("VMOVDQU", false),
    ("VMOVDQU8", false),
    ("VMOVDQU16", false),
    ("VMOVDQU32", false),
    ("VMOVDQU64", false),
];
const VECTOR_LENGTHS: [(&str, u32); 5] =
    [("", 16), ("Y", 32), ("Z128", 16), ("Z256", 32), ("Z", 64)];
const VECTOR_FORMS: [&str; 5] = ["rr", "rm", "mr", "rm_NOVLX", "mr_NOVLX"];

/// LLVM's table of unfoldings lacks the opcodes that update memory in place. Each of these comes in the
/// widths below, and each form on memory is paired with its form on a register.
const UPDATES: [&str; 16] = [
    "ADD", "ADC", "SUB", "SBB", "AND", "OR", "XOR", "INC", "DEC", "NEG", "NOT", "SHL", "SHR",
    "SAR", "ROL", "ROR",
];
const UPDATE_WIDTHS: [&str; 4] = ["8", "16", "32", "64"];
const UPDATE_FORMS: [(&str, &str); 7] = [
    ("m", "r"),
    ("m1", "r1"),
    ("mCL", "rCL"),
    ("mr", "rr"),
    ("mi", "ri"),
    ("mi8", "ri8"),
    ("mi32", "ri32"),
];

/// Each `TEST` of two registers, the comparisons with an immediate of its width, and that width.
const TESTS: [(&str, &[&str], u32); 4] = [
    ("TEST8rr", &["CMP8ri"], 1),
    ("TEST16rr", &["CMP16ri", "CMP16ri8"], 2),
    ("TEST32rr", &["CMP32ri", "CMP32ri8"], 4),
    ("TEST64rr", &["CMP64ri32", "CMP64ri8"], 8),
];

pub(super) struct X86;

impl TargetSemantics for X86 {
    fn refine(&self, site: Site<'_>, meaning: &mut Meaning) {
        if matches!(site.name(), "LEA16r" | "LEA32r" | "LEA64r" | "LEA64_32r") {
            return meaning.is_move(address(site, 1));
        }
        meaning.commutes = meaning.commutes.filter(|_| is_binary(site.opcode));
        let memory = site.opcode.operands.iter().position(|it| it.ty == OperandType::Memory);
        match memory.filter(|at| at + ADDRESS_OPERANDS <= site.opcode.operands.len()) {
            Some(at) if let Some(bytes) = moved_bytes(site) => {
                plain_access(site, at, bytes, meaning)
            }
            Some(at) => _ = unfold(site, at, meaning),
            None => register_form(site, meaning),
        }
    }

    fn clearing_writes(&self, opcode: &str) -> &[(&str, u32)] {
        const ALL: [(&str, u32); 3] = [("sub_32bit", 8), ("sub_xmm", 64), ("sub_ymm", 64)];
        // SSE leaves the rest of a vector register alone.
        if is_avx(opcode) || opcode == "COPY" { &ALL } else { &ALL[..1] }
    }

    fn stack_pointers(&self) -> &[&str] {
        &["rsp", "esp", "ssp"]
    }

    fn exception_registers(&self) -> &[&str] {
        &["rax", "rdx"]
    }

    fn unfollowed_rewrite(&self, before: &Function, after: &Function) -> Option<&'static str> {
        // The allocator folds a vector of zeros or ones as a load.
        (after.constants().count() > before.constants().count())
            .then_some("a constant was put in memory")
    }
}

fn is_avx(opcode: &str) -> bool {
    opcode.starts_with('V') || opcode.starts_with("AVX") || opcode.contains("SET0")
}

fn address(site: Site<'_>, at: usize) -> Value {
    // A symbol's address is the same however it is encoded.
    let base = if site.physical(at) == Some("rip") { 0.into() } else { site.value(at) };
    base + site.value(at + 2) * site.value(at + 1) + site.value(at + 3) + site.value(at + 4)
}

/// The bytes that a move of a whole vector copies, and whether its address must be aligned.
fn vector_move(name: &str) -> Option<(u32, bool)> {
    VECTOR_MOVES.iter().find_map(|&(stem, is_aligned)| {
        let rest = name.strip_prefix(stem)?;
        let has_form =
            |length| rest.strip_prefix(length).is_some_and(|it| VECTOR_FORMS.contains(&it));
        VECTOR_LENGTHS.iter().find(|it| has_form(it.0)).map(|it| (it.1, is_aligned))
    })
}

/// How many bytes a plain load or store copies.
fn moved_bytes(site: Site<'_>) -> Option<u32> {
    Some(match site.name() {
        "MOV8rm" | "MOV8mr" | "MOV8mi" | "MOV8rm_NOREX" | "MOV8mr_NOREX" => 1,
        "MOV16rm" | "MOV16mr" | "MOV16mi" => 2,
        "MOV32rm" | "MOV32mr" | "MOV32mi" => 4,
        "MOV64rm" | "MOV64mr" | "MOV64mi32" | "MMX_MOVQ64rm" | "MMX_MOVQ64mr" => 8,
        "KMOVBkm" | "KMOVBmk" | "KMOVBkm_EVEX" | "KMOVBmk_EVEX" => 1,
        "KMOVWkm" | "KMOVWmk" | "KMOVWkm_EVEX" | "KMOVWmk_EVEX" => 2,
        "KMOVDkm" | "KMOVDmk" | "KMOVDkm_EVEX" | "KMOVDmk_EVEX" => 4,
        "KMOVQkm" | "KMOVQmk" | "KMOVQkm_EVEX" | "KMOVQmk_EVEX" => 8,
        "VMOVSHZrm_alt" | "VMOVSHZmr" => 2,
        "MOVSSrm_alt" | "VMOVSSrm_alt" | "VMOVSSZrm_alt" => 4,
        "MOVSSmr" | "VMOVSSmr" | "VMOVSSZmr" => 4,
        "MOVSDrm_alt" | "VMOVSDrm_alt" | "VMOVSDZrm_alt" => 8,
        "MOVSDmr" | "VMOVSDmr" | "VMOVSDZmr" => 8,
        "LD_Fp32m" | "ST_Fp32m" => 4,
        "LD_Fp64m" | "ST_Fp64m" => 8,
        "LD_Fp80m" | "ST_FpP80m" => 10,
        // An access that may trap for its alignment is not the same as one that cannot.
        name => vector_move(name).filter(|&(bytes, aligned)| !aligned || site.is_aligned(bytes))?.0,
    })
}

fn plain_access(site: Site<'_>, at: usize, bytes: u32, meaning: &mut Meaning) {
    match at {
        0 => meaning.is_store(address(site, at), site.value(ADDRESS_OPERANDS).low(bytes)),
        _ => meaning.is_move(address(site, at).load(bytes)),
    }
}

fn updated_in_register(name: &str) -> Option<Name> {
    let (stem, rest) = UPDATES.iter().find_map(|it| Some((it, name.strip_prefix(it)?)))?;
    let (width, rest) = UPDATE_WIDTHS.iter().find_map(|it| Some((it, rest.strip_prefix(it)?)))?;
    let (_, form) = UPDATE_FORMS.iter().find(|it| it.0 == rest)?;
    Some(format!("{stem}{width}{form}").into())
}

/// Makes an instruction with the address `at` a load, its register form and a store.
fn unfold(site: Site<'_>, at: usize, meaning: &mut Meaning) -> Option<()> {
    let name = site.name();
    // The table has broadcasts too, which load one element.
    let listed = site.machine.unfolded(name).filter(|_| !name.contains("mb"));
    let form = listed.map(|it| it.opcode.into()).or_else(|| updated_in_register(name))?.as_str();
    let (description, position) = (site.machine.opcode(form)?, meaning.position(at)?);
    // These have memory accesses of their own.
    let is_transfer = name.starts_with("PUSH") || site.opcode.is(OpcodeFlag::Call);
    let (loads, stores) = (meaning.loads || is_transfer, meaning.stores && !is_transfer);
    let read = if stores { description.defs } else { at - site.opcode.defs + description.defs };
    let read = if loads { site.class_bytes(form, read)? } else { 0 };
    let written = site.class_bytes(form, 0)?;
    let own =
        site.opcode.operands.len() - ADDRESS_OPERANDS + usize::from(loads) + usize::from(stores);
    // SSE traps on a whole vector that is not aligned.
    let can_trap =
        vector_move(name).is_some() || read == 16 && !is_avx(name) && !site.is_aligned(16);
    if can_trap
        || own != description.operands.len()
        || position + ADDRESS_OPERANDS > meaning.inputs.len()
    {
        return None;
    }
    let loaded = loads.then(|| address(site, at).load(read));
    meaning.inputs.splice(position..position + ADDRESS_OPERANDS, loaded);
    if stores {
        meaning
            .outputs
            .insert(0, Output::new(Destination::Memory(address(site, at), Some(written)), None));
    }
    (meaning.loads, meaning.stores) = (false, description.is(OpcodeFlag::MayStore));
    let commutes = description.is(OpcodeFlag::Commutable) && is_binary(description);
    (meaning.operation, meaning.commutes) = (form.into(), commutes.then_some([0, 1]));
    register_form(site, meaning);
    Some(())
}

/// `meaning` has the operation and the inputs of an opcode without an address.
fn register_form(site: Site<'_>, meaning: &mut Meaning) {
    let name = meaning.operation.as_str();
    let number = |at: usize| match *meaning.inputs.get(at)? {
        Value::Operand(operand) => site.immediate(operand),
        _ => None,
    };
    let input = |at: usize| meaning.inputs.get(at).cloned().unwrap_or(Value::Number(0));
    match name {
        "MOV8rr" | "MOV8rr_NOREX" | "MOV16rr" | "MOV32rr" | "MOV64rr" | "MOV8ri" | "MOV16ri"
        | "MOV32ri" | "MOV64ri" | "MOV64ri32" | "MOV64toSDrr" | "VMOV64toSDrr"
        | "VMOV64toSDZrr" | "MOVSDto64rr" | "VMOVSDto64rr" | "VMOVSDto64Zrr" | "MOVDI2SSrr"
        | "VMOVDI2SSrr" | "VMOVDI2SSZrr" | "MOVSS2DIrr" | "VMOVSS2DIrr" | "VMOVSS2DIZrr" => {
            meaning.is_move(input(0))
        }
        _ if vector_move(name).is_some() => meaning.is_move(input(0)),
        "MOV32ri64" => meaning.is_move(input(0).low(4).unsigned()),
        "MOV32r0" => meaning.is_move(0.into()),
        "MOV32r1" => meaning.is_move(1.into()),
        "MOV32r_1" => meaning.is_move((-1).into()),
        // The two-address pass makes an `LEA` of these. `_DB` is an `OR` whose inputs have no common bit.
        "ADD8rr" | "ADD16rr" | "ADD32rr" | "ADD64rr" | "ADD8ri" | "ADD16ri" | "ADD16ri8"
        | "ADD32ri" | "ADD32ri8" | "ADD64ri32" | "ADD64ri8" | "ADD8rr_DB" | "ADD16rr_DB"
        | "ADD32rr_DB" | "ADD64rr_DB" | "ADD8ri_DB" | "ADD16ri_DB" | "ADD16ri8_DB"
        | "ADD32ri_DB" | "ADD32ri8_DB" | "ADD64ri32_DB" | "ADD64ri8_DB" => {
            meaning.gives(input(0) + input(1))
        }
        "SUB32ri" | "SUB32ri8" | "SUB64ri32" | "SUB64ri8" => meaning.gives(input(0) - input(1)),
        "INC8r" | "INC16r" | "INC32r" | "INC64r" => meaning.gives(input(0) + 1),
        "DEC8r" | "DEC16r" | "DEC32r" | "DEC64r" => meaning.gives(input(0) - 1),
        "SHL8ri" | "SHL16ri" | "SHL32ri" | "SHL64ri" if let Some(shift @ 1..=3) = number(1) => {
            meaning.gives(input(0) * (1 << shift))
        }
        // Each odd condition is the opposite of the one before.
        "JCC_1" if let Some(code) = number(0) => {
            meaning.inputs[0] = (code & !1).into();
            meaning.is_negated = code & 1 == 1;
        }
        "CMOV16rr" | "CMOV32rr" | "CMOV64rr" if let Some(code) = number(2) => {
            meaning.inputs[2] = (code & !1).into();
            meaning.inputs.swap(0, (code & 1) as usize);
        }
        // A spilt `TEST %0, %0` becomes a comparison of its slot with zero.
        _ if let Some(&(_, compares, bytes)) = TESTS.iter().find(|it| it.0 == name) => {
            let both = (input(0) & input(1)).low(bytes);
            meaning.becomes(compares[0], vec![both, 0.into()]);
        }
        _ if let Some(test) = TESTS.iter().find(|it| it.1.contains(&name)) => {
            meaning.operation = test.1[0].into();
        }
        // `MOVSDrr`, `UNPCKHPDrr` and their like commute only into another opcode.
        _ if name.contains("MOV") || name.contains("UNPCK") => meaning.commutes = None,
        _ => {}
    }
}
