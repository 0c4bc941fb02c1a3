//! Choosing the functions to draw.

use crate::model::{Function, Module};
use crate::support::diagnostic::{did_you_mean, quote};

/// The functions with these names, or all if there are no names. An error says what the file lacks.
pub(crate) fn select<'m>(
    module: &'m Module,
    names: &[String],
) -> Result<Vec<&'m Function>, String> {
    let mut functions: Vec<_> = module.functions().collect();
    if let Some(name) = names.iter().find(|name| module.function(name).is_none()) {
        let hint = did_you_mean(name, functions.iter().map(|function| function.name().as_str()));
        return Err(format!("has no function {}{hint}", quote(name)));
    }
    functions.retain(|it| names.is_empty() || names.iter().any(|name| *name == *it.name()));
    if functions.is_empty() { Err("has no machine function".to_owned()) } else { Ok(functions) }
}
