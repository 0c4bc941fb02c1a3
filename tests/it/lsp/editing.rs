//! Diagnostics, fixes, completion, renaming and formatting.

use serde_json::json;

use super::{Client, URI, sum};
use crate::support::{Run, llvm, mirkit};

#[test]
fn diagnostics_follow_edits_and_their_fixes_mend_the_file() {
    let clean = sum().replace('\n', "\r\n");
    let mut client = Client::open(&clean);
    assert_eq!(client.diagnostics, [] as [serde_json::Value; 0]);
    for (old, new, marked) in [
        ("ADD32rr", "ADD32rrr", "39:ADD32rrr"),
        ("implicit-def $eflags", "implicit-def $eflags, implicit $mxcssr", "39:$mxcssr"),
        ("@total, $noreg, %3", "@total, $noreg, killed %3", "45:%3"),
    ] {
        client.replace(old, new);
        assert_eq!(client.places(&client.diagnostics.clone().into()), [marked]);
        let found = client.diagnostics[0].clone();
        let params = json!({ "range": found["range"], "context": { "diagnostics": [found] } });
        let fix = client.ask("codeAction", params)[0].take();
        assert_eq!(fix["kind"], "quickfix");
        client.set_text(&client.edited(&fix["edit"]["changes"][URI]));
        assert!(client.diagnostics.is_empty(), "{:?}", client.diagnostics);
    }

    client.replace("RET 0", "RET (");
    assert_eq!(client.diagnostics[0]["code"], "syntax");
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    client.await_diagnostics();
    assert!(client.diagnostics.is_empty());
}

#[test]
fn completion_fits_the_place() {
    let mut client = Client::open(sum());
    let last_line = "RET 0, $eax\n...\n";
    for (old, typed, expected) in [
        (last_line, "%4:gr32 = mov32r0‸", &["MOV32r0"][..]),
        (last_line, "RET 0, $efl‸", &["$eflags"]),
        (
            last_line,
            "RET 0, %‸",
            &["%0", "%1", "%2", "%3", "%bb.0", "%bb.1", "%bb.2", "%stack.0", "%jump-table.0"],
        ),
        (last_line, "JMP_1 %bb.‸", &["%bb.0", "%bb.1", "%bb.2"]),
        (last_line, "%4:gr8_nore‸", &["gr8_norex", "gr8_norex2"]),
        (last_line, "%4 = COPY %3.sub_8bit_h‸", &["sub_8bit_hi", "sub_8bit_hi_phony"]),
        (last_line, "RET 0, impl‸", &["implicit", "implicit-def"]),
        (last_line, "CALL target-flags(x86-pl‸", &["x86-plt"]),
        (last_line, "NOOP :: (vol‸", &["volatile"]),
        (last_line, "NOOP ; MOV‸", &[]),
        ("registers:", "legal‸\nregisters:", &["legalized"]),
        ("registers:", "tracksR‸\nregisters:", &[]),
        ("registers:", "frameInfo:\n  stackS‸\nregisters:", &["stackSize"]),
        ("registers:", "selected: ‸\nregisters:", &["true", "false"]),
        ("alignment: 4 }", "type: sp‸", &["spill-slot"]),
        ("alignment: 4 }", "local‸", &["local-offset"]),
        ("  entry:", "  na‸", &[]),
    ] {
        client.set_text(&sum().replacen(old, &typed.replace('‸', ""), 1));
        let list = client.ask_at("completion", typed);
        let items = list["items"].as_array().unwrap();
        assert_eq!(
            items.iter().map(|item| &item["label"]).collect::<Vec<_>>(),
            expected,
            "{typed}"
        );
    }

    client.set_text(&sum().replace("COPY %3", "COPY $ed"));
    let edit = client.ask_at("completion", "$eax = COPY $ed‸")["items"][0]["textEdit"].take();
    assert_eq!(client.edited(&json!([edit])), sum().replace("COPY %3", "COPY $edi"));
    assert_eq!(client.ask_at("completion", "$eax = ‸")["isIncomplete"], true);
}

