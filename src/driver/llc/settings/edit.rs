//! Showing the settings of a module, and writing more into it.

use std::fmt;

use super::{DISABLE_ALL, FLAG_LIST, Merge, Metadata, NO_BUILTINS, Settings, VECTOR_LIBRARY};
use crate::driver::llc::{Error, Source};
use crate::model::Ir;
use crate::support::text::{newline, splice, with_final_newline};

impl Source {
    /// The settings of a module in text, or of the IR document of MIR.
    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        let text = String::from_utf8_lossy(&self.bytes);
        if self.is_mir() {
            return Settings::of(&crate::parse(text).module.ir().map(Ir::text).unwrap_or_default());
        }
        Settings::of(&text)
    }

    /// This module, which is text, with `settings` added to its own.
    pub(crate) fn with_settings(self, settings: &Settings) -> Result<Self, Error> {
        if self.is_mir() {
            let why = "is MIR, whose code is already selected; write the settings into its source";
            return Err(Error::refused(format!("{} {why}", self.name)));
        }
        self.demand_ir()?;
        self.demand_rewritable()?;
        let text = settings.write_into(&String::from_utf8_lossy(&self.bytes))?;
        Ok(Self::new(self.name, text.into_bytes()))
    }
}

impl Settings {
    /// `ir` with these settings added. A vector library replaces the module's.
    fn write_into(&self, ir: &str) -> Result<String, Error> {
        let own = Self::of(ir)?;
        let names = own.no_builtins.union(&self.no_builtins).map(|name| format!("!\"{name}\""));
        let names = names.collect::<Vec<_>>().join(", ");
        let library = self.vector_library.as_ref().map(|library| format!("!\"{library}\""));
        let wanted = [
            (Merge::Max, DISABLE_ALL, self.disable_all_builtins.then(|| "i32 1".to_owned())),
            (
                Merge::AppendUnique,
                NO_BUILTINS,
                (!names.is_empty()).then(|| format!("!{{{names}}}")),
            ),
            (Merge::Error, VECTOR_LIBRARY, library),
        ];

        let metadata = Metadata::of(ir);
        let numbers = metadata.nodes.keys().filter_map(|name| name[1..].parse::<u32>().ok());
        let mut next = numbers.map(u64::from).max().map_or(0, |highest| highest + 1);
        let last_list = metadata.flag_lists.last();
        let listed = last_list.into_iter().flat_map(|list| metadata.operands_at(list));
        let mut list: Vec<_> = listed.map(str::to_owned).collect();
        let (mut replacements, mut appended) = (Vec::new(), String::new());
        for (merge, key, value) in wanted {
            let Some(value) = value else { continue };
            let old = metadata.flag(key);
            let merge =
                if old.as_ref().is_some_and(|old| old.overrides) { Merge::Override } else { merge };
            let node = format!("!{{i32 {}, !\"{key}\", {value}}}", merge as u8);
            if let Some(name) = old.map(|old| old.node) {
                replacements.push((metadata.nodes[name].clone(), format!("{name} = {node}")));
            } else {
                appended += &format!("!{next} = {node}\n");
                list.push(format!("!{next}"));
                next += 1;
            }
        }
        let list = format!("{FLAG_LIST} = !{{{}}}", list.join(", "));
        match last_list {
            Some(range) => replacements.push((range.clone(), list)),
            None => appended = format!("\n{list}\n{appended}"),
        }
        Ok(with_final_newline(splice(ir, replacements)) + &appended.replace('\n', newline(ir)))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.no_builtins.iter().map(String::as_str).collect();
        let names = if names.is_empty() { "(none)".to_owned() } else { names.join(", ") };
        writeln!(f, "{DISABLE_ALL}: {}", self.disable_all_builtins)?;
        writeln!(f, "{NO_BUILTINS}: {names}")?;
        writeln!(f, "{VECTOR_LIBRARY}: {}", self.vector_library.as_deref().unwrap_or("(not set)"))
    }
}
