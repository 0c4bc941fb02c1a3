//! The machine passes of one compile, and where its extension points fall among them.

mod places;
mod transforms;

pub(super) use places::FrameState;
pub(crate) use transforms::Transform;

use std::fmt;

use rustc_hash::FxHashMap;

use super::point::ExtensionPoint;
use super::{Boundary, Compile, Error, Flags, Llc, PassInstance, Side, Source};

const VERIFIER: &str = "machineverifier";
const END_OF_SELECTION: &str = "finalize-isel";

/// The pass that lays out the frame, which LLVM 23 renamed.
pub(super) const FRAME_PASSES: &[&str] = &["prologepilog", "prolog-epilog"];
pub(crate) const ALLOCATORS: &[&str] = &["greedy", "regallocbasic", "regallocfast", "regallocpbqp"];

/// Analyses that llc's verifier does not give away: they stand where it does not run, or just
/// ahead of a pass without a name.
const ANALYSES: &[&str] = &[
    "edge-bundles",
    "lazy-machine-block-freq",
    "machine-block-freq",
    "machine-loops",
    "machinedomtree",
    "machinepostdomtree",
];

/// Passes that LLVM 12 and 13 do not follow with the verifier.
const UNVERIFIED: &[&str] = &[
    "detect-dead-lanes",
    "fentry-insert",
    "funclet-layout",
    "livedebugvalues",
    "livevars",
    "localstackalloc",
    "opt-phis",
    "patchable-function",
    "phi-node-elimination",
    "processimpdefs",
    "stack-coloring",
    "stackmap-liveness",
    "twoaddressinstruction",
    "xray-instrumentation",
];

/// All that llc runs on machine functions, from instruction selection on.
#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    steps: Vec<ScheduledPass>,
    transforms: Vec<Transform>,
}

#[derive(Clone, Debug)]
struct ScheduledPass {
    pass: PassInstance,
    /// It is there for its own sake, not because the next pass needs its results.
    is_listed: bool,
    /// The verifier follows it, or follows a pass without a name that does.
    is_verified: bool,
}

impl Compile {
    /// Asks about an empty module, since only the target and the flags decide the passes.
    pub(crate) fn pipeline(&self) -> Result<Pipeline, Error> {
        Pipeline::of(&self.llc, &self.flags, self.triple.as_deref())
    }
}

impl Pipeline {
    pub(super) fn of(llc: &Llc, flags: &Flags, triple: Option<&str>) -> Result<Self, Error> {
        let module = triple.map(|triple| format!("target triple = \"{triple}\"\n"));
        let module = Source::new("an empty module", module.unwrap_or_default().into_bytes());
        let flags = flags.clone().without_side_files();
        let flags = flags.with("verify-machineinstrs", "1").with("debug-pass", "Structure");
        let made = Compile::of_parts(llc.clone(), module, flags.clone(), None).run_with(&flags)?;
        let lines = made.messages.lines().skip_while(|line| !line.contains(" -targetpassconfig"));
        let pipeline = Self::from_listing(lines);
        if pipeline.steps.is_empty() {
            return Err(Error::environment(format!(
                "{} lists no machine pass for these flags. If it runs this target under the new \
                 pass manager, which mirkit cannot follow, add -enable-new-pm=0 to llc's flags",
                llc.path().display()
            )));
        }
        Ok(pipeline)
    }

