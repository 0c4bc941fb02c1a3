//! From an opcode and a seed to a function of one instruction.

use std::fmt::Write;

use fastrand::Rng;
use mirkit::target::machine::ClassId;
use mirkit::target::tables::{Opcode, OpcodeFlag, OperandType};

use crate::interpreter::Interpreter;
use crate::recording::Obstacle;
use crate::registers::{Home, Member};
use crate::targets::{Flags, Target};

/// What a register must hold. A base and an index keep an access in the scratch memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Data,
    Base,
    Index,
    /// Data with these bits set, and those others at random.
    Bits(u64, u64),
    /// Lanes of this width, which are seldom greater than it.
    Amount(u32),
}

/// What a target's sampler puts in an operand.
pub enum Choice {
    Register(Role),
    /// Data, in one of the first eight registers of the class.
    LowRegister,
    NoRegister,
    Immediate(i64),
}

/// The operand that a sampler is asked about.
pub struct Site<'a> {
    pub name: &'a str,
    pub opcode: &'a Opcode,
    pub classes: &'a [Option<&'static str>],
    pub index: usize,
    pub llvm: u8,
    pub seed: u32,
    pub rng: &'a mut Rng,
}

impl Site<'_> {
    pub fn class(&self) -> Option<&'static str> {
        self.classes[self.index]
    }

    pub fn is_last(&self) -> bool {
        self.index + 1 == self.classes.len()
    }

    pub fn accesses_memory(&self) -> bool {
        self.opcode.is(OpcodeFlag::MayLoad) || self.opcode.is(OpcodeFlag::MayStore)
    }

    pub fn starts_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|it| self.name.starts_with(it))
    }

    pub fn pick(&mut self, values: &[i64]) -> i64 {
        values[self.rng.usize(..values.len())]
    }

    pub fn unsigned(&mut self, bits: u32) -> i64 {
        crate::values::integer(self.rng, bits).cast_signed()
    }

    pub fn signed(&mut self, bits: u32) -> i64 {
        self.unsigned(bits) << (64 - bits) >> (64 - bits)
    }
}

/// Where in llc's pipeline a function enters.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    /// It has physical registers, and all of their hardware registers are compared.
    #[default]
    Allocated,
    /// It has virtual registers, which a pseudo's custom inserter needs.
    Selected,
    Generic,
    /// A generic opcode, which llc gets as IR.
    Ir,
}

#[derive(Default)]
pub struct Instance {
    pub opcode: &'static str,
    pub seed: u32,
    pub stage: Stage,
    /// The instruction, with physical registers if it can have them.
    pub instruction: String,
    /// The lines of the entry block.
    pub body: String,
    pub inputs: Vec<(Home, Role)>,
    pub outputs: Vec<Output>,
    /// The width of what the instruction takes from each input, where the operand says so.
    pub input_bits: Vec<u32>,
    pub has_memory: bool,
    pub is_float: bool,
    /// LLVM does not say which NaN a generic opcode gives, so its inputs have only the default one.
    pub has_one_nan: bool,
    /// At [`Stage::Ir`], the same as a function of IR, named `@f`.
    pub ir: String,
    /// How many instances the opcode needs.
    pub wanted: usize,
    branch: Option<Branch>,
}

/// A register that is compared, and where it is in the record.
pub struct Output {
    pub name: String,
    pub offset: usize,
    /// The meaning must define some of its bits.
    pub is_result: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Conditional,
    Always,
}

impl Instance {
    pub fn empty(opcode: &'static str, seed: u32, stage: Stage) -> Self {
        Self { opcode, seed, stage, wanted: 2, ..Self::default() }
    }

