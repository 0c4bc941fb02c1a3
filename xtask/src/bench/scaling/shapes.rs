//! x86-64 files that are large in one way each.

/// How much of a file is right, which decides how each command ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    Sound,
    /// It parses, but llc would refuse it.
    Mistaken,
    Unparsable,
}

pub struct Shape {
    pub name: &'static str,
    /// How many it has at full size.
    pub count: usize,
    pub quality: Quality,
    /// Makes a file with a function `f0`. Two seeds give unrelated code.
    pub text: fn(usize, &mut Random) -> String,
}

pub const SHAPES: [Shape; 7] = [
    Shape { name: "functions", count: 20_000, quality: Quality::Sound, text: functions },
    Shape { name: "instructions", count: 1_000_000, quality: Quality::Sound, text: instructions },
    Shape { name: "blocks", count: 100_000, quality: Quality::Sound, text: blocks },
    Shape { name: "live-registers", count: 100_000, quality: Quality::Sound, text: live_registers },
    Shape { name: "operands", count: 500_000, quality: Quality::Sound, text: operands },
    Shape { name: "mistakes", count: 100_000, quality: Quality::Mistaken, text: mistakes },
    Shape { name: "syntax-errors", count: 200_000, quality: Quality::Unparsable, text: garbage },
];

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    /// There are few opcodes, so that almost every line resembles many others.
    pub fn opcode(&mut self) -> &'static str {
        ["ADD32rr", "SUB32rr", "AND32rr", "XOR32rr"][self.below(4)]
    }

    /// Defines `%def` from two of the registers just before it.
    fn arithmetic(&mut self, def: usize) -> String {
        let [left, right] = [(); 2].map(|()| def - 1 - self.below(def.min(50)));
        format!("    %{def}:gr32 = {} %{left}, %{right}, implicit-def $eflags\n", self.opcode())
    }
}

pub const RUN_LINE: &str = "# RUN: llc -mtriple=x86_64-- -run-pass=none %s -o -\n";
const ENTRY: &str = "    liveins: $edi, $rsi\n\n    %0:gr32 = COPY $edi\n";

fn repeat(numbers: std::ops::Range<usize>, piece: impl FnMut(usize) -> String) -> String {
    numbers.map(piece).collect()
}

/// The document of the function `f{number}`, which declares so many registers.
fn document(number: usize, registers: usize, keys: &str, body: &str) -> String {
    let registers = repeat(0..registers, |id| format!("  - {{ id: {id}, class: gr32 }}\n"));
    format!(
        "---\nname: f{number}\ntracksRegLiveness: true\nregisters:\n{registers}{keys}body: |\n{body}...\n"
    )
}

