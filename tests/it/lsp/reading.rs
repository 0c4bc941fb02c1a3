//! Navigation, hover, the outline and tokens.

use serde_json::json;

use super::{Client, sum};

fn hover(client: &mut Client, place: &str) -> String {
    let answer = client.ask_at("hover", place);
    answer["contents"]["value"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn assert_hover(client: &mut Client, place: &str, parts: &[&str]) {
    let text = hover(client, place);
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

#[test]
fn definitions_are_found_with_either_line_end() {
    for newline in ["\n", "\r\n"] {
        let mut client = Client::open(sum().replace('\n', newline));
        for (place, expected) in [
            ("*/, ‸%0", "32:%0"),
            ("PHI %1, %bb.0, %3‸", "39:%3"),
            ("virtual-reg: '%‸0'", "32:%0"),
            ("JCC_1 %b‸b.1", "35:bb.1.loop"),
            ("'%bb.‸2'", "43:bb.2"),
            ("into %stack.0.sl‸ot", "22:0"),
            ("$noreg, @to‸tal", "3:@total = global i32 0"),
        ] {
            let found = client.ask_at("definition", place);
            assert_eq!(client.places(&found), [expected], "{place}");
        }
        assert!(client.ask_at("definition", "JC‸C_1").is_null());
    }
}

#[test]
fn references_stay_in_their_function_and_include_half_typed_lines() {
    let mut client = Client::open(sum() + "---\nname: other\nbody: |\n  bb.0:\n    %0 = COPY %0\n");
    client.replace("$eax = COPY %3", "$eax = COPY %0, (");
    let mut references = |with_definitions| {
        let context = json!({ "includeDeclaration": with_definitions });
        let params = json!({ "position": client.cursor("‸%0 = COPY"), "context": context });
        let found = client.ask("references", params);
        client.places(&found)
    };
    assert_eq!(references(true), ["17:0", "20:%0", "32:%0", "39:%0", "45:%0"]);
    assert_eq!(references(false), ["20:%0", "39:%0", "45:%0"]);
    let marked = client.ask_at("documentHighlight", "implicit $ef‸lags");
    assert_eq!(client.places(&marked), ["39:$eflags", "41:$eflags"]);
}

#[test]
fn hover_explains_what_is_under_the_cursor() {
    let client = &mut Client::open(sum());
    let add = ["gr32 = ADD32rr gr32(tied-def 0), gr32", "Implicit defs: `$eflags`"];
    assert_hover(client, "ADD‸32rr", &add);
    assert_hover(client, "PHI %‸1", &["`%1:gr32`", "%1 = MOV32ri 255", "Defs: 1, uses: 1"]);
    assert_hover(client, "PHI %‸1", &["Live in lines: 33\n"]);
    assert_hover(client, "ADD32rr %‸2", &["Live in lines: 38–39", "Pressure here: `GR16` 2 of 15"]);
    assert_hover(client, "$e‸ax = ", &["`gr32`", "`$al`"]);
    assert_hover(client, "%2:gr‸32", &["`GR32`", "`$eax`"]);
    assert_hover(client, "0x7c‸000000", &["96.88%"]);
    assert_hover(client, "%bb‸.2(0x04", &["3.12%"]);
    assert_hover(client, "‸bb.0.entry", &["Guessed successors: `%bb.1` (100.00%)"]);
    assert_hover(client, "JCC_1 %‸bb.1", &["Predecessors: `%bb.0`, `%bb.1`"]);
    assert_hover(client, "MOV32mr %‸stack.0", &["size: 4"]);
    assert_hover(client, "2‸55", &["0xff"]);
    assert_hover(client, "align‸ment: 4", &["Defaults to `1`"]);
    assert_eq!(hover(client, "# R‸UN"), "");
}

#[test]
fn hover_decodes_packed_immediates() {
    let file = |line| format!("name: f\nbody: |\n  bb.0:\n    {line}\n");
    let asm = file("INLINEASM &\"\", 9, 2228234, def $eax");
    let client = &mut Client::with_options(&["--target", "x86_64"], &asm);
    assert_hover(client, " ‸9", &["sideeffect mayload attdialect"]);
    assert_hover(
        client,
        "22‸28234",
        &["`regdef:GR32` in LLVM: 12, 13", "`regdef:FR32` in LLVM: 14"],
    );
    let client = &mut Client::with_options(&["--target", "x86_64", "--llvm", "14"], &asm);
    assert_eq!(hover(client, "22‸28234"), "Inline assembly group $0, of 1 operand: `regdef:FR32`");

    let wait = format!("# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\n{}", file("S_WAITCNT 370"));
    assert_hover(&mut Client::open(wait), "3‸70", &["Vmcnt_2_Lgkmcnt_1", "gfx900"]);
}

#[test]
fn the_outline_has_functions_and_their_blocks() {
    let mut client = Client::open(sum());
    let outline = client.ask("documentSymbol", json!({}));
    assert_eq!(client.slice(&outline[0]["selectionRange"]), "sum");
    let blocks = outline[0]["children"].as_array().unwrap();
    let names: Vec<_> = blocks.iter().map(|block| &block["name"]).collect();
    assert_eq!(names, ["bb.0.entry", "bb.1.loop", "bb.2"]);
    let last = client.slice(&blocks[2]["range"]);
    assert!(last.starts_with("  bb.2:\n") && last.ends_with("RET 0, $eax\n"), "{last}");
}

#[test]
fn tokens_count_in_utf16_and_never_span_lines() {
    let text =
        "# é\r\nname: 𝒇\r\nbody: |\r\n  bb.0:\r\n    %0:gr = A 1 /* 𝒔\r\n  é */, killed $x\r\n";
    let mut client = Client::open(text);
    let legend = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"].clone();
    let data = client.ask("semanticTokens/full", json!({}))["data"].take();
    let (mut line, mut column, mut tokens) = (0, 0, Vec::new());
    for token in serde_json::from_value::<Vec<usize>>(data).unwrap().chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let at = |column| json!({ "line": line, "character": column });
        let word = client.slice(&json!({ "start": at(column), "end": at(column + token[2]) }));
        tokens.push(format!("{}={word}", legend[token[3]].as_str().unwrap()));
    }
    assert_eq!(
        tokens.join(" "),
        "comment=# é property=name string=𝒇 property=body namespace=bb.0 variable=%0 type=gr \
         function=A number=1 comment=/* 𝒔 comment=é */ keyword=killed parameter=$x"
    );
    let range = json!({ "start": client.cursor("‸killed"), "end": client.cursor("killed‸") });
    let part = client.ask("semanticTokens/range", json!({ "range": range }));
    assert_eq!(part["data"], json!([5, 8, 6, 1, 0]));
}