    /// The same opcode and seed always give the same instance. With an obstacle, only its
    /// `instruction` is of use.
    pub fn new(
        interpreter: &Interpreter<'_>,
        opcode: &'static str,
        seed: u32,
    ) -> (Self, Option<Obstacle>) {
        let description = interpreter.machine.opcode(opcode).expect("the tables list the opcode");
        if description.is(OpcodeFlag::PreIselGeneric) {
            return crate::generic::instance(interpreter, opcode, description, seed);
        }
        let is_pseudo = description.is(OpcodeFlag::Pseudo)
            || interpreter.machine.target_flags(opcode).is_some_and(interpreter.target.is_pseudo);
        let is_selected = is_pseudo && !description.is(OpcodeFlag::Branch);
        let instance =
            Self::empty(opcode, seed, if is_selected { Stage::Selected } else { Stage::Allocated });
        let mut builder =
            Builder { interpreter, description, rng: instance.rng(), instance, obstacle: None };
        builder.build();
        (builder.instance, builder.obstacle)
    }

    pub fn rng(&self) -> Rng {
        Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(
            self.opcode.as_bytes(),
            self.seed.into(),
        ))
    }

    pub fn add_input(&mut self, home: &Home, role: Role, bits: u32) {
        if !self.inputs.iter().any(|it| it.0 == *home) {
            self.inputs.push((home.clone(), role));
            self.input_bits.push(bits);
        }
    }

    pub fn add_output(&mut self, name: &str, offset: usize, is_result: bool) {
        if !self.outputs.iter().any(|it| it.offset == offset) {
            self.outputs.push(Output { name: name.into(), offset, is_result });
        }
    }

    /// The flags, if the function takes and returns them. llc may change them around a pseudo that
    /// does not mention them.
    pub fn flags(&self, target: &Target) -> Option<Flags> {
        target
            .flags
            .filter(|it| self.stage == Stage::Allocated || self.instruction.contains(it.name))
    }

    /// A MIR document, which llc and the interpreter both read.
    pub fn function(&self, target: &Target, name: &str) -> String {
        let flags = self.flags(target).map(|it| it.name);
        let live_ins = self.inputs.iter().map(|it| it.0.name.as_str()).chain(flags);
        let live_ins = Vec::from_iter(live_ins.map(|it| format!("${it}"))).join(", ");
        let outputs = self.outputs.iter().map(|it| it.name.as_str()).chain(flags);
        let outputs = Vec::from_iter(outputs.map(|it| format!("implicit ${it}"))).join(", ");
        let comma = if target.ret.contains(' ') && !outputs.is_empty() { "," } else { "" };
        let ret = format!("    {}{comma} {outputs}\n", target.ret);
        let block = |number: u32| format!("  bb.{number}:\n    liveins: {live_ins}\n");

        let mut text = format!("---\nname: {name}\ntracksRegLiveness: true\nbody: |\n{}", block(0));
        match self.branch {
            None => _ = write!(text, "{}{ret}", self.body),
            Some(branch) => {
                let next = if branch == Branch::Conditional { "%bb.1, " } else { "" };
                _ = write!(text, "    successors: {next}%bb.2\n{}", self.body);
                _ = write!(text, "{}{ret}{}    {}\n{ret}", block(1), block(2), target.marker.1);
            }
        }
        text + "...\n"
    }
}

struct Builder<'a> {
    interpreter: &'a Interpreter<'a>,
    description: &'a Opcode,
    rng: Rng,
    instance: Instance,
    obstacle: Option<Obstacle>,
}

/// An explicit operand.
#[derive(Clone)]
enum Operand<'a> {
    Register(&'a Member, ClassId),
    Text(String),
}

