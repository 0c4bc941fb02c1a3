//! The code of every compile of a build, as the register allocator gets it.

use super::{Coverage, Project, Survey};
use crate::driver::llc::Error;
use crate::report::code::Code;

impl Survey<'_> {
    /// What `measure` makes of each file's code after `pass`, or else ahead of the allocator.
    pub(crate) fn each_module<T: Send>(
        &self,
        project: &Project,
        pass: Option<&str>,
        measure: impl Fn(&Code) -> T + Sync,
    ) -> Result<(Vec<T>, Coverage), Error> {
        self.each(project, |unit, _, mut stages| {
            let code = stages.code_for_pressure(pass, &unit.wanted, self.listener)?;
            let code = Code { name: unit.name.to_owned(), ..code };
            let has_code = code.module.functions().next().is_some();
            Ok(has_code.then(|| measure(&code)))
        })
    }
}
