//! The line above a dump that says which pass it is for.

/// A pass, and when the function was printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Banner {
    pub moment: Moment,
    /// `Register Coalescer`
    pub title: String,
    /// `register-coalescer`. LLVM 12 and the verifier give none, and some passes have none.
    pub argument: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Before,
    After,
}

/// What a line that announces a dump says.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Announcement<'a> {
    /// Dumps of IR or of machine code follow at once.
    Dumps(Banner),
    /// The verifier's dump follows, perhaps below the live intervals.
    Report(Banner),
    /// `-print-changed` left this function out.
    Unchanged(Banner, &'a str),
}

impl Banner {
    /// The name by which a person chooses the pass.
    pub(crate) fn name(&self) -> &str {
        self.argument.as_deref().unwrap_or(&self.title)
    }

    pub(crate) fn is_for(&self, pass: &str) -> bool {
        self.name() == pass || self.title.eq_ignore_ascii_case(pass)
    }

    fn new(moment: Moment, pass: &str) -> Self {
        let named = pass.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        let (title, argument) = named.filter(|(_, it)| !it.contains(' ')).unwrap_or((pass, ""));
        let argument = Some(argument.to_owned()).filter(|it| !it.is_empty());
        Self { moment, title: title.to_owned(), argument }
    }
}

impl<'a> Announcement<'a> {
    pub(super) fn read(line: &'a str) -> Option<Self> {
        let Some((head, rest)) = line.split_once("*** IR Dump ") else {
            let (moment, pass) = moment(line.trim().split_once("# ")?.1)?;
            return Some(Self::Report(Banner::new(moment, pass)));
        };
        let (moment, subject) = moment(rest.rsplit_once(" ***")?.0)?;
        // The old pass manager's printer starts with `#`, and names no function.
        if head.ends_with("# ") {
            return Some(Self::Dumps(Banner::new(moment, subject)));
        }
        let unchanged = subject.strip_suffix(" omitted because no change");
        let subject = unchanged.unwrap_or(subject);
        let on = subject.find(") on ").map(|at| at + 1).or_else(|| subject.find(" on "));
        let (pass, function) = on.map_or((subject, ""), |at| (&subject[..at], &subject[at + 4..]));
        let banner = Banner::new(moment, pass);
        Some(if unchanged.is_some() {
            Self::Unchanged(banner, function)
        } else {
            Self::Dumps(banner)
        })
    }
}

fn moment(text: &str) -> Option<(Moment, &str)> {
    match text.split_once(' ')? {
        ("Before", rest) => Some((Moment::Before, rest)),
        ("After", rest) => Some((Moment::After, rest)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(line: &str) -> String {
        let (kind, banner) = match Announcement::read(line).unwrap() {
            Announcement::Dumps(banner) => ("dumps", banner),
            Announcement::Report(banner) => ("report", banner),
            Announcement::Unchanged(banner, function) => (function, banner),
        };
        format!("{kind}|{:?}|{}|{}", banner.moment, banner.title, banner.name())
    }

    #[test]
    fn each_printer_has_its_own_banner() {
        assert_eq!(said("# *** IR Dump After Sink on Top (s) ***:"), "dumps|After|Sink on Top|s");
        assert_eq!(said("# *** IR Dump Before A (b c) ***:"), "dumps|Before|A (b c)|A (b c)");
        assert_eq!(said("*** IR Dump After Sink (s) on f ***"), "dumps|After|Sink|s");
        assert_eq!(said("; *** IR Dump After SinkPass on f ***"), "dumps|After|SinkPass|SinkPass");
        let unchanged = "*** IR Dump After Sink () on a on b omitted because no change ***";
        assert_eq!(said(unchanged), "a on b|After|Sink|Sink");
        assert_eq!(said("# After Machine Sink"), "report|After|Machine Sink|Machine Sink");
        assert_eq!(Announcement::read("# Afterwards"), None);
    }
}
