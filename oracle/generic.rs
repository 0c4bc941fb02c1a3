//! Instances of the generic opcodes, which llc compiles for AArch64.
//!
//! The tables give only type indices, so the operands come from signatures:
//!
//! | Word | Operand |
//! |---|---|
//! | `T` | The instance's type. A word in lower case is an integer, even where that type is a float |
//! | `N`, `E`, `B` | That type with lanes of half the width, one of its lanes, and it with lanes of one bit |
//! | `H` | That type with half of the lanes or, of a scalar, half of the bits |
//! | `whole`, `pairs`, `bytes` | As many bits, in one lane, in twice as many lanes, and in bytes |
//! | `amount`, `index`, `address` | Registers that hold a shift amount, a lane's number, and a pointer to the scratch memory |
//! | `pointer` | Any pointer |
//! | `#…` | No register: see [`Builder::immediate`] |
//! | `load`, `store`, `rmw` | The memory operand, with the type of the next word |

use std::fmt::{self, Write};

use fastrand::Rng;
use mirkit::target::tables::{Opcode, OperandType};

use crate::instance::{Instance, Role, Stage};
use crate::interpreter::Interpreter;
use crate::recording::Obstacle;
use crate::values;

/// The width of a lane, and how many there are.
#[derive(Clone, Copy, PartialEq)]
struct Type(u32, u32);

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(bits, 1) => write!(f, "s{bits}"),
            Self(bits, lanes) => write!(f, "<{lanes} x s{bits}>"),
        }
    }
}

const INTEGERS: &[Type] = &[
    Type(32, 1),
    Type(64, 1),
    Type(16, 1),
    Type(32, 4),
    Type(8, 16),
    Type(128, 1),
    Type(8, 1),
    Type(24, 1),
];
const WIDE: &[Type] =
    &[Type(32, 1), Type(64, 1), Type(16, 1), Type(32, 4), Type(16, 8), Type(128, 1)];
const SCALARS: &[Type] = &[Type(32, 1), Type(64, 1), Type(16, 1), Type(8, 1)];
const WORDS: &[Type] = &[Type(32, 1), Type(64, 1)];
const POINTER: &[Type] = &[Type(64, 1)];
const VECTORS: &[Type] = &[Type(32, 4), Type(16, 8), Type(8, 16), Type(64, 2)];
const FOUR_LANES: &[Type] = &[Type(32, 4), Type(16, 4)];
const FLOATS: &[Type] = &[Type(32, 1), Type(64, 1), Type(32, 4), Type(64, 2), Type(16, 1)];
const WIDE_FLOATS: &[Type] = FLOATS.split_at(4).0;
const FLOAT_VECTORS: &[Type] = WIDE_FLOATS.split_at(2).1;

