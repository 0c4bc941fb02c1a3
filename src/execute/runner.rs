//! Running a function of a module on an input.

use num_bigint::BigInt;

use super::frame::FrameState;
use super::image::{Image, Symbol};
use super::input::{Address, BadInput, Input, InputLocation, Literal, Setting};
use super::ir::ModuleIr;
use super::isa::{Field, Meanings};
use super::op::{Fault, Kind};
use super::outcome::{Bits, Call, Ending, Location, Outcome, Retired};
use super::processor::Processor;
use super::program::{NamedRegister, Program, Purpose};
use super::sandbox::Sandbox;
use super::step::Environment;
use super::thread::{Event, Thread};
use super::word::{Word, mask};
use crate::model::{Function, InstId, IrName, Module, Register};
use crate::target::machine::Machine;

/// A call that is not entered is kept for the outcome, so it counts as this many steps.
const CALL_STEPS: u64 = 1000;
/// Of its arguments on the stack, so many words are kept.
const MAX_ARGUMENT_WORDS: usize = 32;

/// What ends a run that does not end by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How many instructions may run.
    pub steps: u64,
    /// How many bytes of memory the code may write.
    pub memory: u64,
}

impl Limits {
    /// A few seconds, and a few hundred megabytes of the interpreter's own.
    pub const DEFAULT: Self = Self::new(200_000_000, 32 << 20);

    /// So many `steps`, and bytes of `memory`.
    pub const fn new(steps: u64, memory: u64) -> Self {
        Self { steps, memory }
    }
}

/// Why nothing on a machine can be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownIsa(String);

impl UnknownIsa {
    fn of(machine: &Machine<'_>) -> Self {
        let (tables, architecture) = (machine.tables(), machine.architecture());
        let name = architecture.unwrap_or(tables.name());
        Self(match (architecture, tables.backend().isa) {
            (None, Some(_)) => {
                format!(
                    "the code may be for 32-bit or 64-bit {name}; name its triple with --target"
                )
            }
            _ => format!(
                "the instructions of {name} are not known; those of x86, AArch64 and RISC-V are"
            ),
        })
    }
}

/// Runs the functions of one module.
pub struct Runner<'a> {
    module: &'a Module,
    processor: Processor<'a>,
    ir: ModuleIr<'a>,
    limits: Limits,
    is_interrupted: fn() -> bool,
}

type Tracer<'t> = &'t mut dyn FnMut(Retired);

impl<'a> Runner<'a> {
    /// For `module`, which is for `machine`.
    pub fn new(
        module: &'a Module,
        machine: &'a Machine<'a>,
        meanings: &'a Meanings,
    ) -> Result<Self, UnknownIsa> {
        let processor = Processor::new(machine, meanings).ok_or_else(|| UnknownIsa::of(machine))?;
        let ir = ModuleIr::new(module.ir(), processor.convention.pointer_bits);
        Ok(Self { module, processor, ir, limits: Limits::DEFAULT, is_interrupted: || false })
    }

    /// The same, with other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The same, where a run ends as at its step limit soon after `is_interrupted` holds.
    #[must_use]
    pub fn with_interruption(self, is_interrupted: fn() -> bool) -> Self {
        Self { is_interrupted, ..self }
    }

    /// Runs `function`. Its calls enter the functions of the module.
    pub fn run(&self, function: &Function, input: &Input) -> Result<Outcome, BadInput> {
        self.run_each(function, [input]).remove(0)
    }

    /// The same for each of many inputs, with the code lowered only once.
    pub fn run_each<'i>(
        &self,
        function: &Function,
        inputs: impl IntoIterator<Item = &'i Input>,
    ) -> Vec<Result<Outcome, BadInput>> {
        let image = Image::new(&self.ir);
        let mut program = Program::new(&self.processor, &image, Some(self.module), Purpose::Run);
        let body = program.add_function(function);
        inputs
            .into_iter()
            .map(|input| Execution::new(&mut program, input, self).finish(body, None))
            .collect()
    }

    /// As [`run`](Self::run), and tells `each` of every instruction that has run.
    pub fn trace(
        &self,
        function: &Function,
        input: &Input,
        mut each: impl FnMut(Retired),
    ) -> Result<Outcome, BadInput> {
        let image = Image::new(&self.ir);
        let mut program = Program::new(&self.processor, &image, Some(self.module), Purpose::Trace);
        let body = program.add_function(function);
        Execution::new(&mut program, input, self).finish(body, Some(&mut each))
    }

    /// The instructions of `function` at which a run would stop because they are not known.
    pub fn unknown_instructions(&self, function: &Function) -> Vec<InstId> {
        let image = Image::new(&self.ir);
        let mut program = Program::new(&self.processor, &image, None, Purpose::Run);
        program.add_function(function);
        let stops = program
            .ops
            .iter()
            .zip(&program.origins)
            .filter(|(op, _)| op.kind == Kind::Require(Fault::Unknown));
        stops.filter_map(|(_, &origin)| origin).collect()
    }

    /// The address that the global with this name has in every run.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        Image::new(&self.ir).address(Symbol::Global(IrName::Named(name.into())))
    }
}

