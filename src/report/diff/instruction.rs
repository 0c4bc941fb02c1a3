//! The row of an instruction: one spelling for all that llc reads alike, and its entities taken out.

use super::literal;
use super::row::{Row, Shape, Text};
use super::scope::Scope;
use crate::model::{
    BlockRef, Clause, Entity, InstId, Instruction, MemorySource, Metadata, Operand, OperandKind,
    Register, RegisterFlag, RegisterOperand, StackRef, Symbol, TargetFlag,
};
use crate::support::sort;
use crate::target::inline_asm::{self, FlagWord};
use crate::target::quirks::NarrowedRegister;
use crate::target::tables::NameKind;
use crate::target::{OperandSite, spelling};

impl Scope<'_> {
    pub(super) fn instruction_row(&self, id: InstId) -> Row {
        let mut instruction = self.respelt(id);
        let is_bundled = self.function.is_bundled(id);
        let mut shown = String::new();
        if self.side.is_shown {
            let indent = if is_bundled { "      " } else { "    " };
            let brace = if self.function.opens_bundle(id) { " {" } else { "" };
            shown = format!("{indent}{instruction}{brace}");
        }
        let mut notes = self.take_entities(id, &mut instruction);
        // Members follow their bundle's first instruction, so marking them marks the bundle.
        notes.shape.push_str(if is_bundled { "}" } else { "" });
        Row {
            span: instruction.span(),
            shown: shown + notes.shown(),
            shape: Shape::Instruction(instruction, notes.shape),
            entities: notes.entities,
            probabilities: None,
        }
    }

    fn respelt(&self, id: InstId) -> Instruction {
        let mut instruction = self.function[id].clone();
        spelling::modernize_debug_reference(&mut instruction, |node| self.nodes.text_of(node));
        if inline_asm::is_inline_asm(&instruction) {
            self.name_asm_words(&mut instruction);
        } else {
            let is_implicit = |it: &Operand| it.as_register().is_some_and(|it| it.is_implicit());
            sort::by_key(&mut instruction.operands, is_implicit);
            if let Some(narrowed) = self.narrowed {
                narrow(&mut instruction, narrowed);
            }
        }
        let (opcode, leading_defs) = (instruction.opcode, instruction.leading_defs());
        let described = self.opcode(opcode).map_or(&[][..], |opcode| &opcode.operands);
        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            if let Some(register) = operand.as_register_mut() {
                self.respell_register(register, index < leading_defs);
                if let Some(info) = described.get(index).filter(|_| !register.is_implicit()) {
                    register.set_tied_def(
                        register.tied_def().filter(|&def| info.tied_to != Some(def as usize)),
                    );
                    if info.early_clobber {
                        register.flags.insert(RegisterFlag::EarlyClobber);
                    }
                }
            }
            let site = OperandSite::new(opcode.as_str(), index).in_release(self.side.llvm);
            self.respell_operand(operand, site);
        }
        instruction.memory.iter_mut().for_each(|memory| self.respell_memory(memory));
        sort::by_key(&mut instruction.clauses, |clause| clause.rank());
        instruction
    }

    /// Puts the words of inline assembly in place of its numbers, which shift between releases.
    fn name_asm_words(&self, instruction: &mut Instruction) {
        for group in inline_asm::groups(instruction).collect::<Vec<_>>() {
            let flag = &mut instruction.operands[group.flag];
            // Words give no count, so they stand only where the count can be seen.
            let is_plain = |word: &FlagWord| {
                !word.is_function() && word.operand_count() == group.operands.len()
            };
            let word = flag.as_immediate().and_then(FlagWord::new).filter(is_plain);
            let tables = self.side.numbering;
            let meaning = word.and_then(|word| {
                word.decode(tables).filter(|&it| word.with(it, tables) == Some(word))
            });
            if let Some(meaning) = meaning {
                flag.kind = OperandKind::AsmGroup(meaning);
            }
        }
        if let Some(extra) = instruction.operands.get_mut(inline_asm::EXTRA_INFO)
            && let Some(info) = extra.as_immediate().and_then(inline_asm::decode_extra_info)
        {
            extra.kind = OperandKind::AsmExtraInfo(info);
        }
    }

    fn respell_register(&self, operand: &mut RegisterOperand, is_leading_def: bool) {
        use RegisterFlag::{Dead, DebugUse, Killed, Renamable};
        operand.flags.remove(DebugUse);
        let (wrong, right) = if operand.is_def() { (Killed, Dead) } else { (Dead, Killed) };
        if operand.flags.remove(wrong) {
            operand.flags.insert(right);
        }
        let Some(facts) = self.register(operand.register) else { return };
        operand.flags.remove(Renamable);
        // Whatever contradicts the register's other mentions stays where it is.
        operand.class = operand.class.filter(|&class| class != "_" && Some(class) != facts.class);
        operand.set_ty(operand.ty().filter(|&ty| Some(ty) != facts.ty));
        if is_leading_def || !facts.has_leading_def {
            operand.class = operand.class.or(facts.class).or(facts.ty.map(|_| "_".into()));
            operand.set_ty(operand.ty().or(facts.ty));
        }
    }

    fn respell_operand(&self, operand: &mut Operand, site: OperandSite<'_>) {
        if operand.comment().is_some() {
            operand.set_comment(None);
        }
        if let flags @ [_, _, ..] = operand.target_flags() {
            let mut flags = flags.to_vec();
            sort::by_key(&mut flags, |flag| match flag {
                TargetFlag::Named(name) => Some(*name),
                TargetFlag::Lost(_) => None,
            });
            operand.set_target_flags(flags);
        }
        let side = self.side;
        match &mut operand.kind {
            OperandKind::Immediate(value) if spelling::is_sub_register_index(site) => {
                let number = u32::try_from(*value).ok();
                let name =
                    number.and_then(|it| side.numbering.name_of(NameKind::SubRegisterIndex, it));
                if let Some(name) = name {
                    operand.kind = OperandKind::SubRegisterIndex(name.into());
                }
            }
            OperandKind::Mnemonic(name) => {
                let site = site.on_cpu(side.target.as_ref().and_then(|target| target.cpu()));
                if let Some(value) = side.formatter.and_then(|it| it.immediate_value(site, name)) {
                    operand.kind = OperandKind::Immediate(value);
                }
            }
            OperandKind::Int(value) => *value = literal::integer(*value),
            OperandKind::Float(value) => *value = literal::float(*value),
            OperandKind::ShuffleMask(lanes) => {
                lanes.iter_mut().for_each(|it| *it = it.filter(|&lane| lane != -1))
            }
            OperandKind::Block(block) => block.name = None,
            OperandKind::Stack(object) => object.name = None,
            OperandKind::CustomRegisterMask(registers) | OperandKind::LiveOut(registers) => {
                sort::ascending(registers);
                registers.dedup();
            }
            OperandKind::Intrinsic(name) => {
                *name = side.tables.intrinsic(name).map_or(*name, Into::into);
            }
            _ => {}
        }
    }

    /// Blanks what may be renumbered. Returns it, with what the instruction takes from elsewhere.
    fn take_entities(&self, id: InstId, instruction: &mut Instruction) -> Text {
        let mut notes = Text::default();
        for operand in &mut instruction.operands {
            match &mut operand.kind {
                OperandKind::Register(operand) if operand.register.is_virtual() => {
                    notes.entities.push(Entity::Register(operand.register).into());
                    operand.register = Register::Virtual(0);
                }
                OperandKind::Block(BlockRef { number, .. }) => {
                    notes.entities.push(Entity::Block(std::mem::take(number)).into());
                }
                OperandKind::JumpTable(id) => {
                    notes.entities.push(Entity::JumpTable(std::mem::take(id)).into())
                }
                OperandKind::Stack(StackRef { id, .. }) => {
                    self.take_object(Entity::Stack, id, &mut notes)
                }
                OperandKind::FixedStack(id) => self.take_object(Entity::FixedStack, id, &mut notes),
                OperandKind::Symbol { symbol: Symbol::Constant(id), .. } => {
                    let id = std::mem::take(id);
                    match self.constants.get(&id) {
                        Some(value) => {
                            notes.push_as(format_args!(" ; {value}"), &format!("{value:?}"))
                        }
                        None => notes.push_as("", &format!("%const.{id};")),
                    }
                }
                OperandKind::Metadata(node) => self.take_node(node, &mut notes),
                _ => {}
            }
        }
        for clause in &mut instruction.clauses {
            if let Clause::HeapAllocMarker(node)
            | Clause::PcSections(node)
            | Clause::Mmra(node)
            | Clause::DebugLocation(node) = clause
            {
                self.take_node(node, &mut notes);
            }
        }
        for memory in &mut instruction.memory {
            match &mut memory.source {
                Some(MemorySource::StackObject(StackRef { id, .. })) => {
                    self.take_object(Entity::Stack, id, &mut notes);
                }
                Some(MemorySource::FixedStackObject(id)) => {
                    self.take_object(Entity::FixedStack, id, &mut notes);
                }
                _ => {}
            }
            let nodes = memory.metadata_mut().filter_map(|(_, node)| node.as_mut());
            nodes.for_each(|node| self.take_node(node, &mut notes));
        }
        for &(key, entry) in self.call_entries.get(&id).into_iter().flatten() {
            notes.append(self.call_note(key, entry));
        }
        notes
    }

    fn take_object(&self, kind: fn(u32) -> Entity, id: &mut u32, notes: &mut Text) {
        let id = std::mem::take(id);
        match self.positions.get(&kind(id)) {
            None => notes.push_as("", &format!("undeclared {id};")),
            // Without `fixedStack:` in the comparison, only its position in the frame identifies
            // the object.
            Some(position) if self.side.bodies_only => {
                notes.push_as("", &format!("object {position};"))
            }
            Some(_) => {
                notes.push_as("", "object;");
                notes.entities.push(kind(id).into());
            }
        }
    }

    fn take_node(&self, node: &mut Metadata, notes: &mut Text) {
        self.nodes.push_meaning(std::mem::replace(node, Metadata::Node(0)), notes);
    }
}

fn narrow(instruction: &mut Instruction, narrowed: NarrowedRegister) {
    let wide = Register::physical(narrowed.wide);
    for operand in instruction.registers_mut().filter(|it| it.is_implicit() && it.register == wide)
    {
        operand.register = Register::physical(narrowed.narrow);
    }
}
