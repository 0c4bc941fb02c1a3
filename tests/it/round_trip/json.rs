//! The JSON form of the model.

use mirkit::json;
use mirkit::target::Formatters;

use super::{fixtures_in, module};
use crate::support::{Run, fixture, mirkit, read};

fn to_json(text: &str) -> String {
    json::to_string(&module(text), &Formatters::built_in(), None)
}

#[test]
fn json_holds_every_construct_and_comment() {
    for text in fixtures_in(&["syntax"]) {
        assert_eq!(json::from_str(&to_json(&text)).unwrap().to_canonical(), text);
    }
    for text in fixtures_in(&["respelt"]) {
        assert_eq!(json::from_str(&to_json(&text)).unwrap(), module(&text));
    }
}

#[test]
fn a_number_of_over_64_bits_stays_apart_from_its_digits_in_quotes() {
    let text =
        "name: 18446744073709551616\nmine: [ '18446744073709551616', -9223372036854775809 ]\n";
    assert_eq!(json::from_str(&to_json(text)).unwrap(), module(text));
}

#[test]
fn json_of_version_1_still_opens() {
    let stored = read(fixture("formats/model-v1.json"));
    let expected = read(fixture("formats/model-v1.mir"));
    assert_eq!(json::from_str(&stored).unwrap().to_canonical(), expected);
}

#[test]
fn json_gives_the_meaning_of_custom_tokens() {
    let text = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900\nname: f\nbody: |\n  bb.0:\n    \
        S_WAITCNT .Vmcnt_2_Lgkmcnt_1 :: (load 4), (load 4 from custom \"TargetCustom8\")\n";
    let exported: serde_json::Value =
        serde_json::from_str(&mirkit(["json", "-"]).run_on(text).exits(0).stdout).unwrap();
    assert_eq!(
        exported["documents"][1]["function"]["blocks"][0]["lines"][0]["meanings"],
        serde_json::json!([
            { "immediate": { "operand": 0, "value": 370 } },
            { "custom_value": { "memory": 1, "name": "ImageResource" } },
        ])
    );
}

#[test]
fn bad_json_is_refused_with_its_cause() {
    let good = to_json("name: f\nbody: |\n  bb.0:\n    MOV i32 1 /* note */\n");
    for (json, message) in [
        ("{\n  \"version\": 1,".to_owned(), "<stdin>:2:15: error: EOF"),
        ("{\"ééé\": ?}".to_owned(), "<stdin>:1:9: error: expected value"),
        (good.replace("\"version\":1", "\"version\":2"), "has version 2"),
        (good.replace("\"opcode\"", "\"opcod\""), "unknown field `opcod`"),
        (good.replace("note", "*/ 2"), "cannot be written as MIR"),
        (good.replace("\"value\":\"1\"", "\"value\":\"1, 2\""), "would read back"),
    ] {
        let refused = mirkit(["from-json", "-"]).run_on(json).exits(1);
        assert!(refused.stderr.contains(message) && refused.stdout.is_empty(), "{refused:?}");
    }
}
