//! Huge numbers and deep nesting, given to the real command under caps on memory, stack and time.

use std::fs;

use crate::support::{Finished, Run, fixture, in_shell_after, mirkit, read};

/// A table with 4,000,000,000 entries needs more memory, and any recursion of [`DEPTH`] more stack.
const CAPS: &str = "ulimit -v 450000; ulimit -s 512; ulimit -t 60; ulimit -c 0
    export RUST_MIN_STACK=524288 RAYON_NUM_THREADS=2";
const DEPTH: usize = 10_000;

const COMMANDS: [&str; 11] = [
    "print -",
    "fmt -",
    "roundtrip -",
    "json -",
    "check --fix --lossy -",
    "diff - fixtures/run-lines/dead-code.mir",
    "simplify --drop-ir -",
    "extract --function f -",
    "upgrade --llvm 12 --to 22 -",
    "opt - --passes count,strip-debug,remove-unreachable-blocks,renumber,verify",
    "cfg -",
];

fn capped(arguments: &str, input: &str) -> Finished {
    in_shell_after(CAPS, &mirkit(arguments.split(' '))).run_on(input)
}

/// Each command succeeds, but for `diff` and those in `refusals`, which say that and exit with 1.
/// A crash, or a cap, would end it another way.
#[track_caller]
fn assert_all_cope(text: &str, refusals: &[(&str, &str)]) {
    assert_eq!(mirkit::parse(text).errors, []);
    let json = capped("json -", text).exits(0).stdout;
    capped("from-json -", &json).exits(0);
    let findings = [refusals, &[("diff", "@@ function f (removed)")]].concat();
    for command in COMMANDS {
        match findings.iter().find(|(name, _)| command.split(' ').next() == Some(name)) {
            Some((_, message)) => assert_refused(command, text, 1, message),
            None => drop(capped(command, text).exits(0)),
        }
    }
}

/// The refusals of a file that parses, and whose first mistake is `message`.
fn mistaken(message: &str) -> Vec<(&str, &str)> {
    vec![("check", message), ("upgrade", message), ("opt", message)]
}

#[track_caller]
fn assert_refused(command: &str, input: &str, code: i32, message: &str) {
    let Finished { stdout, stderr, .. } = capped(command, input).exits(code);
    assert!(stdout.contains(message) || stderr.contains(message), "{stdout:.2000}{stderr:.2000}");
}

fn function(keys: &str, lines: &str) -> String {
    format!("---\nname: f\n{keys}\nbody: |\n  bb.0:\n{lines}\n...\n")
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inside + &close.repeat(depth)
}

#[test]
fn no_number_sizes_an_allocation_or_overflows() {
    let template = read(fixture("limits/numbers.mir.in"));
    let wide = [i64::MAX.into(), i64::MIN.into(), u64::MAX.into(), i128::MAX];
    let cases = [(4_000_000_000, 4_000_000_000), (u32::MAX, u32::MAX.into())];
    for (id, number) in cases.into_iter().chain(wide.map(|number| (1 << 31, number))) {
        let text = template.replace("{id}", &id.to_string()).replace("{n}", &number.to_string());
        // One syntax error would keep most commands from the other lines.
        let errors = mirkit::parse(&text).errors;
        let mut start = 0;
        let parses = |line: &&str| {
            let bytes = start..start + line.len();
            start = bytes.end;
            !errors.iter().any(|error| bytes.contains(&error.span().start()))
        };
        let rest: String = text.split_inclusive('\n').filter(parses).collect();
        assert!(rest.lines().count() > template.lines().count() / 2);
        let mut refusals = mistaken("expected a power of two");
        // No alignment is such a number, so the label of `bb.1` has gone.
        if u64::try_from(number).is_err() {
            refusals.splice(..0, ["opt", "cfg"].map(|it| (it, "has no block `%bb.1`")));
        }
        assert_all_cope(&rest, &refusals);
        capped("check -", &text).exits(1);
    }
}

