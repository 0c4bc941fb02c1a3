//! An edit to a key around the body takes effect or is refused, wherever the compile stands.

use super::{CHECKPOINT, Desk};

const PLACES: [&str; 4] = [
    "--before finalize-isel",
    "--after early-as-possible",
    "--after greedy,1",
    "--after late-as-possible",
];

enum Fate {
    /// The assembly then has these words, which it did not have before.
    Shows(&'static str),
    Refused(&'static str),
}
use Fate::{Refused, Shows};

const LAID_OUT: Fate = Refused("the frame has been laid out");
const TOO_LATE: Fate = Refused("stop with `--before finalize-isel`");

#[test]
#[ignore = "needs LLVM 22"]
fn each_key_that_can_be_edited_shows_in_the_code_or_is_refused() {
    let always = |words| PLACES.map(|_| Shows(words));
    let while_open = |words| [Shows(words), Shows(words), Shows(words), LAID_OUT];
    let realigned = || [Shows("andq\t$-64, %rsp"), TOO_LATE, TOO_LATE, LAID_OUT];
    let cases = [
        ("\nalignment:       16", "\nalignment: 128", always(".p2align\t7")),
        ("maxAlignment:    16", "maxAlignment: 64", realigned()),
        ("size: 32, alignment: 16", "size: 32, alignment: 64", realigned()),
        ("size: 32,", "size: 4096,", while_open("subq\t$4096, %rsp")),
        ("double 1.250000e+00", "double 2.0", always("0x4000000000000000")),
        ("    alignment:       8", "    alignment: 256", always(".p2align\t8")),
        (
            "fixedStack:",
            "fixedStack:\n  - { id: 9, size: 8, offset: -512 }",
            while_open("subq\t$5"),
        ),
    ];
    let desk = Desk::with("fields.ll");
    let unedited = String::from_utf8(desk.uninterrupted("")).unwrap();
    for (index, place) in PLACES.iter().enumerate() {
        desk.stop(place, "");
        let whole = desk.text(CHECKPOINT).replace("fixedStack:      []", "fixedStack:");
        for (old, new, fates) in &cases {
            desk.write(CHECKPOINT, &whole);
            match fates[index] {
                Refused(words) => {
                    desk.edit(old, new);
                    desk.refusal("", words);
                }
                Shows(words) => {
                    desk.edit(old, new);
                    desk.resume("").exits(0);
                    let code = String::from_utf8(desk.output()).unwrap();
                    assert!(
                        code.contains(words) && !unedited.contains(words),
                        "{place} {new}\n{code}"
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_jump_table_can_be_changed_to_the_end() {
    let desk = Desk::with("fields.ll");
    let targets = |code: Vec<u8>| String::from_utf8(code).unwrap().matches(".quad\t.LBB").count();
    for place in PLACES {
        desk.stop(place, "");
        desk.edit("blocks:          [ ", "blocks: [ '%bb.3', ");
        desk.resume("").exits(0);
        assert_eq!(targets(desk.output()), 5, "{place}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_register_can_be_preferred_until_one_is_chosen() {
    let desk = Desk::with("fields.ll");
    let prefer_at = |place| {
        desk.stop(place, "");
        let hint = |register| format!("class: gr64_nosp, preferred-register: '{register}'");
        desk.write(CHECKPOINT, desk.text(CHECKPOINT).replace(&hint(""), &hint("$r14")));
    };
    prefer_at("--before greedy,1");
    desk.resume("").exits(0);
    let has_it = |code: Vec<u8>| String::from_utf8(code).unwrap().contains("%r14");
    assert!(has_it(desk.output()) && !has_it(desk.uninterrupted("")));
    prefer_at(PLACES[2]);
    desk.refusal("", "a preference comes too late");
}

#[test]
#[ignore = "needs LLVM 22"]
fn calls_can_be_declared_until_the_frame_is_laid_out() {
    let desk = Desk::with("fields.ll");
    let source = desk.text("in.ll");
    desk.write(
        "in.ll",
        source.replace(
            "call void @fill(ptr %buffer, double %scaled)",
            "store volatile i8 0, ptr %buffer",
        ),
    );
    desk.stop("--after greedy,1", "");
    desk.edit("adjustsStack:    false", "adjustsStack: true");
    desk.edit("hasCalls:        false", "hasCalls: true");
    desk.resume("").exits(0);
    // A function that calls cannot use the red zone.
    let grows = |code: Vec<u8>| String::from_utf8(code).unwrap().contains("subq\t$40, %rsp");
    assert!(grows(desk.output()) && !grows(desk.uninterrupted("")));
    for key in ["adjustsStack:    ", "hasCalls:        "] {
        desk.stop("--after prologepilog", "");
        let line = desk.edit(&format!("{key}false"), &format!("{key}true"));
        assert!(
            desk.refusal("", "has been laid out").starts_with(&format!("{CHECKPOINT}:{line}:"))
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_base_pointer_cannot_be_asked_for_after_allocation() {
    let desk = Desk::with("fields.ll");
    let sized = "%more = alloca i8, i32 %n\n  call void @fill(ptr %more, double %x)\n  %scaled =";
    desk.write("in.ll", desk.text("in.ll").replace("%scaled =", sized));
    desk.stop("--after post-reg-alloc", "-mtriple=riscv64");
    desk.edit("maxAlignment:    16", "maxAlignment: 64");
    desk.refusal("", "such as a base pointer");
}

/// The keys that the tests above cover, and those that only name an entry.
const COVERED: &[&str] = &["alignment", "maxAlignment", "size", "hasCalls", "adjustsStack", "id"];

#[test]
#[ignore = "needs LLVM 22"]
fn every_other_switch_or_number_is_refused() {
    let desk = Desk::with("fields.ll");
    for place in [PLACES[1], PLACES[3]] {
        desk.stop(place, "");
        let whole = desk.text(CHECKPOINT);
        let (start, end) = (whole.find("\nname:").unwrap(), whole.find("\nbody:").unwrap());
        let mut tried = Vec::new();
        for (colon, _) in whole[..end].match_indices(": ").filter(|(at, _)| *at > start) {
            let key = whole[..colon].rsplit([' ', '\n']).next().unwrap();
            let rest = whole[colon + 1..].trim_start_matches(' ');
            let value = rest.split([',', ' ', '\n']).next().unwrap();
            let changed = match (value.parse::<bool>(), value.parse::<i64>()) {
                _ if COVERED.contains(&key) || tried.contains(&key) => continue,
                (Ok(switch), _) => (!switch).to_string(),
                (_, Ok(number)) => (number ^ 8).to_string(),
                _ => continue,
            };
            desk.write(
                CHECKPOINT,
                format!("{}: {changed}{}", &whole[..colon], &rest[value.len()..]),
            );
            desk.refusal("--no-verify", "cannot");
            tried.push(key);
        }
        assert!(tried.len() > 30, "{tried:?}");
    }
}

#[test]
#[ignore = "needs LLVM 19"]
fn without_the_bridge_a_key_that_has_no_effect_is_not_passed_over() {
    let desk = Desk { version: 19, ..Desk::with("fields.ll") };
    desk.stop("--after finalize-isel", "");
    desk.edit("maxAlignment:    16", "maxAlignment: 64");
    assert_eq!(desk.resume("").exits(0).stderr, "");
    assert!(String::from_utf8(desk.output()).unwrap().contains("andq\t$-64, %rsp"));

    let desk = Desk { version: 19, ..Desk::with("program.ll") };
    desk.stop("--after prologepilog", "-filetype=obj");
    let line = desk.edit("maxAlignment:    1", "maxAlignment: 64");
    desk.refusal("", &format!("{CHECKPOINT}:{line}: error: the frame has been laid out"));
    desk.stop("--after prologepilog", "-filetype=obj");
    desk.edit("hasVAStart:      false", "hasVAStart: true");
    assert!(desk.resume("").exits(0).stderr.contains("made no difference"));
}
