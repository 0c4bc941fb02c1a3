//! What a compile yields for measuring: its object, and its MIR at some places.

use super::{
    Boundary, Bridge, BridgedCompile, Compile, Error, Extent, Pipeline, Stop, Tool, unless_failed,
};

/// What clang's driver makes of `-g`.
const DEBUG_INFO: &str = "debug-info-kind";

impl Compile {
    /// Its object, even if its flags ask for assembly. `None` if they do and no object can be made,
    /// as for NVPTX.
    pub(crate) fn object(&self) -> Result<Option<Vec<u8>>, Error> {
        let flags = match self.llc.kind() {
            _ if self.flags.is_set("emit-obj") || self.flags.value("filetype") == Some("obj") => {
                return Ok(Some(self.run_with(&self.flags)?.bytes));
            }
            Tool::Llc => self.flags.clone().with("filetype", "obj"),
            Tool::Clang => self.flags.clone().for_object(),
        };
        Ok(unless_failed(self.run_with(&flags))?.map(|made| made.bytes))
    }

    /// Only its IR can tell for sure.
    pub(crate) fn may_have_debug_info(&self) -> bool {
        self.job.is_none() || self.flags.is_set(DEBUG_INFO)
    }

    /// The same compile as it would be without `-g`.
    pub(crate) fn without_debug_info(&self) -> Result<Self, Error> {
        let mut compile = self.clone();
        if let Some(kind) = self.flags.value(DEBUG_INFO) {
            compile.flags = compile.flags.without(&[&format!("-{DEBUG_INFO}={kind}")]);
        } else if self.job.is_none() {
            let options = ["-strip-debug", "-S", "--preserve-ll-uselistorder"];
            compile.source.bytes = self.llc.run_tool("opt", options, &self.source.bytes)?.bytes;
        }
        Ok(compile)
    }

    /// The whole module at each of the `boundaries`, which are in order. The bridge needs one run for
    /// all, and prints a large module far faster than llc does.
    pub(crate) fn mir_at(
        &self,
        pipeline: &Pipeline,
        boundaries: &[Boundary],
        bridge: Option<&Bridge>,
    ) -> Result<Vec<String>, Error> {
        let Some(bridge) = bridge else {
            let stop = |it: &Boundary| Ok(self.run_adding(&[it.stop_flag()])?.text().into_owned());
            return boundaries.iter().map(stop).collect();
        };
        let stops = Vec::from_iter(
            boundaries.iter().map(|it| Stop { boundary: it.clone(), functions: None }),
        );
        let mut modules = vec![String::new(); stops.len()];
        let run = BridgedCompile {
            compile: self,
            pipeline,
            stops: &stops,
            extent: Extent::IrDocumentAtLastStop,
        };
        let ir = bridge.run(&run, |visit| {
            modules[visit.stop] += visit.text;
            Ok::<_, Error>(None)
        })?;
        modules.iter_mut().for_each(|module| module.insert_str(0, &ir.text()));
        Ok(modules)
    }
}
