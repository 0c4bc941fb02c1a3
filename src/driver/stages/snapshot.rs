//! A whole module, as one pass of a compile left it.

use super::{Route, Stage, Stages};
use crate::driver::llc::{Compile, Error, Listener, TRANSLATOR};
use crate::model::{Ir, Module};
use crate::report::code::Code;
use crate::report::lazy;
use crate::target::Stated;

impl Stages {
    /// The `wanted` functions after `pass`, or else as the register allocator gets them.
    pub(crate) fn code_for_pressure(
        &mut self,
        pass: Option<&str>,
        wanted: &[String],
        listener: &dyn Listener,
    ) -> Result<Code, Error> {
        let text = match pass {
            Some(_) => self.mir_after(pass, wanted, listener)?,
            None => self.mir_for_allocator(wanted, listener)?,
        };
        let mut code =
            Code::of_mir(self.outline.input.clone(), lazy::parse(text).module, self.stated());
        code.keep_functions(wanted).map_err(Error::Refused)?;
        Ok(code)
    }

    /// Without an allocator, it is the module at the end.
    fn mir_for_allocator(
        &mut self,
        wanted: &[String],
        listener: &dyn Listener,
    ) -> Result<String, Error> {
        let bridge = self.bridge(listener);
        let pipeline = match &self.route {
            Route::Compile { compile, .. } => compile.pipeline()?,
            Route::Rustc(rustc) => rustc.pipeline()?,
            Route::Log(..) => return self.mir_after(None, wanted, listener),
        };
        let boundary = pipeline.ahead_of_allocator().map_or_else(|| pipeline.end(), Ok)?;
        if let Some(compile) = self.compile() {
            return Ok(compile.mir_at(&pipeline, &[boundary], bridge.as_ref())?.remove(0));
        }
        self.mir_after(Some(&boundary.pass.to_string()), wanted, listener)
    }

    /// The target, the release and llc's flags, with which to read its MIR.
    pub(crate) fn stated(&self) -> Stated {
        let of_outline = || Stated {
            target: self.outline.target.clone(),
            llvm: Some(self.outline.release),
            ..Stated::default()
        };
        self.compile().map_or_else(of_outline, Compile::stated)
    }

    /// MIR with the `wanted` functions, or with all if none is named, after the first run of `pass`
    /// or after `NAME,N`. Without a pass, it is the last stage.
    ///
    /// In a compile by SelectionDAG, `irtranslator` stands for the reference of instruction selection.
    pub(crate) fn mir_after(
        &mut self,
        pass: Option<&str>,
        wanted: &[String],
        listener: &dyn Listener,
    ) -> Result<String, Error> {
        if pass == Some(TRANSLATOR) && self.needs_references()? {
            self.compile().map(Compile::check_module).transpose()?;
            let ir = self.ir_for_selection()?;
            let ir = ir.ok_or_else(|| {
                Error::refused("the compile gives no single module of IR to translate")
            })?;
            let mut functions =
                Vec::from_iter(self.references(&ir, wanted, listener)?.into_values());
            if functions.is_empty() {
                return Err(Error::refused("irtranslator cannot translate any such function"));
            }
            functions.sort();
            return Ok(document(Some(ir)) + &functions.concat());
        }

        let (mut latest, mut is_past) = (Vec::<Option<Stage>>::new(), false);
        let ending = self.run(wanted, listener, |step| {
            // From dumps, a pass is listed only once the first function has reached it.
            if pass.and_then(|it| step.outline.find_pass(it)).is_some_and(|it| step.pass > it) {
                is_past = true;
            } else {
                latest.resize(step.outline.functions.len(), None);
                latest[step.function] = Some(step.after.clone());
            }
            Ok::<_, Error>(())
        });
        match ending {
            Err(failure @ (Error::Crashed { .. } | Error::Failed { .. })) if is_past => {
                listener.warn(&format!("the compile did not get to its end: {failure}"));
            }
            ending => ending?,
        }
        self.outline.demand_pass(pass)?;
        let mut mir = match self.outline.ir.take() {
            Some(document) => document,
            None => document(self.ir_for_selection()?),
        };
        for stage in latest.into_iter().flatten() {
            mir += if stage.is_dump { stage.as_mir() } else { stage }.text();
        }
        Ok(mir)
    }
}

fn document(ir: Option<Ir>) -> String {
    let mut module = Module::new();
    module.set_ir(ir);
    module.to_lossless()
}
