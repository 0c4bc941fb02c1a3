//! JSON to model.

use super::format::{self, layout_line};
use super::{JsonError, properties};
use crate::model::layout::{Comment, Item, Line};
use crate::model::{Block, BodyItem, Document, Function, Ir, Module, Origin, Statement};

pub(super) fn module(file: format::File) -> Result<Module, JsonError> {
    let mut module = Module::new();
    for document in file.documents {
        match document {
            format::Document::Comment(comment) => module.lines.push(layout_line(comment)),
            format::Document::Function(written) => module.add_function(function(written)),
            format::Document::Verbatim(text) => {
                module.lines.push(Line::of(Document::Verbatim(text.into())))
            }
            format::Document::Ir(_) if follows_mir(&module) => {
                return Err(JsonError::new("only the first document can be `ir`"));
            }
            format::Document::Ir(text) => {
                module.lines.push(Line::of(Document::Ir(Box::new(Ir::new(&text)))))
            }
        }
    }
    Ok(module)
}

fn follows_mir(module: &Module) -> bool {
    let last = module.lines.iter().rev().find_map(Line::value);
    matches!(last, Some(Document::Ir(_) | Document::Function(_)))
}

fn function(mut written: format::Function) -> Function {
    let mut keys = written.properties.into_owned();
    keys.0.lines.extend(written.blocks.is_some().then(|| Line::new(Item::Marker)));
    properties::restore_layout(&mut keys.0, "", &mut written.layout);

    let mut function = Function::with_properties(keys);
    function.preamble = written.preamble.into_iter().map(layout_line).collect();
    for block in written.blocks.into_iter().flatten() {
        add_block(&mut function, block);
    }
    function
}

fn add_block(function: &mut Function, written: format::Block) {
    let mut block = Block::new(written.header.into_owned());
    (block.successors, block.live_ins) = (written.successors, written.live_ins);
    block.line.set_remark(written.comment.as_deref().map(Comment::new));
    let block = function.push_block(block);
    for line in written.lines {
        let Some(instruction) = line.instruction else {
            function.push_line(block, layout_line(line.comment));
            continue;
        };
        let statement = Statement {
            instruction: instruction.into_owned(),
            opens_bundle: false,
            is_bundled: false,
        };
        let remark = line.comment.as_deref().map(Comment::new);
        let item = Item::Value(BodyItem::Statement(statement));
        function.push_line(block, Line::from_parts(item, remark, Origin::NONE));
        if let Some(id) = function.last_instruction(block).filter(|_| line.bundled) {
            function.set_bundled(id, true);
        }
    }
}
