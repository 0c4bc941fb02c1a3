//! Model to JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use super::format::{self, BlockLine, Layout, Meaning, comment_line};
use super::{VERSION, properties};
use crate::model::layout::{DocumentMarkers, Item, Line};
use crate::model::{BlockId, BodyItem, Document, Function, Instruction, Module, keys};
use crate::support::batches;

/// What the layers that know a target can add to the JSON.
pub(crate) trait Annotator: Sync {
    fn analyses(&self, function: &Function) -> Option<serde_json::Value>;

    fn meanings(&self, instruction: &Instruction) -> Vec<Meaning>;
}

struct Exporter<'a>(&'a dyn Annotator);

/// Writes a [`format::File`], of which few documents are in memory at a time.
pub(crate) fn write(
    module: &Module,
    annotator: &dyn Annotator,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (exporter, llvm) = (Exporter(annotator), module.dialect().major());
    let size = |line: &Line<Document>| {
        line.value().and_then(Document::as_function).map_or(0, Function::text_length)
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let (mut written, mut separator) =
        (write!(out, r#"{{"version":{VERSION},"llvm":{llvm},"documents":["#), "");
    let function_json = |line: &Line<Document>| {
        let function = line.value()?.as_function()?.load();
        let document = format::Document::Function(exporter.function(&function));
        Some(serde_json::to_vec(&document).expect("every map key is a string"))
    };
    let mut lines = module.lines.iter();
    batches::in_order(&module.lines, size, function_json, |function| {
        let mut write = |document: Option<format::Document>| {
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            match document {
                Some(document) => Ok(serde_json::to_writer(&mut out, &document)?),
                None => out.write_all(function.as_deref().unwrap_or_default()),
            }
        };
        if let Some(line) = lines.next().filter(|_| written.is_ok()) {
            written = documents(line).into_iter().try_for_each(&mut write);
        }
    });
    written.and_then(|()| writeln!(out, "]}}")).and_then(|()| out.flush())
}

/// A document, between the comments on its `---` and its `...`. `None` stands for a function.
fn documents(line: &Line<Document>) -> Vec<Option<format::Document<'static>>> {
    let comment = |text| Some(format::Document::Comment(text));
    let (DocumentMarkers { start, end }, document) = match line.value() {
        Some(Document::Ir(ir)) => (&ir.fences, Some(format::Document::Ir(ir.text()))),
        Some(Document::Function(function)) => (&function.fences, None),
        Some(Document::Verbatim(text)) => {
            return vec![Some(format::Document::Verbatim(text.to_string()))];
        }
        None => return Vec::from_iter(comment_line(line).or(remark(line).map(Some)).map(comment)),
    };
    let on = |fence: &Option<Line<()>>| Some(comment(Some(remark(fence.as_ref()?)?)));
    on(start).into_iter().chain([document]).chain(on(end)).collect()
}

fn remark<T>(line: &Line<T>) -> Option<String> {
    line.remark().map(|remark| remark.as_str().to_owned())
}

impl Exporter<'_> {
    fn function<'m>(&self, function: &'m Function) -> format::Function<'m> {
        let mut layout = BTreeMap::new();
        let below =
            properties::note_layout(&function.properties.0, Some(keys::FUNCTION), "", &mut layout);
        if !below.is_empty() {
            layout.insert(String::new(), Layout { below, ..Layout::default() });
        }
        let blocks: Vec<_> = function.blocks().map(|block| self.block(function, block)).collect();
        let has_body = !blocks.is_empty() || function.properties.body_line().is_some();
        format::Function {
            properties: Cow::Borrowed(&function.properties),
            layout,
            preamble: function
                .preamble
                .iter()
                .skip_while(|line| line.is_blank())
                .filter_map(comment_line)
                .collect(),
            blocks: has_body.then_some(blocks),
            analyses: self.0.analyses(function),
        }
    }

    fn block<'m>(&self, function: &'m Function, id: BlockId) -> format::Block<'m> {
        let is_blank = |line: &BlockLine| line.instruction.is_none() && line.comment.is_none();
        let lines = function.lines_in(id).filter_map(|line| self.line(line));
        let mut lines: Vec<_> = lines.skip_while(is_blank).collect();
        // A blank line after a comment keeps that comment from introducing the next block.
        while matches!(&lines[..], [.., before, last] if is_blank(last) && (before.instruction.is_some() || is_blank(before)))
        {
            lines.pop();
        }
        let block = &function[id];
        format::Block {
            header: Cow::Borrowed(&block.header),
            comment: remark(&block.line),
            successors: block.successors.clone(),
            live_ins: block.live_ins.clone(),
            lines,
        }
    }

    fn line<'m>(&self, line: &'m Line<BodyItem>) -> Option<BlockLine<'m>> {
        Some(match line.item() {
            Item::Value(BodyItem::Statement(statement)) => BlockLine {
                instruction: Some(Cow::Borrowed(&statement.instruction)),
                bundled: statement.is_bundled,
                comment: remark(line),
                meanings: self.0.meanings(&statement.instruction),
            },
            _ => BlockLine {
                comment: comment_line(line).or(remark(line).map(Some))?,
                ..BlockLine::default()
            },
        })
    }
}
