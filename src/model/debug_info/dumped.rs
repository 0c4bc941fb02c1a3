//! The comment that a dump puts after an instruction: `a.h:3:9 @[ a.c:7:2 ] line no:1`.

use super::SourceLine;

/// The instruction's own line, and then those of the calls that inlined it.
pub(crate) fn lines(comment: &str) -> Option<Vec<SourceLine>> {
    places(comment).trim_end_matches([' ', ']']).split(" @[ ").map(line).collect()
}

/// The part that names the calls, if the instruction was inlined.
pub(super) fn calls(comment: &str) -> Option<&str> {
    Some(places(comment).split_once(" @[ ")?.1)
}

/// A `DBG_VALUE` adds the line of its variable.
fn places(comment: &str) -> &str {
    comment.rsplit_once(" line no:").map_or(comment, |(places, _)| places).trim()
}

/// `a.c:7:2`, or `a.c:7` where there is no column.
fn line(place: &str) -> Option<SourceLine> {
    let (front, last) = last_number(place)?;
    let (file, line, column) = match last_number(front) {
        Some((file, line)) => (file, line, last),
        None => (front, last, 0),
    };
    Some(SourceLine {
        file: file.into(),
        directory: None,
        checksum: None,
        line,
        column,
        function: None,
    })
}

fn last_number(text: &str) -> Option<(&str, u32)> {
    let (front, digits) = text.rsplit_once(':')?;
    Some((front, digits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_has_a_line_for_each_inlined_call() {
        let lines = |comment| {
            let lines = super::lines(comment).unwrap_or_default();
            Vec::from_iter(lines.iter().map(|it| (it.file.as_str(), it.line, it.column)))
        };
        assert_eq!(lines(" a.c:3"), [("a.c", 3, 0)]);
        assert_eq!(lines(" C:\\a.c:3:9 line no:2 indirect"), [("C:\\a.c", 3, 9)]);
        assert_eq!(
            lines(" a.h:1:2 @[ b.h:3 @[ c.c:5:6 ] ]"),
            [("a.h", 1, 2), ("b.h", 3, 0), ("c.c", 5, 6)]
        );
        assert_eq!(lines(" line no:2"), []);
    }
}
