//! Instances of the generic opcodes.

use crate::instance::{Instance, Stage};
use crate::interpreter::Interpreter;
use crate::recording::Obstacle;

pub fn instance(
    _: &Interpreter<'_>,
    opcode: &'static str,
    seed: u32,
) -> (Instance, Option<Obstacle>) {
    let mut instance = Instance::empty(opcode, seed, Stage::Generic);
    instance.instruction = opcode.into();
    (instance, Some(Obstacle::Context))
}
