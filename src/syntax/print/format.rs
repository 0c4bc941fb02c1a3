//! Text to canonical text, with few functions in memory at a time.

use std::borrow::Cow;

use super::Printer;
use super::document::is_blank_between_documents;
use crate::Diagnostic;
use crate::model::layout::Line;
use crate::model::name::PADDING;
use crate::model::{Document, Function, Ir, LlvmVersion};
use crate::support::batches;
use crate::syntax::parse::{self, document::Section};

/// Prints `text` in llc's layout, keeping its comments, keys and meaning.
///
/// This gives what [`parse`](crate::parse()) and
/// [`Module::to_canonical`](crate::model::Module::to_canonical) give, but holds few functions in
/// memory at a time. Without a `dialect`, it is inferred from the text.
///
/// ```
/// let tidy = mirkit::format("name: f\nbody: |\n bb.0:\n  RET   0 ; done\n", None).unwrap();
/// assert_eq!(tidy, "---\nname:            f\nbody:             |\n  bb.0:\n    RET 0 ; done\n...\n");
/// ```
pub fn format(text: &str, dialect: Option<LlvmVersion>) -> Result<String, Vec<Diagnostic>> {
    format_sparingly(text, dialect).map(Cow::into_owned)
}

/// [`format`], which lends `text` back instead of making a copy that is the same.
pub(crate) fn format_sparingly(
    text: &str,
    dialect: Option<LlvmVersion>,
) -> Result<Cow<'_, str>, Vec<Diagnostic>> {
    parse::check_length(text).map_err(|error| vec![error])?;
    if let Cow::Owned(fed) = parse::returns::with_line_feeds(text) {
        return format(&fed, dialect).map(Cow::from);
    }
    let parse_section = |section: &Section| {
        let (lines, mut errors) = section.parse(text, None);
        let functions = lines.iter().filter_map(function_in);
        errors.extend(functions.filter_map(|function| parse::repeated_body(function, dialect?)));
        (lines, errors)
    };
    let sections = parse::document::sections(text);
    let (mut sections, mut head, mut errors) = (&sections[..], Vec::new(), Vec::new());
    // The first function tells the dialect.
    while let Some(section) = sections.split_off_first() {
        let (lines, section_errors) = parse_section(section);
        let has_function = lines.iter().any(|line| function_in(line).is_some());
        head.extend(lines);
        errors.extend(section_errors);
        if has_function {
            break;
        }
    }
    let infer = || parse::dialect::infer(text, head.iter().find_map(function_in));
    let dialect = dialect.unwrap_or_else(infer);
    let mut output = Output::new(text, dialect);
    let head = head.into_iter().skip_while(is_blank_between_documents);
    head.for_each(|line| output.append(Piece::Unprinted(line)));

    let format_section = |section: &Section| {
        let (lines, errors) = parse_section(section);
        (lines.into_iter().map(|line| Piece::new(line, dialect)).collect::<Vec<_>>(), errors)
    };
    batches::in_order(sections, Section::len, format_section, |(pieces, section_errors)| {
        pieces.into_iter().for_each(|piece| output.append(piece));
        errors.extend(section_errors);
    });
    parse::pasted::name_cause(text, &mut errors);
    if errors.is_empty() { Ok(output.finish()) } else { Err(errors) }
}

fn function_in(line: &Line<Document>) -> Option<&Function> {
    line.value()?.as_function()
}

/// A line of a module whose function, if it holds one, has been printed and freed.
enum Piece {
    Printed(String),
    Unprinted(Line<Document>),
}

impl Piece {
    fn new(line: Line<Document>, dialect: LlvmVersion) -> Self {
        let Some(function) = function_in(&line) else { return Self::Unprinted(line) };
        let mut printer = Printer::respelling(dialect);
        printer.out.reserve(function.text_length() + PADDING.len());
        printer.function(function, false);
        Self::Printed(printer.out)
    }
}

/// Holds no text for as long as the output repeats the input.
struct Output<'t> {
    input: &'t str,
    printer: Printer<'t>,
    /// How much of the input the output has repeated, until they first differ.
    repeated: Option<usize>,
}

impl<'t> Output<'t> {
    fn new(input: &'t str, dialect: LlvmVersion) -> Self {
        let mut printer = Printer::respelling(dialect);
        printer.out.reserve(input.len() + input.len() / 16);
        Self { input, printer, repeated: Some(0) }
    }

    fn append(&mut self, piece: Piece) {
        match piece {
            Piece::Printed(text) => {
                self.printer.pay_blank_line(0);
                self.printer.push(&text);
            }
            Piece::Unprinted(line) => match line.value() {
                Some(Document::Ir(ir)) => self.append_ir(ir),
                _ => drop(self.printer.module_line(&line, false)),
            },
        }
        self.forget_what_repeats();
    }

    /// The IR can be a third of a file, so it goes from the input to the output in small steps.
    fn append_ir(&mut self, ir: &Ir) {
        const STEP_BYTES: usize = 1 << 14;
        self.printer.open_ir(ir);
        for line in ir.lines_in(&self.input[ir.span().unwrap_or_default().range()]) {
            self.printer.ir_line(line);
            if self.printer.out.len() > STEP_BYTES {
                self.forget_what_repeats();
            }
        }
        self.printer.close_ir(ir);
    }

    fn forget_what_repeats(&mut self) {
        let (Some(repeated), out) = (self.repeated.take(), &mut self.printer.out) else { return };
        let (before, ahead) = self.input.split_at(repeated);
        if ahead.starts_with(&**out) {
            self.repeated = Some(repeated + out.len());
            out.clear();
        } else {
            out.insert_str(0, before);
        }
    }

    fn finish(self) -> Cow<'t, str> {
        self.repeated.map_or(self.printer.out.into(), |length| self.input[..length].into())
    }
}