/// The opcodes without their `G_`, their types, and their signature. A `*` ends a prefix.
const SIGNATURES: &[(&str, &[Type], &str)] = &[
    ("SHL LSHR ASHR", INTEGERS, "T = T amount"),
    ("SSHLSAT USHLSAT", SCALARS, "T = T amount"),
    ("ROTL ROTR", WORDS, "T = T T"),
    ("FSHL FSHR", INTEGERS, "T = T T T"),
    ("CTLZ* CTTZ* CTLS CTPOP", INTEGERS, "T = T"),
    ("BSWAP", WIDE, "T = T"),
    ("UADDO SADDO USUBO SSUBO UMULO SMULO", SCALARS, "T B = T T"),
    ("UADDE SADDE USUBE SSUBE", SCALARS, "T B = T T B"),
    ("SMULFIX* UMULFIX* SDIVFIX* UDIVFIX*", SCALARS, "T = T T #bit"),
    ("SBFX UBFX", POINTER, "T = T #constant #constant"),
    ("ICMP", INTEGERS, "B = #intpred T T"),
    ("SCMP UCMP", SCALARS, "T = T T"),
    ("SELECT", INTEGERS, "T = B T T"),
    ("ZEXT SEXT ANYEXT", WIDE, "T = N"),
    ("TRUNC", WIDE, "N = T"),
    ("TRUNC_*", VECTORS.split_at(2).0, "N = T"),
    ("SEXT_INREG", WIDE, "T = T #bit"),
    ("ASSERT_SEXT ASSERT_ZEXT", SCALARS, "T = T #top"),
    ("CONSTANT", SCALARS, "T = #integer"),
    ("FCONSTANT", POINTER, "T = #double"),
    ("BITCAST", FOUR_LANES.split_at(1).0, "T = whole"),
    ("PTR_ADD", POINTER, "pointer = pointer T"),
    ("PTRMASK", POINTER, "pointer = pointer #alignment"),
    ("PTRTOINT", POINTER, "T = pointer"),
    ("INTTOPTR", POINTER, "pointer = T"),
    ("MERGE_VALUES", &[Type(64, 1), Type(128, 1)], "T = H H"),
    ("UNMERGE_VALUES", &[Type(128, 1), Type(32, 4), Type(64, 2)], "H H = T"),
    ("EXTRACT", WORDS, "H = T #offset"),
    ("INSERT", WORDS, "T = T H #offset"),
    ("CONCAT_VECTORS", VECTORS.split_at(3).0, "T = H H"),
    ("BUILD_VECTOR", FOUR_LANES, "T = E E E E"),
    ("EXTRACT_VECTOR_ELT", VECTORS, "E = T index"),
    ("INSERT_VECTOR_ELT", VECTORS, "T = T E index"),
    ("SHUFFLE_VECTOR", VECTORS, "T = T T #mask"),
    ("VECTOR_COMPRESS", FOUR_LANES, "T = T B T"),
    ("VECREDUCE_SEQ_*", FLOAT_VECTORS, "E = E T"),
    // The order is open, and with more than two lanes it decides whether a product overflows.
    ("VECREDUCE_FMUL", &[Type(64, 2), Type(32, 2)], "E = T"),
    ("VECREDUCE_F*", FLOAT_VECTORS, "E = T"),
    ("VECREDUCE_*", VECTORS, "E = T"),
    ("LOAD", WIDE, "T = address load T"),
    ("SEXTLOAD ZEXTLOAD", WORDS, "T = address load N"),
    ("STORE", WIDE, "= T address store T"),
    ("ATOMIC_CMPXCHG", SCALARS, "T = address T T rmw T"),
    ("ATOMIC_CMPXCHG_WITH_SUCCESS", SCALARS, "T B = address T T rmw T"),
    ("ATOMICRMW_*", WORDS, "T = address T rmw T"),
    ("FCMP", FLOATS, "B = #floatpred T T"),
    ("IS_FPCLASS", WIDE_FLOATS, "B = T #classes"),
    ("FCOPYSIGN", WIDE_FLOATS, "T = T T"),
    ("FPEXT", WIDE_FLOATS, "T = N"),
    ("FPTRUNC", WIDE_FLOATS, "N = T"),
    ("FPTOSI* FPTOUI* LROUND LLROUND INTRINSIC_LRINT INTRINSIC_LLRINT", WIDE_FLOATS, "t = T"),
    ("SITOFP UITOFP", WIDE_FLOATS, "T = t"),
    ("SAVG* UAVG*", VECTORS.split_at(3).0, ""),
    ("SITOF UITOF", WORDS, ""),
    ("SADDLP UADDLP", VECTORS.split_at(2).0, "T = pairs"),
    ("SADDLV UADDLV", VECTORS.split_at(1).0, "T = pairs"),
    ("SDOT UDOT USDOT", VECTORS.split_at(1).0, "T = T bytes bytes"),
    ("DUPLANE8", &[Type(8, 16)], "T = T #constant"),
    ("DUPLANE16", &[Type(16, 8)], "T = T #constant"),
    ("DUPLANE64", &[Type(64, 2)], "T = T #constant"),
    ("EXT", &[Type(8, 16)], "T = T T #constant"),
    ("SLI SRI", VECTORS, "T = T T #bit"),
    ("DUP", VECTORS.split_at(1).0, "T = E"),
    ("DUPLANE32", VECTORS.split_at(1).0, "T = T #constant"),
    ("VASHR VLSHR", VECTORS, "T = T #bit"),
    ("SMULL UMULL", VECTORS.split_at(2).0, "T = N N"),
    ("ZIP* UZP* TRN* REV64", VECTORS.split_at(3).0, ""),
    ("FCMEQ FCMGE FCMGT", FLOAT_VECTORS, "T = T T"),
];