    /// Reads what `-debug-pass=Structure` prints under `-verify-machineinstrs`: a line of all the
    /// passes' names, and then a line for each title.
    pub(crate) fn from_listing<'a>(mut lines: impl Iterator<Item = &'a str>) -> Self {
        let listing = lines.next().unwrap_or_default();
        let names: Vec<_> = listing.split(' ').filter_map(|word| word.strip_prefix('-')).collect();
        let (mut steps, mut counts) = (Vec::new(), FxHashMap::<&str, usize>::default());
        let mut is_selecting = false;
        for (index, &name) in names.iter().enumerate().filter(|(_, name)| **name != VERIFIER) {
            let count = counts.entry(name).or_default();
            let pass = PassInstance { name: name.to_owned(), instance: *count };
            *count += 1;
            let is_verified = names.get(index + 1) == Some(&VERIFIER);
            is_selecting = name != END_OF_SELECTION && (is_selecting || name.ends_with("-isel"));
            let is_pass = is_verified || is_selecting || UNVERIFIED.contains(&name);
            let is_listed = is_pass && !ANALYSES.contains(&name);
            if is_listed || !steps.is_empty() {
                steps.push(ScheduledPass { pass, is_listed, is_verified });
            }
        }
        let end = steps.iter().rposition(|step| step.is_verified);
        steps.truncate(end.map_or(0, |last| last + 1));
        let transforms = transforms::read(&names, &steps, lines);
        Self { steps, transforms }
    }

    /// The passes, in order and without the analyses between them.
    pub(crate) fn passes(&self) -> impl DoubleEndedIterator<Item = &PassInstance> + Clone {
        self.steps.iter().filter(|step| step.is_listed).map(|step| &step.pass)
    }

    /// Where `point` falls: after the last generic pass before the target's own at that point.
    pub(crate) fn point(&self, point: ExtensionPoint) -> Result<Boundary, Error> {
        let last_of = |anchors: &[&str], limits: &[&str]| {
            let within = self.passes().take_while(|pass| !limits.contains(&&*pass.name));
            within.filter(|pass| anchors.contains(&&*pass.name)).last()
        };
        let anchor = match point {
            ExtensionPoint::EarlyAsPossible => last_of(&[END_OF_SELECTION], &[]),
            ExtensionPoint::PreRegAlloc => last_of(
                &[
                    "localstackalloc",
                    "dead-mi-elimination",
                    "aarch64-mi-peephole-opt",
                    "riscv-opt-w-instrs",
                    "reg-usage-propagation",
                ],
                &["detect-dead-lanes", "phi-node-elimination"],
            ),
            ExtensionPoint::PostRegAlloc => last_of(
                &[
                    "regallocfast",
                    "fasttileconfig",
                    "x86-fast-tile-config",
                    "virtregrewriter",
                    "machinelicm",
                ],
                FRAME_PASSES,
            ),
            ExtensionPoint::PreSched2 => last_of(&["postrapseudos"], &[]),
            ExtensionPoint::PreEmitPass => {
                last_of(&["xray-instrumentation", "patchable-function"], &[])
            }
            ExtensionPoint::LateAsPossible => self.passes().next_back(),
        };
        let missing = || Error::refused(format!("this target's pipeline has no {point} point"));
        Ok(Boundary { side: Side::After, pass: anchor.ok_or_else(missing)?.clone() })
    }

    /// The passes and analyses that have run at `boundary`, and those that have yet to.
    pub(super) fn split(&self, boundary: &Boundary) -> Result<[Vec<&PassInstance>; 2], Error> {
        let index = self.steps.iter().position(|step| step.pass == boundary.pass);
        let missing = || Error::refused(format!("this compile has no {}", boundary.pass));
        let index = index.ok_or_else(missing)?;
        // Analyses belong to the pass that they are run for, and some change the code.
        let its_own = self.steps[..index]
            .iter()
            .rev()
            .take_while(|step| !step.is_listed && !step.is_verified);
        let done = if boundary.side == Side::After { index + 1 } else { index - its_own.count() };
        Ok([&self.steps[..done], &self.steps[done..]]
            .map(|steps| steps.iter().map(|step| &step.pass).collect()))
    }
}

/// A pass on each line, with any extension point that follows it as a comment.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points =
            ExtensionPoint::all().filter_map(|point| Some((point, self.point(point).ok()?)));
        let points: Vec<_> = points.collect();
        for pass in self.passes() {
            writeln!(f, "{pass}")?;
            for (point, _) in points.iter().filter(|(_, boundary)| boundary.pass == *pass) {
                writeln!(f, "# extension point: {point}")?;
            }
        }
        Ok(())
    }
}
