//! Model to JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::format::{self, BlockLine, CommentLine, Layout, Meaning};
use super::{VERSION, properties};
use crate::model::layout::{Fences, Item, Line};
use crate::model::{BlockId, BodyItem, Document, Function, Instruction, Module, keys};

/// What the layers that know a target can add to the JSON.
pub(crate) trait Annotator {
    fn analyses(&self, function: &Function) -> Option<serde_json::Value>;

    fn meanings(&self, instruction: &Instruction) -> Vec<Meaning>;
}

struct Exporter<'a>(&'a dyn Annotator);

pub(super) fn file<'m>(module: &'m Module, annotator: &dyn Annotator) -> format::File<'m> {
    let exporter = Exporter(annotator);
    let mut documents = Vec::new();
    for line in &module.lines {
        let (fences, document) = match line.value() {
            Some(Document::Ir(ir)) => (&ir.fences, format::Document::Ir(ir.text())),
            Some(Document::Function(function)) => {
                (&function.fences, format::Document::Function(exporter.function(function)))
            }
            Some(Document::Verbatim(text)) => {
                documents.push(format::Document::Verbatim(text.to_string()));
                continue;
            }
            None => {
                documents.extend(
                    comment_line(line).or(remark(line).map(Some)).map(format::Document::Comment),
                );
                continue;
            }
        };
        let Fences { start, end } = fences;
        let as_line = |fence: &Option<Line<()>>| {
            Some(format::Document::Comment(Some(remark(fence.as_ref()?)?)))
        };
        documents.extend(as_line(start).into_iter().chain([document]).chain(as_line(end)));
    }
    format::File { version: VERSION, llvm: Some(module.dialect().major()), documents }
}

pub(super) fn comment_line<T>(line: &Line<T>) -> Option<CommentLine> {
    line.comment().map(|comment| Some(comment.to_owned())).or(line.is_blank().then_some(None))
}

fn remark<T>(line: &Line<T>) -> Option<String> {
    line.remark.as_ref().map(|remark| remark.as_str().to_owned())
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
        Some(match &line.item {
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