/// Those that read their operands as floats, by prefix.
const FLOAT_OPCODES: &[&str] = &[
    "F",
    "INTRINSIC_",
    "IS_FPCLASS",
    "VECREDUCE_F",
    "VECREDUCE_SEQ",
    "SITOF",
    "UITOF",
    "ATOMICRMW_F",
    "LROUND",
    "LLROUND",
];

fn is_float(name: &str) -> bool {
    FLOAT_OPCODES.iter().any(|it| name.starts_with(it))
        && !name.starts_with("FSH")
        && name != "FREEZE"
}

fn signature(name: &str, opcode: &Opcode) -> Option<(&'static [Type], String)> {
    let matches =
        |it: &str| it.strip_suffix('*').map_or(it == name, |prefix| name.starts_with(prefix));
    let row = SIGNATURES.iter().find(|it| it.0.split(' ').any(matches));
    if let Some(&(_, types, signature)) = row.filter(|it| !it.2.is_empty()) {
        return Some((types, signature.into()));
    }
    let uses =
        opcode.operands.len().checked_sub(opcode.defs).filter(|&it| it > 0 && opcode.defs > 0)?;
    let types = row.map_or(if is_float(name) { FLOATS } else { INTEGERS }, |it| it.1);
    let is_uniform = opcode.operands.iter().all(|it| it.ty == OperandType::Generic(0));
    is_uniform.then(|| (types, format!("{}={}", "T ".repeat(opcode.defs), " T".repeat(uses))))
}

/// The IR of the opcodes that GlobalISel cannot compile. `T` is the type, `%a`, `%b` and `%c` are the
/// uses, and `#` is the immediate.
fn ir_line(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let call = |intrinsic: &str, rest: &str| format!("%r = call T @llvm.{intrinsic}(T %a{rest})");
    let strict = |operation: &str, rest: &str| {
        let modes = "metadata !\"round.tonearest\", metadata !\"fpexcept.strict\"";
        call(&format!("experimental.constrained.{operation}"), &format!("{rest}, {modes}"))
    };
    Some(match name {
        "SSHLSAT" | "USHLSAT" => call(&lower.replace("sat", ".sat"), ", T %b"),
        _ if name.contains("FIX") => {
            call(&lower.replace("fix", ".fix").replace("sat", ".sat"), ", T %b, i32 #")
        }
        "FMINIMUMNUM" | "FMAXIMUMNUM" => call(&lower[1..], ", T %b"),
        "FCANONICALIZE" => call("canonicalize", ""),
        "STRICT_FADD" | "STRICT_FSUB" | "STRICT_FMUL" | "STRICT_FDIV" => {
            strict(&lower["strict_".len()..], ", T %b")
        }
        "STRICT_FMA" => strict("fma", ", T %b, T %c"),
        "STRICT_FSQRT" => strict("sqrt", ""),
        _ => format!("%r = atomicrmw {} ptr %a, T %b monotonic", lower.strip_prefix("atomicrmw_")?),
    })
}

