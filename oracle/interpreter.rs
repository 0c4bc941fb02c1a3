//! The side that is being checked.

use std::collections::HashSet;

use mirkit::execute::{Input, Limits, Meanings, Runner};
use mirkit::model::{LlvmVersion, Module, Name};
use mirkit::target::machine::Machine;
use mirkit::target::tables::{NameKind, OpcodeFlag, TableSet, Tables};
use rayon::prelude::*;

use crate::answer::Answer;
use crate::instance::Instance;
use crate::registers::{Registers, record};
use crate::targets::Target;
use crate::values::{self, State};

pub struct Interpreter<'a> {
    pub target: &'static Target,
    pub machine: Machine<'a>,
    pub registers: Registers,
    newest: Machine<'a>,
    common: Tables<'a>,
    meanings: &'a Meanings,
}

/// An instance, and what the interpreter says of each state.
pub struct Trial {
    pub instance: Instance,
    pub states: Vec<State>,
    pub answers: Vec<Answer>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        target: &'static Target,
        tables: &'a TableSet,
        llvm: LlvmVersion,
        meanings: &'a Meanings,
    ) -> Self {
        let machine = |llvm| {
            let machine = Machine::new(tables, &mirkit::target::Target::new(target.triple), llvm);
            machine.expect("the built-in tables have the target")
        };
        let (newest, machine) = (machine(LlvmVersion::NEWEST), machine(llvm));
        Self {
            registers: Registers::new(target, &machine),
            common: tables.common(),
            target,
            machine,
            newest,
            meanings,
        }
    }

    /// Whether all targets have the opcode, as they have `COPY`.
    pub fn is_shared(&self, opcode: &str) -> bool {
        self.common.has(NameKind::Opcode, opcode)
    }

    /// Those of the wanted opcodes that have a meaning. An older release leaves out the opcodes that
    /// take the same operands in the newest, and only one target checks the generic ones.
    pub fn known_opcodes(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'static str> {
        let shape = |machine: &Machine<'_>, name| {
            let opcode = machine.opcode(name)?;
            let is_register = |index| !machine.operand_classes(name, index).is_empty();
            let operands = opcode
                .operands
                .iter()
                .enumerate()
                .map(|(index, it)| (is_register(index), it.tied_to));
            Some((opcode.defs, Vec::from_iter(operands)))
        };
        let is_own = |&name: &&str| {
            let is_generic =
                self.machine.opcode(name).is_some_and(|it| it.is(OpcodeFlag::PreIselGeneric));
            (self.target.checks_generic || !is_generic && !self.is_shared(name))
                && (self.target.has)(name)
        };
        let names =
            self.machine.tables().names(NameKind::Opcode).filter(|it| is_wanted(it)).filter(is_own);
        let is_newest = self.machine.llvm() == LlvmVersion::NEWEST;
        let names = names.filter(|it| {
            is_newest
                || self.target.reordered.iter().any(|prefix| it.starts_with(prefix))
                || shape(&self.machine, it) != shape(&self.newest, it)
        });
        let names = Vec::from_iter(names.map(|it| Name::from(it).as_str()));
        names.par_chunks(256).flat_map_iter(|it| self.known_among(it)).collect()
    }

    /// Tries a few instances of each opcode, in case the meaning refuses some immediates.
    fn known_among(&self, opcodes: &[&'static str]) -> Vec<&'static str> {
        let (mut known, mut rest) = (HashSet::new(), opcodes.to_vec());
        for (seed, fixed) in (0..).zip([None, None, None, None, Some("0"), Some("1")]) {
            let mut instances =
                Vec::from_iter(rest.iter().map(|it| Instance::new(self, it, seed).0));
            // A random guess seldom hits the lanes of a short vector.
            for Instance { instruction, .. } in &mut instances {
                let operands = instruction
                    .split(", ")
                    .map(|it| fixed.filter(|_| it.parse::<i64>().is_ok()).unwrap_or(it));
                *instruction = Vec::from_iter(operands).join(", ");
            }
            known.extend(self.lowerable(&instances));
            let varied = instances.iter().filter(|it| it.wanted > 2).map(|it| it.opcode);
            rest = varied.filter(|it| !known.contains(it)).collect();
        }
        opcodes.iter().copied().filter(|it| known.contains(it)).collect()
    }

    /// The opcodes of the instances that are known. It lowers them all in one function.
    fn lowerable(&self, instances: &[Instance]) -> Vec<&'static str> {
        let block = |(number, instance): (usize, &Instance)| {
            let instruction = instance.instruction.replace("%bb.2", "%bb.0");
            format!("  bb.{number}:\n    {}\n", instruction.replace("%g", &format!("%g{number}_")))
        };
        let blocks = String::from_iter(instances.iter().enumerate().map(block));
        let module = mirkit::parse(format!("name: f\nbody: |\n{blocks}")).module;
        let function = module.functions().find(|it| it.instructions().count() == instances.len());
        match (function, instances) {
            (_, []) => Vec::new(),
            (Some(function), _) => {
                let unknown =
                    HashSet::<_>::from_iter(self.runner(&module).unknown_instructions(function));
                let pairs = function.instructions().zip(instances);
                pairs.filter(|it| !unknown.contains(&it.0)).map(|it| it.1.opcode).collect()
            }
            // No instruction could be written, so the opcode may have a meaning, and is listed.
            (None, [instance]) => vec![instance.opcode],
            // One bad line makes all of a function unknown.
            (None, _) => instances
                .chunks(instances.len().div_ceil(8))
                .flat_map(|it| self.lowerable(it))
                .collect(),
        }
    }

    fn runner<'m>(&'m self, module: &'m Module) -> Runner<'m> {
        let runner = Runner::new(module, &self.machine, self.meanings);
        // A copy of a random length ends soon.
        runner.expect("the interpreter knows the target").with_limits(Limits::new(100_000, 1 << 14))
    }

    /// `None` for an instance whose operands the meaning does not accept.
    pub fn run_all(&self, instances: Vec<Instance>) -> Vec<Option<Trial>> {
        let texts = instances
            .iter()
            .enumerate()
            .map(|(number, it)| it.function(self.target, &format!("f{number}")));
        let module = mirkit::parse(String::from_iter(texts)).module;
        let runner = self.runner(&module);
        assert_eq!(module.functions().count(), instances.len());
        let run = |(instance, function): (Instance, _)| {
            let states = values::states(self.target, &instance);
            let inputs = Vec::from_iter(states.iter().map(|it| self.input(&instance, it)));
            let outcomes = runner.run_each(function, &inputs).into_iter();
            let outcomes = outcomes
                .map(|it| it.unwrap_or_else(|error| panic!("{}: {error}", instance.instruction)));
            let answers = outcomes.map(Answer::of).collect::<Option<_>>()?;
            Some(Trial { instance, states, answers })
        };
        instances.into_iter().zip(module.functions()).map(run).collect()
    }

    fn input(&self, instance: &Instance, state: &State) -> Input {
        let mut input = Input::default();
        for (home, _) in &instance.inputs {
            input = input.register(&home.name, &state[home.offset..][..home.bytes]);
        }
        if let Some(flags) = instance.flags(self.target) {
            input = input.register(flags.name, &flags.of(state));
        }
        if instance.has_memory {
            input =
                input.memory(record::ADDRESS + record::SCRATCH as u64, &state[record::SCRATCH..]);
        }
        input
    }
}