impl<'a> Builder<'a> {
    fn build(&mut self) {
        use OpcodeFlag::*;
        let (description, target, name) =
            (self.description, self.interpreter.target, self.instance.opcode);
        if [Call, Return, IndirectBranch].iter().any(|&it| description.is(it)) {
            self.obstacle = Some(Obstacle::Control);
        } else if description.is(Variadic)
            || self.interpreter.is_shared(name)
            || (target.needs_context)(name)
        {
            self.obstacle = Some(Obstacle::Context);
        }
        self.instance.has_memory = description.is(MayLoad) || description.is(MayStore);
        self.instance.is_float = description.is(MayRaiseFpException) || name.starts_with('F');
        if description.is(Branch) {
            let kind = if description.is(Barrier) {
                self::Branch::Always
            } else {
                self::Branch::Conditional
            };
            self.instance.branch = Some(kind);
            self.place_implicit(target.marker.0, true);
        }
        description.implicit_uses.iter().for_each(|it| self.place_implicit(it, false));
        description.implicit_defs.iter().for_each(|it| self.place_implicit(it, true));
        let operands = self.choose_operands();

        let physical = |operand: &Operand<'_>| match operand {
            Operand::Register(member, _) => format!("${}", member.name),
            Operand::Text(text) => text.clone(),
        };
        self.instance.instruction = self.spell(operands.iter().map(physical).collect());
        self.instance.body = match self.instance.stage {
            Stage::Selected => self.with_copies(&operands),
            _ => format!("    {}\n", self.instance.instruction),
        };
    }

    fn place_implicit(&mut self, name: &str, is_def: bool) {
        let Interpreter { machine, registers, target, .. } = self.interpreter;
        match machine.register(name).and_then(|it| registers.get(it)) {
            Some(member) => {
                let role = (target.implicit_role)(self.instance.opcode, name);
                self.place(member, role, 0, is_def, false);
            }
            None if target.flags.is_some_and(|it| it.name == name)
                || target.modes.contains(&name) => {}
            None => _ = self.obstacle.get_or_insert(Obstacle::Register),
        }
    }

    /// A def is an input too, since the instruction may keep a part of it.
    fn place(&mut self, member: &Member, role: Role, bits: u32, is_def: bool, is_result: bool) {
        for home in &member.homes {
            self.instance.add_input(home, role, bits);
            if is_def {
                let is_part = self.instance.stage == Stage::Selected && member.homes.len() == 1;
                let (name, start) =
                    if is_part { (member.name, member.start) } else { (&*home.name, 0) };
                self.instance.add_output(name, home.offset + start, is_result);
            }
        }
    }

    fn choose_operands(&mut self) -> Vec<Operand<'a>> {
        let (Interpreter { machine, target, .. }, description) =
            (self.interpreter, self.description);
        let (name, seed, infos) = (self.instance.opcode, self.instance.seed, &description.operands);
        // Where the subtarget decides, the class with the most bits that the driver can set.
        let class = |index| {
            let is_placed = |&it: &ClassId| {
                self.interpreter.registers.of_class(it).any(|it| !it.homes.is_empty())
            };
            let classes = machine.operand_classes(name, index).into_iter();
            classes.max_by_key(|it| {
                (is_placed(it), machine.class_bits(*it), machine.is_allocatable(*it))
            })
        };
        let classes = Vec::from_iter((0..infos.len()).map(class));
        let names = Vec::from_iter(classes.iter().map(|it| it.map(|it| machine.class_name(it))));

        // Uses go first, so that a def can take the register of one.
        let mut operands = vec![None; infos.len()];
        let defs = description.defs.min(infos.len());
        for index in (defs..infos.len()).chain(0..defs) {
            let mut site = Site {
                name,
                opcode: description,
                classes: &names,
                index,
                llvm: machine.llvm().major(),
                seed,
                rng: &mut self.rng,
            };
            let choice = if index < defs {
                Choice::Register(Role::Data)
            } else {
                (target.sample)(&mut site)
            };
            let tied = infos.iter().position(|it| it.tied_to == Some(index));
            let operand = match (choice, classes[index]) {
                _ if tied.is_some() => operands[tied.unwrap_or_default()]
                    .clone()
                    .unwrap_or(Operand::Text("$noreg".into())),
                _ if infos[index].ty == OperandType::PcRelative => {
                    if !description.is(OpcodeFlag::Branch) {
                        self.obstacle.get_or_insert(Obstacle::Context);
                    }
                    Operand::Text("%bb.2".into())
                }
                (Choice::Register(role), Some(class)) => {
                    self.choose_register(index, class, role, usize::MAX)
                }
                (Choice::LowRegister, Some(class)) => {
                    self.choose_register(index, class, Role::Data, 8)
                }
                (Choice::Immediate(number), _) => {
                    let reads_flags = target.flags.is_some_and(|flags| {
                        description.implicit_uses.iter().any(|it| it == flags.name)
                    });
                    let wanted = if reads_flags {
                        16
                    } else if self.instance.has_memory {
                        3
                    } else {
                        6
                    };
                    self.instance.wanted = wanted;
                    Operand::Text(number.to_string())
                }
                _ => Operand::Text("$noreg".into()),
            };
            if let (Operand::Register(member, _), true) = (&operand, index < defs) {
                // The later early-clobber defs of a pseudo are its scratch registers.
                self.place(member, Role::Data, 0, true, index == 0 || !infos[index].early_clobber);
            }
            operands[index] = Some(operand);
        }
        operands.into_iter().flatten().collect()
    }

    fn choose_register(
        &mut self,
        index: usize,
        class: ClassId,
        role: Role,
        among: usize,
    ) -> Operand<'a> {
        let (Interpreter { machine, registers, .. }, instance) = (self.interpreter, &self.instance);
        let (is_def, info) = (index < self.description.defs, &self.description.operands[index]);
        let is_allocated = instance.stage == Stage::Allocated;
        // Every other instance may name a register twice, or the zero register.
        let is_odd = instance.seed % 2 == 1 && is_allocated && role == Role::Data;
        let shares = is_odd
            && is_def
            && !info.early_clobber
            && !instance.has_memory
            && self.description.defs == 1
            && self.description.implicit_defs.len() < 2;
        let takes_zero = is_odd && info.tied_to.is_none() && self.rng.u8(..6) == 0;
        let is_taken = |it: &Member| {
            it.homes.iter().any(|home| instance.inputs.iter().any(|it| it.0 == *home))
        };

        let usable = || {
            registers.of_class(class).take(among).filter(|it| is_allocated || !it.is_callee_saved)
        };
        let mut members =
            Vec::from_iter(usable().filter(|it| {
                if it.homes.is_empty() { takes_zero } else { shares && is_taken(it) }
            }));
        if members.is_empty() {
            members.extend(usable().filter(|it| !it.homes.is_empty() && !is_taken(it)));
        }
        let Some(member) = self.rng.choice(members) else {
            self.obstacle.get_or_insert(Obstacle::Register);
            let any = machine.members(class).next().map_or("noreg", |it| machine.register_name(it));
            return Operand::Text(format!("${any}"));
        };
        if !is_def {
            self.place(member, role, machine.class_bits(class).unwrap_or(0), false, false);
        }
        Operand::Register(member, class)
    }

    fn spell(&self, mut operands: Vec<String>) -> String {
        let description = self.description;
        for (operand, _) in
            operands.iter_mut().zip(&description.operands).filter(|it| it.1.early_clobber)
        {
            operand.insert_str(0, "early-clobber ");
        }
        let mut uses = operands.split_off(description.defs.min(operands.len()));
        uses.extend(description.implicit_defs.iter().map(|it| format!("implicit-def ${it}")));
        uses.extend(description.implicit_uses.iter().map(|it| format!("implicit ${it}")));
        let equals = if operands.is_empty() { "" } else { " = " };
        format!("{}{equals}{} {}", operands.join(", "), self.instance.opcode, uses.join(", "))
    }

    /// The instruction on virtual registers, between copies from and to the physical ones.
    fn with_copies(&self, operands: &[Operand<'_>]) -> String {
        let machine = &self.interpreter.machine;
        let (mut before, mut after, mut spelt) = (String::new(), String::new(), Vec::new());
        for (index, operand) in operands.iter().enumerate() {
            spelt.push(match *operand {
                Operand::Text(ref text) => text.clone(),
                Operand::Register(member, class) => {
                    let classes = std::iter::once(class).chain(machine.subclasses(class));
                    let class =
                        classes.into_iter().find(|&it| machine.is_allocatable(it)).unwrap_or(class);
                    let register = format!("%{index}:{}", machine.class_name(class));
                    _ = match index < self.description.defs {
                        true => writeln!(after, "    ${} = COPY %{index}", member.name),
                        false => writeln!(before, "    {register} = COPY ${}", member.name),
                    };
                    register
                }
            });
        }
        format!("{before}    {}\n{after}", self.spell(spelt))
    }
}
