//! Machine code that has been read, from MIR or from a dump.

use rustc_hash::FxHashSet;

use super::diff::{Comparison, Diff};
use super::import::{Imported, Note};
use crate::model::Module;
use crate::support::demangle;
use crate::support::diagnostic::quote;
use crate::target::Stated;

#[derive(Clone)]
pub(crate) struct Code {
    /// What messages call it.
    pub name: String,
    /// Its spans refer to its `source`, in which the code has the lines that it has in the file.
    pub module: Module,
    /// What to tell `Platform`: the options, and the release that a dump shows.
    pub stated: Stated,
    /// Then the module's IR has at most a triple.
    pub is_dump: bool,
    /// Something that a dump has lost, and that its code may depend on.
    pub loss: Option<String>,
    /// It is from a log that is cut off.
    pub is_cut_off: bool,
}

impl Code {
    pub(crate) fn of_mir(name: String, module: Module, stated: Stated) -> Self {
        Self { name, module, stated, is_dump: false, loss: None, is_cut_off: false }
    }

    pub(crate) fn of_dump(name: String, imported: Imported, stated: &Stated) -> Self {
        let Imported { module, notes, is_cut_off, .. } = imported;
        let stated = Stated { llvm: Some(module.dialect()), ..stated.clone() };
        let loss = notes.iter().find(|note| note.is_warning()).map(Note::to_string);
        Self { name, module, stated, is_dump: true, loss, is_cut_off }
    }

    /// How `new` differs from it.
    pub(crate) fn diff(&self, new: &Self, comparison: Comparison, bodies_only: bool) -> Diff {
        // A dump lacks the IR and most keys, so those would all differ from those of MIR.
        let comparison = comparison.bodies_only(bodies_only || self.is_dump != new.is_dump);
        comparison.modules(&self.module, &new.module)
    }

    /// For work that finds functions by their names.
    pub(crate) fn demand_unique_names(&self) -> Result<(), String> {
        let mut names = FxHashSet::default();
        match self.module.functions().map(|it| it.name()).find(|&it| !names.insert(it)) {
            Some(name) => {
                Err(format!("{} has two functions of one name, {}", self.name, quote(&name)))
            }
            None => Ok(()),
        }
    }

    /// Drops all but the `wanted` functions, if any are named. It must have each.
    pub(crate) fn keep_functions(&mut self, wanted: &[String]) -> Result<(), String> {
        let symbols = self.module.functions().map(|function| function.name().as_str());
        demangle::demand_all(wanted, symbols).map_err(|lack| format!("{} {lack}", self.name))?;
        self.module.retain_functions(|function| demangle::is_wanted(wanted, &function.name()));
        Ok(())
    }
}
