//! A run's results as JUnit XML, which CI services display.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Report, Verdict};

pub(crate) fn junit(reports: &[Report]) -> io::Result<Vec<u8>> {
    let count = |name| reports.iter().filter(|it| element(it.verdict) == Some(name)).count();
    let seconds: f64 = reports.iter().map(|report| report.time.as_secs_f64()).sum();
    let totals = [
        ("name", "mirkit".to_owned()),
        ("tests", reports.len().to_string()),
        ("failures", count("failure").to_string()),
        ("errors", count("error").to_string()),
        ("skipped", count("skipped").to_string()),
        ("time", format!("{seconds:.3}")),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));

    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        xml.create_element("testsuite")
            .with_attributes(totals())
            .write_inner_content(|xml| reports.iter().try_for_each(|it| test_case(xml, it)))
            .map(drop)
    })?;
    xml.get_mut().push(b'\n');
    Ok(xml.into_inner())
}

fn test_case(xml: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let name = legal(&report.path.to_string_lossy());
    let time = format!("{:.3}", report.time.as_secs_f64());
    let attributes = [("classname", "mirkit"), ("name", name.as_str()), ("time", time.as_str())];
    let case = xml.create_element("testcase").with_attributes(attributes);
    let Some(element) = element(report.verdict) else { return case.write_empty().map(drop) };
    let details = legal(&report.details);
    case.write_inner_content(|xml| {
        xml.create_element(element)
            .with_attribute(("message", details.lines().next().unwrap_or_default()))
            .write_text_content(BytesText::new(&details))
            .map(drop)
    })
    .map(drop)
}

fn element(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Passed => None,
        Verdict::Written | Verdict::Skipped | Verdict::FailedAsExpected => Some("skipped"),
        Verdict::Failed => Some("failure"),
        Verdict::Unrunnable | Verdict::Broken => Some("error"),
    }
}

/// XML has no way to write most control characters, even escaped.
fn legal(text: &str) -> String {
    let is_illegal =
        |c: char| (c < ' ' && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, "\u{fffd}")
}
