//! Finding the place in a pipeline that a user names, and comparing places.

use super::{ALLOCATORS, FRAME_PASSES, Pipeline};
use crate::driver::llc::point::ExtensionPoint;
use crate::driver::llc::{Boundary, Error, PassInstance, Side};
use crate::support::diagnostic::did_you_mean;

/// Whether the frame has been laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::driver::llc) enum FrameState {
    Open,
    Final,
    /// No pass has the name to tell by, and the registers have been allocated.
    MaybeFinal,
}

impl Pipeline {
    /// The boundary on that side of `NAME`, `NAME,N` or an extension point.
    pub(crate) fn find(&self, side: Side, text: &str) -> Result<Boundary, Error> {
        if let Ok(point) = text.parse() {
            return self.point(point);
        }
        let (name, instance) = text.split_once(',').map_or((text, None), |(a, b)| (a, Some(b)));
        let all = self.steps.iter().map(|step| &step.pass);
        let instances: Vec<_> = all.filter(|pass| is_called(pass, name)).collect();
        let list = || instances.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        let pass = match (instance, &instances[..]) {
            (_, []) => return Err(self.unknown(name)),
            (None, [only]) => only,
            // x86 and AMDGPU allocate in rounds, each for some classes of register.
            (None, [first, .., last]) if ALLOCATORS.contains(&name) => match side {
                Side::Before => first,
                Side::After => last,
            },
            (None, many) => {
                let (count, list) = (many.len(), list());
                let why = format!("{name} runs {count} times in this compile; name one of: {list}");
                return Err(Error::refused(why));
            }
            (Some(number), _) => {
                let found = instances.iter().find(|pass| number.parse() == Ok(pass.instance));
                found.ok_or_else(|| {
                    Error::refused(format!("this compile has no {text}, only: {}", list()))
                })?
            }
        };
        Ok(Boundary { side, pass: (*pass).clone() })
    }

    /// Behind the pass that the first register allocator follows. WebAssembly and NVPTX have none.
    pub(crate) fn ahead_of_allocator(&self) -> Option<Boundary> {
        let mut neighbours = self.passes().zip(self.passes().skip(1));
        let (pass, _) = neighbours.find(|(_, next)| ALLOCATORS.contains(&&*next.name))?;
        Some(Boundary { side: Side::After, pass: pass.clone() })
    }

    /// Behind the last pass.
    pub(crate) fn end(&self) -> Result<Boundary, Error> {
        self.point(ExtensionPoint::LateAsPossible)
    }

    /// The last extension point that a compile has reached at `boundary`, or else its first.
    pub(crate) fn last_point(&self, boundary: &Boundary) -> ExtensionPoint {
        let is_reached = |point: &ExtensionPoint| {
            self.point(*point).is_ok_and(|own| matches!(self.precedes(boundary, &own), Ok(false)))
        };
        ExtensionPoint::all().filter(is_reached).last().unwrap_or(ExtensionPoint::EarlyAsPossible)
    }

    /// Whether the pass of `NAME` or `NAME,N` runs at all.
    pub(crate) fn has_pass(&self, text: &str) -> bool {
        self.steps.iter().any(|step| is_called(&step.pass, text.split(',').next().unwrap_or(text)))
    }

    fn unknown(&self, name: &str) -> Error {
        let points = ExtensionPoint::all().map(|point| -> &str { point.name() });
        let hint = did_you_mean(name, self.passes().map(|pass| &*pass.name).chain(points));
        let hint = if hint.is_empty() { "; `mirkit passes` lists its passes" } else { &hint };
        Error::refused(format!("this compile has no pass `{name}`{hint}"))
    }

    /// Whether the pass `name` has run at `boundary`.
    pub(in crate::driver::llc) fn has_run(&self, name: &str, boundary: &Boundary) -> bool {
        self.split(boundary).is_ok_and(|[done, _]| done.iter().any(|pass| is_called(pass, name)))
    }

    pub(in crate::driver::llc) fn frame_state(
        &self,
        boundary: &Boundary,
    ) -> Result<FrameState, Error> {
        let [done, rest] = self.split(boundary)?;
        let open_until = [FRAME_PASSES, ALLOCATORS, &["twoaddressinstruction"]].concat();
        Ok(if done.iter().any(|pass| FRAME_PASSES.contains(&&*pass.name)) {
            FrameState::Final
        } else if rest.iter().any(|pass| open_until.contains(&&*pass.name)) {
            FrameState::Open
        } else {
            FrameState::MaybeFinal
        })
    }

    /// Whether a compile reaches `earlier` before it reaches `later`.
    pub(in crate::driver::llc) fn precedes(
        &self,
        earlier: &Boundary,
        later: &Boundary,
    ) -> Result<bool, Error> {
        let rank =
            |boundary: &Boundary| self.split(boundary).map(|[done, _]| (done.len(), boundary.side));
        Ok(rank(earlier)? < rank(later)?)
    }
}

/// Whether `name` is that of `pass`, in this release or in another.
fn is_called(pass: &PassInstance, name: &str) -> bool {
    pass.name == name || [&pass.name, name].iter().all(|it| FRAME_PASSES.contains(it))
}
