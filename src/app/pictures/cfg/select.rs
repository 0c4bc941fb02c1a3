//! Choosing the functions to draw.

use crate::model::{Function, Module};
use crate::support::demangle;

/// The functions with these names, or all if there are no names. An error says what the file lacks.
pub(crate) fn select<'m>(
    module: &'m Module,
    names: &[String],
) -> Result<Vec<&'m Function>, String> {
    let mut functions: Vec<_> = module.functions().collect();
    demangle::demand_all(names, functions.iter().map(|function| function.name().as_str()))?;
    functions.retain(|function| demangle::is_wanted(names, &function.name()));
    if functions.is_empty() { Err("has no machine function".to_owned()) } else { Ok(functions) }
}