/// One run.
struct Execution<'r, 'a> {
    program: &'r mut Program<'a>,
    input: &'r Input,
    thread: Thread,
    sandbox: Sandbox<'a>,
    calls: Vec<Call>,
}

impl<'r, 'a> Execution<'r, 'a> {
    fn new(program: &'r mut Program<'a>, input: &'r Input, runner: &Runner<'_>) -> Self {
        let (sandbox, mut thread) = (
            Sandbox::new(program.image, runner.limits, runner.is_interrupted, input.is_rest_zero),
            Thread::default(),
        );
        program.is_alone = input.is_alone;
        thread.reset(program, sandbox.space.stack_top);
        Self { program, input, thread, sandbox, calls: Vec::new() }
    }

    fn finish(mut self, body: usize, mut tracer: Option<Tracer<'_>>) -> Result<Outcome, BadInput> {
        self.apply_settings(0)?;
        let kept = self.kept_registers(body);
        let mut event =
            self.thread.start(self.program, body, &mut self.sandbox).map(|()| Event::Retired);
        self.sandbox.stores = tracer.is_some().then(Vec::new);
        let ending = loop {
            event = event.and_then(|_| self.thread.resume(self.program, &mut self.sandbox));
            match event {
                Ok(Event::Retired) => tracer.iter_mut().for_each(|it| it(self.retired())),
                Ok(Event::Call { site, target }) => match self.make_up_call(site, target)? {
                    true => event = self.sandbox.spend(CALL_STEPS).and(event),
                    false => break Ending::Unwound,
                },
                Ok(Event::Return { site }) => {
                    break Ending::Returned(
                        self.results(site).iter().map(|it| it.read(&self.thread.cpu)).collect(),
                    );
                }
                Err(fault) => break Ending::Stopped(fault, self.location()),
            }
        };
        let processor = self.program.processor;
        let unrestored = kept
            .into_iter()
            .filter(|&(field, value)| {
                matches!(ending, Ending::Returned(_)) && self.thread.get(field).bits != value
            })
            .filter_map(|(field, _)| processor.name_of(field).map(Register::physical))
            .collect();
        let (memory, image) = (self.sandbox.written(), self.program.image);
        let objects = memory.iter().filter_map(|&(address, _)| image.object_at(address));
        let mut globals =
            Vec::from_iter(objects.filter_map(|it| {
                Some((image.name_at(it.address)?, it.address..it.address + it.size))
            }));
        globals.dedup();
        let (calls, steps) = (self.calls, self.sandbox.steps);
        Ok(Outcome { ending, unrestored, memory, globals, calls, steps })
    }

    /// The registers that `body` has to restore, with their values on entry.
    fn kept_registers(&self, body: usize) -> Vec<(Field, u64)> {
        let (processor, body) = (self.program.processor, &self.program.bodies[body]);
        let is_bound = body.frame.state == FrameState::LaidOut
            && body.function.is_some_and(|it| self.program.image.ir.keeps_callee_saved(it));
        let mut fields = if is_bound { processor.callee_saved() } else { Vec::new() };
        fields.extend(is_bound.then_some(processor.stack_pointer));
        fields.into_iter().map(|it| (it, self.thread.get(it).bits)).collect()
    }

    /// The words of the arguments on the stack that hold something, at the call `site`.
    fn stack_arguments(&self, site: usize) -> Vec<(u64, Bits)> {
        let (range, bits) =
            (self.thread.outgoing(self.program, site), self.program.image.ir.pointer_bits);
        let words = range.clone().step_by(bits as usize / 8).take(MAX_ARGUMENT_WORDS);
        words
            .map(|it| (it - range.start, self.sandbox.get(it, bits / 8)))
            .filter(|(_, word)| !self.program.calls[site].is_tail && word.undefined != mask(bits))
            .map(|(offset, word)| (offset, Bits::of([(word, bits)])))
            .collect()
    }

    /// A tail call does not list what it returns, so that is taken to be an integer.
    fn results(&self, site: Option<usize>) -> Vec<NamedRegister> {
        let first = || self.named(self.program.processor.convention.integer_results.first()?);
        site.map_or_else(|| Vec::from_iter(first()), |it| self.program.returns[it].results.clone())
    }

    fn named(&self, name: &str) -> Option<NamedRegister> {
        Some(NamedRegister {
            register: Register::physical(name),
            fields: self.program.processor.named(name)?,
        })
    }

    fn location(&self) -> Location {
        let at = self.thread.place(self.program);
        let function = self.program.body_of(at).function.or(self.program.bodies[0].function);
        Location {
            function: function.expect("the first body is a function's").name(),
            instruction: self.program.origins[at],
        }
    }

    fn retired(&mut self) -> Retired {
        let (location, body) = (self.location(), self.program.body_of(self.thread.cpu.at));
        let defs = location.instruction.and_then(|it| body.defs.get(&it)).into_iter().flatten();
        let stores = self.sandbox.stores.replace(Vec::new()).unwrap_or_default();
        Retired {
            location,
            depth: self.thread.depth(),
            registers: defs.map(|it| it.read(&self.thread.cpu)).collect(),
            stores,
        }
    }