#[test]
fn a_number_past_its_limit_is_refused() {
    for operand in ["%N", "%bb.N", "%stack.N", "%fixed-stack.N", "%const.N", "%jump-table.N", "!N"]
    {
        let text = |number| function("", &format!("    KILL {}", operand.replace('N', number)));
        capped("fmt -", &text("4294967295")).exits(0);
        assert_refused("fmt -", &text("4294967296"), 1, "32 bits, found `4294967296`");
    }
}

#[test]
fn the_highest_numbers_leave_others_to_hand_out() {
    let text = function("", "    %0:a = COPY %4294967295\n  bb.4294967295:");
    let mut module = mirkit::parse(text).module;
    let function = module.function_mut("f").unwrap();
    let blocks = [(); 2].map(|()| function.add_block());
    assert_eq!(blocks.map(|block| function[block].header.number), [1, 2]);
    assert_eq!([(); 2].map(|()| function.add_register("a").to_string()), ["%1", "%2"]);
}

#[test]
fn yaml_nests_64_levels() {
    let indented = |depth| (0..depth).map(|level| " ".repeat(level) + "k:\n").collect::<String>();
    let styles: [&dyn Fn(usize) -> String; 4] = [
        &|depth| format!("k: {}", nested("[", "", "]", depth - 1)),
        &|depth| format!("k: {}", nested("{ k: ", "1", " }", depth - 1)),
        &|depth| format!("k:\n{}1", "- ".repeat(depth - 1)),
        &|depth| indented(depth.min(1000)),
    ];
    let deepest = styles.iter().zip('a'..).map(|(style, key)| format!("{key}{}\n", style(64)));
    assert_all_cope(&function(&deepest.collect::<String>(), ""), &mistaken("unknown key `ak`"));
    for style in styles {
        for depth in [66, DEPTH] {
            assert_refused("check --format short -", &function(&style(depth), ""), 1, "64");
        }
    }
}

#[test]
fn what_stays_text_nests_without_limit() {
    let (node, constant) =
        (nested("!{", "", "}", DEPTH), nested("{ ", "i8", " }", DEPTH) + " zeroinitializer");
    let expression = nested("bitcast (ptr ", "@g", " to ptr)", DEPTH);
    let condition = nested("(", "true", ")", DEPTH);
    let branches = nested("%if true %{ ", "-mtriple=x86_64--", " %}", DEPTH);
    let location = nested("!DILocation(scope: !0, inlinedAt: ", "!0", ")", DEPTH);
    let keys = format!(
        "constants: [ {{ id: 0, value: '{constant}' }} ]\nmachineMetadataNodes: [ '!1 = {node}' ]"
    );
    let lines = format!(
        "    KILL @g, !0, !1, %const.0, debug-location {location} :: (load (s8) from `ptr {expression}`)"
    );
    let text = format!(
        "# RUN: llc %if {condition} %{{ {branches} %}}\n--- |\n  @g = global {constant}\n  \
         define void @f() {{\n    store i8 0, ptr {expression}\n  }}\n  !0 = {node}\n...\n{}",
        function(&keys, &lines)
    );
    assert_all_cope(&text, &mistaken("expected a node such as"));
}

#[test]
fn a_long_chain_of_blocks_or_metadata_is_no_recursion() {
    let chain = |link: fn(usize) -> String| (0..DEPTH).map(link).collect::<String>();
    let nodes = chain(|n| format!("  !{n} = !{{!{}}}\n", (n + 1) % DEPTH));
    let blocks = chain(|n| format!("  bb.{}:\n", n + 1));
    let text = format!(
        "--- |\n  define void @f() {{ unreachable }}\n{nodes}...\n{}",
        function("", &format!("    KILL !0\n{blocks}"))
    );
    assert_all_cope(&text, &[]);
}

#[test]
fn a_body_line_is_refused_past_its_limits() {
    let check = |lines: &str, message| {
        assert_refused("check --format short -", &function("", lines), 1, message);
    };
    check(&"    successors: %bb.0\n".repeat(257), "256");
    check(&format!("    KILL 0 /*{}*/", "x".repeat(16 << 10)), "error");
    check(&format!("    KILL 0 /* {} */\n", "x".repeat(16 << 10)), "error");
    check(&format!("    KILL %0:_({})", nested("<2 x ", "s8", ">", DEPTH)), "error");
    check(&format!("    KILL :: {}", nested("(", "", ")", DEPTH)), "error");
    check(&"    BUNDLE {\n".repeat(DEPTH), "error");
}

