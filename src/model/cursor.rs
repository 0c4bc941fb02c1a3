//! Walking a function while editing it.

use super::{BlockId, Function, InstId, Instruction, Position};

/// A walk over a function's instructions that survives edits.
///
/// It does not visit what it inserts, so a pass that adds code still ends.
///
/// ```
/// let text = "name: f\nbody: |\n  bb.0:\n    ; why\n    KILL $eax\n    RET 0\n";
/// let mut module = mirkit::parse(text).module;
/// let mut cursor = module.function_mut("f").unwrap().cursor();
/// while let Some(id) = cursor.next_instruction() {
///     if cursor.function()[id].opcode == "KILL" {
///         cursor.remove();
///     }
/// }
/// assert_eq!(module.to_string(), text.replace("    KILL $eax\n", ""));
/// ```
#[derive(Debug)]
pub struct Cursor<'f> {
    function: &'f mut Function,
    block: Option<BlockId>,
    /// The instruction last visited, unless it has been removed.
    current: Option<InstId>,
    /// The instruction of `block` to visit next. What is inserted goes before it.
    upcoming: Option<InstId>,
}

impl Function {
    /// A cursor before the first instruction.
    pub fn cursor(&mut self) -> Cursor<'_> {
        let mut cursor = Cursor { function: self, block: None, current: None, upcoming: None };
        let first = cursor.function.blocks().next();
        cursor.enter(first);
        cursor
    }
}

impl Cursor<'_> {
    /// Moves to the next instruction, in this block or a later one.
    pub fn next_instruction(&mut self) -> Option<InstId> {
        loop {
            if let Some(id) = self.next_in_block() {
                return Some(id);
            }
            self.enter(Some(self.function.next_block(self.block?)?));
        }
    }

    /// Moves to the next instruction of this block, or to the block's end.
    pub fn next_in_block(&mut self) -> Option<InstId> {
        self.current = self.upcoming;
        self.upcoming = self.function.next_instruction(self.current?);
        self.current
    }

    /// The function, for reading.
    pub fn function(&self) -> &Function {
        self.function
    }

    /// The block that the cursor is in. There is none only if the function has no blocks.
    pub fn block(&self) -> Option<BlockId> {
        self.block
    }

    /// The current instruction, for editing.
    pub fn current(&mut self) -> Option<&mut Instruction> {
        Some(&mut self.function[self.current?])
    }

    /// Declares a new virtual register, as [`Function::add_register`] does.
    pub fn add_register(&mut self, class: &str) -> super::Register {
        self.function.add_register(class)
    }

    /// Inserts before the current instruction, or where the cursor stands if there is none.
    pub fn insert_before(&mut self, instruction: Instruction) -> InstId {
        let at = self.current.map_or_else(|| self.gap(), Position::Before);
        self.function.insert(at, instruction)
    }

    /// Inserts after the current instruction and after all that has been inserted after it.
    pub fn insert_after(&mut self, instruction: Instruction) -> InstId {
        let at = self.gap();
        self.function.insert(at, instruction)
    }

    /// Puts `instruction` in place of the current one, under the same id, and returns the old one.
    pub fn replace(&mut self, instruction: Instruction) -> Option<Instruction> {
        Some(std::mem::replace(self.current()?, instruction))
    }

    /// Removes the current instruction. Its id stays valid for [`Function::move_to`].
    pub fn remove(&mut self) -> Option<InstId> {
        let id = self.current.take()?;
        self.function.remove(id);
        Some(id)
    }

    fn enter(&mut self, block: Option<BlockId>) {
        self.upcoming = block.and_then(|block| self.function.instructions_in(block).next());
        (self.block, self.current) = (block, None);
    }

    /// The place just ahead of the upcoming instruction and of the comments above that.
    fn gap(&mut self) -> Position {
        let block = *self.block.get_or_insert_with(|| self.function.add_block());
        match self.upcoming.map(|upcoming| self.function.previous_instruction(upcoming)) {
            Some(Some(previous)) => Position::After(previous),
            Some(None) => Position::Start(block),
            None => Position::End(block),
        }
    }
}