    /// Whether the run goes on, and no exception has left the outermost function.
    fn make_up_call(&mut self, index: usize, target: u64) -> Result<bool, BadInput> {
        let (site, convention) = (&self.program.calls[index], &self.program.processor.convention);
        let number = self.calls.len() as u32 + 1;
        let callee = self
            .program
            .image
            .name_at(target)
            .map_or_else(|| format!("{target:#x}"), |it| it.to_string());
        let arguments = site.arguments.iter().map(|it| it.read(&self.thread.cpu)).collect();
        let (location, stack) = (self.location(), self.stack_arguments(index));
        self.calls.push(Call { location, callee, arguments, stack, results: Vec::new() });

        let throws = self
            .input
            .settings
            .iter()
            .any(|it| it.calls == number && it.place == InputLocation::Throw);
        let results = match (throws, site.is_tail) {
            (true, _) => {
                convention.exception_registers.iter().filter_map(|it| self.named(it)).collect()
            }
            (false, true) => self.results(None),
            (false, false) => site.results.clone(),
        };
        if !throws {
            self.thread.finish_call(self.program, index, site.popped);
        } else if !self.thread.unwind(self.program, index) {
            return Ok(false);
        }
        results.iter().flat_map(|it| &it.fields).for_each(|&it| self.write(it, &BigInt::ZERO));
        self.apply_settings(number)?;
        self.calls[number as usize - 1].results =
            results.iter().map(|it| it.read(&self.thread.cpu)).collect();
        Ok(true)
    }

    /// Makes the settings that hold once so many calls have returned.
    fn apply_settings(&mut self, calls: u32) -> Result<(), BadInput> {
        let (processor, input) = (self.program.processor, self.input);
        let convention = &processor.convention;
        let (mut integers, mut floats) =
            (convention.integer_arguments.iter(), convention.float_arguments.iter());
        let mut stack = self.sandbox.space.stack_top;
        for setting in input.settings.iter().filter(|it| it.calls == calls) {
            let bad = |reason| BadInput { word: Setting::to_string(setting), reason };
            let no_address = || bad("that symbol has no address");
            let (value, bits) = match setting.value {
                Literal::Integer(ref number) => (number.clone(), None),
                Literal::Float(format, bits) => (bits.into(), Some(format.bits())),
                Literal::Address(address) => {
                    (self.address(address).ok_or_else(no_address)?.into(), None)
                }
            };
            let mut set = |name: &str| {
                let fields =
                    processor.named(name).ok_or_else(|| bad("the target has no such register"))?;
                let mut offset = 0;
                for &field in &fields {
                    if field.clears_above {
                        self.write(field.upwards(), &BigInt::ZERO);
                    }
                    self.write(field, &(&value >> offset));
                    offset += field.bits;
                }
                fits(&value, offset)
                    .then_some(())
                    .ok_or_else(|| bad("the value does not fit in the register"))
            };
            match setting.place {
                InputLocation::Throw => {}
                InputLocation::Register(name) => set(&name)?,
                InputLocation::NextArgument => {
                    match if bits.is_some() { floats.next() } else { integers.next() } {
                        Some(name) => set(name)?,
                        None => {
                            let bits = bits.unwrap_or(0).max(convention.pointer_bits);
                            self.store(stack, bits, &value)
                                .ok_or_else(|| bad("the value does not fit in an argument"))?;
                            stack += u64::from(bits / 8);
                        }
                    }
                }
                InputLocation::Memory { address, bits } => {
                    let address = self.address(address).ok_or_else(no_address)?;
                    self.store(address, bits, &value)
                        .ok_or_else(|| bad("the value does not fit in that width"))?;
                }
            }
        }
        Ok(())
    }

    fn address(&self, address: Address) -> Option<u64> {
        match address {
            Address::Number(number) => Some(number),
            Address::Stack(offset) => {
                Some(self.sandbox.space.stack_top.wrapping_add_signed(offset))
            }
            Address::Global(name, offset) => Some(
                self.program
                    .image
                    .address(Symbol::Global(IrName::Named(name)))?
                    .wrapping_add_signed(offset),
            ),
        }
    }

    fn write(&mut self, field: Field, value: &BigInt) {
        let mut offset = 0;
        for slice in field.slices() {
            self.thread.cpu.write(slice, Word::of_integer(value, offset));
            offset += u64::from(slice.bits);
        }
    }

    fn store(&mut self, address: u64, bits: u32, value: &BigInt) -> Option<()> {
        for offset in (0..bits).step_by(64) {
            let (bytes, word) =
                ((bits - offset).min(64) / 8, Word::of_integer(value, offset.into()));
            self.sandbox.put(address.wrapping_add((offset / 8).into()), bytes, word);
        }
        fits(value, bits).then_some(())
    }
}

/// Whether `value` is a signed or an unsigned number of so many `bits`.
fn fits(value: &BigInt, bits: u32) -> bool {
    value >> bits == BigInt::ZERO || value >> (bits - 1) == BigInt::from(-1)
}