#[test]
fn json_is_refused_past_its_limits() {
    let json = capped("json -", &function("k: 7", "    KILL %8")).exits(0).stdout;
    let import = |old, new: &str| {
        assert!(json.contains(old), "{json}");
        capped("from-json -", &json.replace(old, new))
    };
    assert!(import(":8", ":4294967295").exits(0).stdout.contains("KILL %4294967295"));
    for number in [":4294967296", ":-1", ":1e999"] {
        assert!(import(":8", number).exits(1).stderr.starts_with("<stdin>:1:"));
    }
    import(":7", &format!(":{}", nested("[", "", "]", 63))).exits(0);
    for depth in [100, DEPTH] {
        import(":7", &format!(":{}", nested("[", "", "]", depth))).exits(1);
    }
}

#[test]
fn a_pipeline_nests_without_limit() {
    let pipeline = format!("opt - --passes count{}", nested("<", "", ">", DEPTH));
    assert_refused(&pipeline, "name: f", 2, "parameters");
}

#[test]
fn definitions_in_run_lines_cannot_fill_the_memory() {
    let doubling = (0..19).map(|n| format!("# DEFINE: %{{d{}}} = %{{d{n}}}%{{d{n}}}\n", n + 1));
    let text = format!(
        "# DEFINE: %{{d0}} = x\n{}{}name: f\n",
        doubling.collect::<String>(),
        "# RUN: llc %{d19}\n".repeat(2000)
    );
    capped("check -", &text).exits(0);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text.replace("{d19}\n", "{d19}%{d19}%{d19}%{d19}%{d19}\n")).unwrap();
    assert_refused(&format!("test {}", file.path().display()), "", 1, "limit of 16 MiB");
}

#[test]
fn a_stored_header_is_not_believed() {
    let checkpoint = read(fixture("formats/checkpoint-1.mir"));
    let version = checkpoint.replace("checkpoint: 1", "checkpoint: 4000000000");
    assert_refused("resume -", &version, 1, "has format 4000000000");
    let instance = checkpoint.replace("virtregrewriter,0", "virtregrewriter,99999999999999999999");
    assert_refused("resume -", &instance, 1, "<stdin>:5: error");

    let list = r#"[{"name":"t","architectures":[],"releases":[22],"sections":[["opcode",[["A",4000000000]]]]}]"#;
    let tables = format!(
        "mirkit-tables 1\n{:08x}\n{list}\n",
        crc32fast::hash(format!("{list}\n").as_bytes())
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    let check = format!("check - --tables {}", file.path().display());
    fs::write(&file, tables).unwrap();
    assert_refused(&check, "", 2, "damaged");
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.as_file().set_len(mirkit::MAX_TEXT_BYTES as u64 + 1).unwrap();
    let others = ["from-json -", "resume -", "reduce --test true -", "update-checks -"];
    let path = sparse.path().to_str().unwrap();
    assert_refused(&format!("test {path}"), "", 2, "limit of 2 GiB");
    for command in COMMANDS.into_iter().chain(others) {
        let words = command.split(' ').map(|word| if word == "-" { path } else { word });
        assert_refused(&words.collect::<Vec<_>>().join(" "), "", 1, "limit of 2 GiB");
    }
}

#[test]
fn a_late_mistake_has_its_excerpt_unless_a_line_of_it_is_too_long() {
    let (filler, long) = ("    KILL\n".repeat(500), ", 0".repeat(30_000));
    let text =
        |first: &str| function("", &format!("    KILL 0{first}, %0:a\n{filler}    KILL %0:b"));
    let shown = capped("check -", &text("")).exits(1).stdout;
    for part in ["<stdin>:507:13", "<stdin>:6:16", "KILL 0, %0:a", "KILL %0:b"] {
        assert!(shown.contains(part) && shown.lines().count() < 20, "{shown}");
    }
    assert_eq!(capped("check -", &text(&long)).exits(1).stdout.lines().count(), 1);
}