fn rename(client: &mut Client, place: &str, name: &str) -> Result<String, String> {
    let params = json!({ "position": client.cursor(place), "newName": name });
    let answer = client.try_ask("rename", params).map_err(|(_, message)| message)?;
    Ok(client.edited(&answer["changes"][URI]))
}

#[test]
fn renaming_changes_every_mention_or_says_why_not() {
    let client = &mut Client::open(sum());
    assert_eq!(rename(client, "%‸3:", "%next"), Ok(sum().replace("%3", "%next")));
    assert_eq!(rename(client, "bb.1.lo‸op", "bb.9"), Ok(sum().replace("bb.1", "bb.9")));
    let renumbered = sum().replace("%stack.0", "%stack.5").replace("id: 0, name", "id: 5, name");
    assert_eq!(rename(client, "%st‸ack.0", "05"), Ok(renumbered));
    assert_eq!(client.ask_at("prepareRename", "%st‸ack.0")["placeholder"], "0");
    assert!(client.ask_at("prepareRename", "$e‸ax").is_null());

    for (place, name, why) in [
        ("%‸3:", "2", "already has `%2`"),
        ("%‸3:", "a b", "neither a number nor a name"),
        ("%‸3:", "", "neither a number nor a name"),
        ("%‸0 =", "n", "`virtual-reg`"),
        ("‸bb.2:", "exit", "a new number"),
        ("$e‸ax", "ebx", "only virtual registers"),
    ] {
        let refusal = rename(client, place, name).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[test]
fn a_register_that_gains_a_name_takes_its_class_into_the_body() {
    let other = "  - { id: 1, class: b }\n";
    let file = |entry, def| {
        format!("name: f\nregisters:\n{entry}{other}body: |\n  bb.0:\n    {def} = A\n")
    };
    for entry in ["  - { id: 0,\n      class: a }\n", "  - id: 0\n    class: a\n"] {
        let client = &mut Client::open(file(entry, "undef %0.lo"));
        assert_eq!(rename(client, "%‸0", "x"), Ok(file("", "undef %x.lo:a")));
    }
    let hinted = file("  - { id: 0, class: a, preferred-register: '$r0' }\n", "%0");
    assert!(rename(&mut Client::open(hinted), "%‸0", "x").unwrap_err().contains("says more"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_reads_a_renamed_file() {
    let client = &mut Client::open(sum());
    for (place, name) in [("%‸1 =", "start"), ("%‸0 =", "40"), ("‸bb.2:", "7"), ("%‸stack", "3")]
    {
        let renamed = rename(client, place, name).unwrap();
        client.set_text(&renamed);
    }
    let mut llc = llvm("llc", 22);
    llc.args(["-mtriple=x86_64--", "-x=mir", "-run-pass=none", "-o", "-"]);
    assert!(llc.run_on(&client.text).exits(0).stdout.contains("%start:gr32 = MOV32ri 255"));
}

#[test]
fn formatting_is_that_of_fmt_and_keeps_line_ends() {
    let options = json!({ "options": { "tabSize": 8, "insertSpaces": false } });
    let untidy = sum().replace("%0, implicit-def", "%0 ,  implicit-def");
    let tidy = mirkit(["fmt", "-"]).run_on(&untidy).exits(0).stdout;
    for newline in ["\n", "\r\n"] {
        let mut client = Client::open(untidy.replace('\n', newline));
        let edits = client.ask("formatting", options.clone());
        client.set_text(&client.edited(&edits));
        assert_eq!(client.text, tidy.replace('\n', newline));
        assert_eq!(client.ask("formatting", options.clone()), json!([]));
        client.replace("RET 0", "RET (");
        assert!(client.ask("formatting", options.clone()).is_null());
    }
}