pub fn instance(
    interpreter: &Interpreter<'_>,
    opcode: &'static str,
    description: &Opcode,
    seed: u32,
) -> (Instance, Option<Obstacle>) {
    let mut instance = Instance::empty(opcode, seed, Stage::Generic);
    let name = opcode.trim_start_matches("G_").trim_start_matches("STRICT_");
    let Some((types, signature)) = signature(name, description) else {
        return (instance, Some(Obstacle::Context));
    };
    instance.is_float = is_float(name);
    instance.has_one_nan = instance.is_float && name != "IS_FPCLASS";
    instance.wanted = if signature.contains("pred") { 14 } else { types.len().max(3) };
    let (ty, rng) = (types[seed as usize % types.len()], instance.rng());
    let mut builder =
        Builder { interpreter, instance, ty, rng, after: String::new(), registers: 0 };
    builder.build(&signature);
    if let Some(line) = ir_line(opcode.trim_start_matches("G_")) {
        builder.add_ir(&line);
    }
    (builder.instance, None)
}

struct Builder<'a> {
    interpreter: &'a Interpreter<'a>,
    instance: Instance,
    ty: Type,
    rng: Rng,
    /// What follows the instruction. What precedes it is in the instance's body.
    after: String,
    registers: u32,
}

impl Builder<'_> {
    fn build(&mut self, signature: &str) {
        let (defs, uses) = signature.split_once('=').expect("a signature has two sides");
        let defs = Vec::from_iter(defs.split_whitespace().map(|it| self.register(it, true)));
        let (mut words, mut uses, mut memory) =
            (uses.split_whitespace(), Vec::new(), String::new());
        while let Some(word) = words.next() {
            match word {
                "load" | "store" | "rmw" => {
                    let access = if word == "rmw" { "load store monotonic" } else { word };
                    let order =
                        if self.instance.opcode.contains("CMPXCHG") { " monotonic" } else { "" };
                    memory = format!(
                        " :: ({access}{order} ({}))",
                        self.type_of(words.next().unwrap_or("T"))
                    );
                    self.instance.has_memory = true;
                }
                _ if word.starts_with('#') => uses.push(self.immediate(word)),
                _ => uses.push(self.register(word, false)),
            }
        }
        let Instance { instruction, body, opcode, .. } = &mut self.instance;
        let equals = if defs.is_empty() { "" } else { " = " };
        *instruction = format!("{}{equals}{opcode} {}{memory}", defs.join(", "), uses.join(", "));
        _ = write!(body, "    {instruction}\n{}", self.after);
    }

    /// The parameters are in the registers that the generic function reads. Each is numbered for its
    /// operand, so the parameters ahead of it fill the lower registers of its kind.
    fn add_ir(&mut self, line: &str) {
        let (Type(bits, lanes), instance) = (self.ty, &mut self.instance);
        let lane = match bits {
            _ if !instance.is_float => format!("i{bits}"),
            16 => "half".into(),
            32 => "float".into(),
            _ => "double".into(),
        };
        let ty = if lanes == 1 { lane } else { format!("<{lanes} x {lane}>") };
        let address = if instance.is_float { "T %p, T %q, i64 %s, ptr %a" } else { "T %p, ptr %a" };
        let first = if instance.has_memory { address } else { "T %p, T %a" };
        let (result, end) = match instance.is_float || bits == 64 {
            true => ("T", "ret T %r"),
            false => ("i64", "%w = zext T %r to i64\n  ret i64 %w"),
        };
        let line = line.replace('#', instance.instruction.rsplit(' ').next().unwrap_or_default());
        instance.ir =
            format!("define {result} @f({first}, T %b, T %c) strictfp {{\n  {line}\n  {end}\n}}\n")
                .replace('T', &ty);
        instance.stage = Stage::Ir;
    }

    fn type_of(&self, word: &str) -> Type {
        let Type(bits, lanes) = self.ty;
        match word {
            "N" => Type(bits / 2, lanes),
            "E" => Type(bits, 1),
            "B" => Type(1, lanes),
            "H" if lanes == 1 => Type(bits / 2, 1),
            "H" => Type(bits, lanes / 2),
            "pairs" => Type(bits / 2, lanes * 2),
            "bytes" => Type(8, bits / 8 * lanes),
            "whole" => Type(bits * lanes, 1),
            "index" | "address" | "pointer" => Type(64, 1),
            _ => self.ty,
        }
    }

    /// A generic register, with the instructions that take it from a physical one or put it there.
    fn register(&mut self, word: &str, is_def: bool) -> String {
        let (ty, number) = (self.type_of(word), self.registers);
        self.registers += 1;
        let is_float = self.instance.is_float && matches!(word, "T" | "N" | "E");
        // The type of the physical register.
        let outer = match ty {
            Type(1, 2..) => self.ty,
            Type(..64, 1) if !is_float => Type(64, 1),
            _ => ty,
        };
        let letter = match outer.0 * outer.1 {
            64 if outer.1 == 1 && !is_float => 'x',
            16 => 'h',
            32 => 's',
            64 => 'd',
            _ => 'q',
        };
        let Interpreter { machine, registers, .. } = self.interpreter;
        let physical = format!("{letter}{number}");
        let member = machine.register(&physical).and_then(|it| registers.get(it));
        let home = &member.expect("the driver sets the argument registers").homes[0];

        let spelt =
            if matches!(word, "address" | "pointer") { "p0".into() } else { ty.to_string() };
        let (own, wide) = (format!("%g{number}:_({spelt})"), format!("%w{number}:_({outer})"));
        let body = &mut self.instance.body;
        _ = match (is_def, outer == ty) {
            (true, true) => writeln!(self.after, "    ${physical} = COPY {own}"),
            (true, false) => {
                writeln!(self.after, "    {wide} = G_ZEXT {own}\n    ${physical} = COPY {wide}")
            }
            (false, true) => writeln!(body, "    {own} = COPY ${physical}"),
            (false, false) => {
                writeln!(body, "    {wide} = COPY ${physical}\n    {own} = G_TRUNC {wide}")
            }
        };
        let role = match word {
            "amount" => Role::Amount(ty.0),
            "index" => Role::Index,
            "address" => Role::Base,
            _ => Role::Data,
        };
        match is_def {
            true => self.instance.add_output(&physical, home.offset, true),
            false => self.instance.add_input(home, role, ty.0),
        }
        own
    }

    fn immediate(&mut self, word: &str) -> String {
        const INTEGER_PREDICATES: [&str; 10] =
            ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
        const FLOAT_PREDICATES: [&str; 14] = [
            "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
            "ule", "une",
        ];
        let (Type(bits, lanes), seed, rng) = (self.ty, self.instance.seed as usize, &mut self.rng);
        match word {
            "#intpred" => format!("intpred({})", INTEGER_PREDICATES[seed % 10]),
            "#floatpred" => format!("floatpred({})", FLOAT_PREDICATES[seed % 14]),
            "#integer" => format!("i{bits} {}", values::integer(rng, bits - 1)),
            "#double" => format!("double {:#018X}", rng.u64(..)).replace("0X", "0x"),
            "#bit" => rng.u32(1..bits).to_string(),
            "#top" => (bits - 1).to_string(),
            "#offset" => rng.u32(0..=bits / 2).to_string(),
            "#classes" => rng.u32(1..1023).to_string(),
            "#mask" => format!(
                "shufflemask({})",
                Vec::from_iter((0..lanes).map(|_| rng.u32(..2 * lanes).to_string())).join(", ")
            ),
            // A register that the selector needs to be constant.
            _ => {
                let (name, most) = (
                    format!("%g{}:_(s64)", self.registers),
                    if lanes > 1 { lanes } else { bits / 2 },
                );
                self.registers += 1;
                let value = if word == "#alignment" {
                    -1 << rng.u32(1..most)
                } else {
                    i64::from(rng.u32(1..most))
                };
                _ = writeln!(self.instance.body, "    {name} = G_CONSTANT i64 {value}");
                name
            }
        }
    }
}
