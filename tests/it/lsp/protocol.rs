//! Malformed messages, cancelled requests, and editors that can do little.

use serde_json::{Value, json};

use super::client::{Client, URI};
use super::sum;

fn framed(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn request(id: Value, feature: &str) -> String {
    let params = json!({ "textDocument": { "uri": URI } });
    framed(json!({ "id": id, "method": format!("textDocument/{feature}"), "params": params }))
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let mut client = Client::open(sum());
    for (bytes, refusal) in [
        (framed("{ not json"), Some((Value::Null, -32700))),
        (framed(""), Some((Value::Null, -32700))),
        (framed("[]"), Some((Value::Null, -32600))),
        (framed(r#"{"id":7,"method":5}"#), Some((json!(7), -32600))),
        (framed(r#"{"id":{},"method":"shutdown"}"#), Some((Value::Null, -32600))),
        ("Content-Length: 2\r\n\r\n{\"id\":7}".into(), Some((Value::Null, -32700))),
        ("Content-Length: many\r\n\r\n{}".into(), None),
        ("hello\n\n".into(), None),
    ] {
        client.send_bytes(&bytes);
        if let Some((id, code)) = refusal {
            let response = client.next_response();
            assert_eq!(
                (&response["id"], &response["error"]["code"]),
                (&id, &json!(code)),
                "{bytes}"
            );
        }
        assert_eq!(client.ask("documentSymbol", json!({}))[0]["name"], "sum", "{bytes}");
    }
}

#[test]
fn a_request_that_is_cancelled_while_it_waits_is_not_worked_on() {
    let mut client =
        Client::open(format!("name: f\nbody: |\n  bb.0:\n{}", "    A\n".repeat(30_000)));
    // The first answer overfills the pipe, and so holds the server until this has all been sent.
    // The padding does the same to the test, until the server has read the rest.
    client.send_bytes(request(json!(2), "semanticTokens/full"));
    client.send_bytes(request(json!("3"), "documentSymbol") + &request(json!(3), "documentSymbol"));
    client.notify("$/cancelRequest", json!({ "id": "3" }));
    client.notify("$/padding", json!([" ".repeat(1 << 20)]));
    assert_eq!(client.next_response()["id"], 2);
    assert_eq!(client.next_response()["error"]["code"], -32800);
    assert_eq!(client.next_response()["result"][0]["name"], "f");
}

#[test]
fn an_editor_gets_only_what_it_says_that_it_can_show() {
    let mut client = Client::able_to(json!({}), &[], sum());
    assert_eq!(client.capabilities["renameProvider"], true);
    assert_eq!(client.capabilities.get("codeActionProvider"), None);

    let hover = &client.ask_at("hover", "ADD‸32rr")["contents"];
    let text = hover["value"].as_str().unwrap();
    assert!(
        hover["kind"] == "plaintext" && text.contains("$eflags") && !text.contains('`'),
        "{text}"
    );

    let outline = client.ask("documentSymbol", json!({}));
    assert_eq!(outline[0]["location"]["uri"], URI);
    assert_eq!(outline[1]["containerName"], "sum");

    client.set_text("name: f\nbody: |\n  bb.0:\n  bb.0:\n");
    let finding = &client.diagnostics[0];
    assert_eq!(finding.get("relatedInformation"), None);
    assert!(finding["message"].as_str().unwrap().contains("\nline 3: "), "{finding}");
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let mut client = Client::open("# a\r# b\r\r\nname: f\rbody: |\r  bb.0:\r    RET\r");
    let line_of_name = |client: &mut Client| {
        let symbols = client.ask("documentSymbol", json!({}));
        (symbols[0]["name"].clone(), symbols[0]["selectionRange"]["start"]["line"].clone())
    };
    assert_eq!(line_of_name(&mut client), (json!("f"), json!(3)));

    let at = |character| json!({ "line": 3, "character": character });
    let change = json!({ "range": { "start": at(6), "end": at(7) }, "text": "g" });
    let document = json!({ "uri": URI, "version": 9 });
    client.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": [change] }),
    );
    assert_eq!(line_of_name(&mut client), (json!("g"), json!(3)));
}