/// Each has IR and debug info of its own, and calls the next.
fn functions(count: usize, random: &mut Random) -> String {
    let ir = repeat(0..count, |n| {
        let (next, subprogram, location, value) =
            ((n + 1) % count, 2 * n + 3, 2 * n + 4, random.below(99));
        format!(
            "  @g{n} = global i32 {value}
  define void @f{n}(i32 %x, ptr %p) #0 !dbg !{subprogram} {{
  entry:
    %v = load i32, ptr @g{n}, !dbg !{location}
    call void @f{next}(i32 %v, ptr %p), !dbg !{location}
    ret void
  }}
  !{subprogram} = distinct !DISubprogram(name: \"f{n}\", unit: !0, spFlags: DISPFlagDefinition)
  !{location} = !DILocation(line: {n}, scope: !{subprogram})\n"
        )
    });
    let documents = repeat(0..count, |n| {
        let (next, location) = ((n + 1) % count, 2 * n + 4);
        let work = repeat(2..8, |def| random.arithmetic(def));
        let body = format!(
            "  bb.0.entry:\n{ENTRY}    \
             %1:gr32 = MOV32rm $rip, 1, $noreg, @g{n}, $noreg :: (load (s32) from @g{n})\n{work}    \
             MOV32mr $rsi, 1, $noreg, 0, $noreg, %7 :: (store (s32) into %ir.p)\n    \
             TCRETURNdi64 @f{next}, 0, csr_64, implicit $rsp, implicit $ssp, debug-location !{location}\n"
        );
        format!("# CHECK-LABEL: name: f{n}\n{}", document(n, 8, "", &body))
    });
    format!(
        "{RUN_LINE}--- |\n{ir}  attributes #0 = {{ nounwind }}
  !llvm.dbg.cu = !{{!0}}
  !llvm.module.flags = !{{!2}}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
  !1 = !DIFile(filename: \"f.c\", directory: \"/\")
  !2 = !{{i32 2, !\"Debug Info Version\", i32 3}}
...\n{documents}"
    )
}

/// One block, with stack objects. It ends in a run of commented instructions for debuggers.
pub fn instructions(count: usize, random: &mut Random) -> String {
    let (slots, debug) = (count / 100 + 1, count / 20);
    let defs = count - slots - debug;
    let stack = repeat(0..slots, |id| format!("  - {{ id: {id}, size: 4, alignment: 4 }}\n"));
    let work = repeat(1..defs, |def| random.arithmetic(def));
    let spills = repeat(0..slots, |id| {
        format!(
            "    MOV32mr %stack.{id}, 1, $noreg, 0, $noreg, %{id} :: (store (s32) into %stack.{id})\n"
        )
    });
    let debug = repeat(0..debug, |n| format!("    ; value {n}\n    DBG_PHI $edi, {n}\n"));
    let body = format!("  bb.0:\n{ENTRY}{work}{spills}{debug}    RET 0\n");
    RUN_LINE.to_owned() + &document(0, defs, &format!("stack:\n{stack}"), &body)
}

/// A chain whose blocks may each leave for the last, which has a PHI. Half list their successors.
fn blocks(count: usize, random: &mut Random) -> String {
    let chain = repeat(1..count, |n| {
        let (next, work) = (n + 1, random.arithmetic(n));
        let (edges, branch) = match next == count {
            true => (format!("%bb.{count}"), format!("JMP_1 %bb.{count}")),
            false => (
                format!("%bb.{count}(0x00000800), %bb.{next}(0x7ffff800)"),
                format!("JCC_1 %bb.{count}, 4, implicit $eflags"),
            ),
        };
        let listed = if n % 2 == 0 { format!("    successors: {edges}\n") } else { String::new() };
        format!("\n  bb.{n}:\n{listed}    ; step {n}\n{work}    {branch}\n")
    });
    let incoming = repeat(1..count, |n| format!(", %{n}, %bb.{n}"));
    let last = format!("\n  bb.{count}:\n    %{count}:gr32 = PHI{}\n    RET 0\n", &incoming[1..]);
    RUN_LINE.to_owned() + &document(0, count + 1, "", &format!("  bb.0:\n{ENTRY}{chain}{last}"))
}

/// Each register is live across a chain of blocks, a tenth as many, which may each skip the next.
fn live_registers(count: usize, random: &mut Random) -> String {
    let last = count / 10;
    let defs = repeat(1..count, |n| format!("    %{n}:gr32 = MOV32ri {}\n", random.below(1000)));
    let chain = repeat(1..last, |n| {
        let skip = last.min(n + 2);
        format!(
            "\n  bb.{n}:\n    TEST32rr %0, %0, implicit-def $eflags\n    \
             JCC_1 %bb.{skip}, 4, implicit $eflags\n"
        )
    });
    let uses = repeat(0..count, |n| format!("    $eax = COPY killed %{n}\n"));
    let body = format!("  bb.0:\n{ENTRY}{defs}{chain}\n  bb.{last}:\n{uses}    RET 0\n");
    RUN_LINE.to_owned() + &document(0, count, "", &body)
}

/// The document of a function that loads, computes and stores in so many loops of eight lines.
pub fn loops(name: &str, blocks: usize) -> String {
    let body = repeat(0..blocks, |block| {
        let (next, [a, b, c]) = ((block + 1) % blocks, [0, 1, 2].map(|it| 3 * block + it));
        format!(
            "  bb.{block}:
    successors: %bb.{next}(0x40000000), %bb.{block}(0x40000000)
    %{a}:gr32 = MOV32rm $rdi, 1, $noreg, {a}, $noreg :: (load (s32), align 8)
    %{b}:gr32 = nsw IMUL32rri %{a}, 131, implicit-def dead $eflags
    %{c}:gr32 = ADD32rr killed %{b}, %{a}, implicit-def $eflags
    MOV32mr $rsi, 1, $noreg, {a}, $noreg, killed %{c} :: (store (s32))
    JCC_1 %bb.{block}, 4, implicit $eflags
    JMP_1 %bb.{next}\n"
        )
    });
    format!("---\nname: {name}\nbody: |\n{body}...\n")
}

/// One instruction, whose defs are a tenth of its operands.
fn operands(count: usize, random: &mut Random) -> String {
    let defs = repeat(1..count / 10 + 2, |n| format!(", %{n}:gr32"));
    let uses = repeat(count / 10..count, |_| match random.below(3) {
        0 => ", %0".to_owned(),
        1 => ", $rsi".to_owned(),
        _ => format!(", {}", random.below(1000)),
    });
    let body = format!("  bb.0:\n{ENTRY}   {} = KILL{}\n    RET 0\n", &defs[1..], &uses[1..]);
    RUN_LINE.to_owned() + &document(0, count / 10 + 2, "", &body)
}

/// Every line is wrong, and `--fix` can mend half of them.
fn mistakes(count: usize, random: &mut Random) -> String {
    let lines = repeat(1..count, |n| match random.below(4) {
        0 => format!("    %{n}:gr{n}x = MOV32r{n}x $r{n}x\n"),
        1 => format!("    %{n}:gr32 = LEA32r %stack.{n}, 1, %{}, @g{n}, %bb.{n}\n", count + n),
        2 => format!("    %{n}:gr32 = COPY $EDI\n"),
        _ => format!("    %{n}:gr32 = NEG32r %0\n"),
    });
    RUN_LINE.to_owned() + &document(0, 1, "", &format!("  bb.0:\n{ENTRY}{lines}"))
}

/// No line parses, among the keys or in the body.
fn garbage(count: usize, random: &mut Random) -> String {
    let keys = repeat(0..count / 10, |n| format!("  - {{ id: {n}, size: 4 ] }}\n"));
    let lines = repeat(count / 10..count, |n| match random.below(4) {
        0 => format!("    %{n}:gr32 = ADD32rr %0 %0, implicit-def $eflags\n"),
        1 => format!("    MOV32mr $rsi, 1, $noreg, {n}, $noreg, %0 :: (store (s32) into\n"),
        2 => format!("  bb.{n} (align:\n"),
        _ => format!("    = ? \"{n}\n"),
    });
    let body = format!("  bb.0:\n{ENTRY}{lines}");
    RUN_LINE.to_owned() + &document(0, 1, &format!("stack:\n{keys}"), &body)
}
