//! `mirkit cfg`, against the real dot.

use quick_xml::events::Event;

use crate::support::{Run, fixture, mirkit, read};

fn edges(graph: &str) -> Vec<String> {
    let edge = |line: &str| {
        let (ends, attributes) = line.trim().split_once(" [").filter(|it| it.0.contains(" -> "))?;
        let style = attributes.split_once("style=")?.1.split([',', ']']).next()?;
        Some(format!("{ends} {} {style}", attributes.split('"').nth(1)?.trim()))
    };
    graph.lines().filter_map(edge).collect()
}

#[test]
fn edges_are_listed_or_guessed_and_have_probabilities() {
    let graph = mirkit(["cfg"]).arg(fixture("editor/sum.mir")).run().exits(0).stdout;
    let expected = [
        "f0_bb0 -> f0_bb1 100.00% solid",
        "f0_bb1 -> f0_bb1 96.88% solid",
        "f0_bb1 -> f0_bb2 3.12% solid",
    ];
    assert_eq!(edges(&graph), expected);
    assert!(graph.contains("%1 = MOV32ri 255"));
    assert_eq!(graph.matches("loop header, depth 1").count(), 1);
    let closing: Vec<_> = graph.lines().filter(|line| line.contains("#8250df")).collect();
    assert!(matches!(closing[..], [only] if only.contains("f0_bb1 -> f0_bb1")), "{closing:?}");

    let crlf = format!("\u{feff}{}", read(fixture("editor/sum.mir")).replace('\n', "\r\n"));
    assert_eq!(mirkit(["cfg", "-"]).run_on(&crlf).stdout, graph);
    assert!(!mirkit(["cfg", "-", "--blocks-only"]).run_on(&crlf).exits(0).stdout.contains("MOV"));
}

#[test]
fn a_fall_through_is_dotted_unless_the_target_settles_it() {
    let text =
        "name: f\nbody: |\n  bb.0:\n    B %bb.2\n  bb.1:\n    successors:\n  bb.2 (landing-pad):\n";
    let drawn = |options: &[&str]| edges(&mirkit(["cfg", "-"]).args(options).run_on(text).stdout);
    assert_eq!(drawn(&[]), ["f0_bb0 -> f0_bb2 50.00% dashed", "f0_bb0 -> f0_bb1 50.00% dotted"]);
    assert_eq!(drawn(&["--target", "aarch64"]), ["f0_bb0 -> f0_bb2 100.00% dashed"]);
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    for (text, function, words) in [
        ("name: f\nbody: |\n  bb.0:\n    B %bb.4\n", "f", "no block `%bb.4`"),
        ("name: f\nbody: |\n  bb.0:\n  bb.0:\n", "f", "two blocks `bb.0`"),
        ("name: f\nbody: |\n  bb.0:\n    B (\n", "f", "<stdin>:4:"),
        ("name: main\n", "mian", "did you mean `main`?"),
    ] {
        let refusal = mirkit(["cfg", "-", "--function", function]).run_on(text).exits(1);
        assert!(refusal.stderr.contains(words) && refusal.stdout.is_empty(), "{refusal:?}");
    }

    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("f.svg");
    let mut without_dot = mirkit(["cfg", "-", "-o"]);
    let failure = without_dot.arg(&picture).env("PATH", "").run_on("name: f\n").exits(2);
    assert!(failure.stderr.contains("Graphviz") && !picture.exists(), "{failure:?}");
}

/// The text of an SVG picture, which must be well formed.
fn text_in(svg: &str) -> String {
    let (mut reader, mut text) = (quick_xml::Reader::from_str(svg), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag)
                if tag.name() == quick_xml::events::BytesStart::new("text").name() =>
            {
                let (start, end) =
                    (reader.buffer_position(), reader.read_to_end(tag.name()).unwrap().end);
                text += &quick_xml::escape::unescape(&svg[start as usize..end as usize]).unwrap();
            }
            Event::Eof => return text,
            _ => {}
        }
    }
}

#[test]
#[ignore = "needs Graphviz"]
fn names_stay_text_in_the_picture() {
    let name = r#"<b>é"]>\N\G&amp;&#65;{a|b}\"#;
    let long = "x".repeat(20_000);
    let text = format!(
        "name: '{name}'\nbody: |\n  bb.0:\n    CALL &\"<i>&lt;\\5CN\", &{long}\n---\nname: ''\n---\nname: \"\\x01\"\n"
    );
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("all.svg");
    mirkit(["cfg", "-", "-o"]).arg(&picture).run_on(text).exits(0);
    let shown = text_in(&read(&picture));
    assert!(shown.contains(name) && shown.contains("CALL &\"<i>&lt;\\"), "{shown:.300}");
    assert!(shown.matches('x').count() == long.len() && shown.contains("no blocks"));
}
