//! `mirkit lsp`, over its standard streams and through Neovim.

pub mod client;
mod editing;
mod protocol;
mod reading;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, fixture, mirkit, read};
use client::{Client, URI};

fn sum() -> String {
    read(fixture("editor/sum.mir"))
}

#[test]
fn the_exit_status_says_whether_the_editor_shut_it_down() {
    let mut client = Client::open(sum());
    assert_eq!(client.try_request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(client.try_ask("documentSymbol", json!({})).unwrap_err().0, -32600);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(0));

    assert_eq!(Client::open(sum()).exit_code(), Some(1));
    mirkit(["lsp"]).run_on("Content-Length: 99999999999999\r\n\r\n{").exits(1);
}

#[test]
fn bad_messages_are_refused_and_the_server_goes_on() {
    let mut client = Client::open(sum());
    assert_eq!(client.try_ask("astrology", json!({})).unwrap_err().0, -32601);
    assert_eq!(client.try_ask("hover", json!({ "position": 7 })).unwrap_err().0, -32602);
    let elsewhere = json!({ "textDocument": { "uri": "file:///other.mir" } });
    let refusal = client.try_request("textDocument/formatting", elsewhere).unwrap_err();
    assert_eq!(refusal.0, -32602);
    client.notify("textDocument/didChange", json!([]));
    for line in [38, u32::MAX] {
        let far = json!({ "position": { "line": line, "character": u32::MAX } });
        client.ask("hover", far);
    }
    assert_eq!(client.ask("documentSymbol", json!({}))[0]["name"], "sum");
}

#[test]
fn every_feature_answers_while_a_file_is_typed() {
    let text = format!("\u{feff}{}", sum().replace('\n', "\r\n"));
    let mut client = Client::open("");
    for (end, _) in text.char_indices().step_by(5) {
        client.set_text(text[..end].trim_end_matches('\r'));
        let position = client.position(client.text.len());
        let at_end = json!({
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1 },
            "options": { "tabSize": 2, "insertSpaces": true },
        });
        let features = "hover completion definition references prepareRename documentSymbol \
            semanticTokens/full formatting codeAction";
        for feature in features.split(' ') {
            client.ask(feature, at_end.clone());
        }
        // This checks that each range lies within the text.
        client.places(&client.diagnostics.clone().into());
    }
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_works_with_the_documented_set_up() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("é.mir");
    std::fs::write(&file, sum().replace('\n', "\r\n")).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_mirkit")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&path)));

    let mut neovim = Command::new("nvim");
    neovim.current_dir(env!("CARGO_MANIFEST_DIR")).env("PATH", path.unwrap());
    neovim
        .envs(["XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"].map(|it| (it, folder.path())));
    neovim.args(["--headless", "-n", "-i", "NONE", "-u", "editors/neovim/mirkit.lua"]);
    neovim.arg(&file).args(["-S", "tests/neovim/session.lua"]).run().exits(0);
    assert!(read(&file).contains("%next:gr32 = ADD32rr %2 /* 𝒔é */, %7, implicit-def $eflags\r\n"));
}
