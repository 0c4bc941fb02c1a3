//! Measuring two compiles, for `diff --compiles --stat`.
//!
//! Each compile runs for its object, and for its MIR at the end and ahead of the allocator. Only the
//! functions whose counts differ are then followed pass by pass.

mod blame;
mod sizes;

use std::collections::BTreeSet;
use std::thread;

use rustc_hash::FxHashMap;

use super::llc::{Bridge, Compile, Error, Listener};
use super::stages::{Stages, pair_functions, stand_in_name};
use crate::analysis::{Analyses, Occupancies};
use crate::model::{Function, Module};
use crate::report::lazy;
use crate::report::stat::{Figures, FunctionStat, Literals, Metric};
use crate::support::demangle;
use crate::syntax::parse::stubs::for_each_loaded;
use crate::target::Platform;
use crate::target::machine::Machine;
use crate::target::tables::TableSet;
use sizes::Sizes;

/// Each function's symbol and figures, in one compile.
type Measured = Vec<(String, Figures)>;

/// The figures of the `wanted` functions, or of all if none is named. In a build, one of the two
/// compiles may be missing.
pub(crate) fn measure_both(
    mut pair: [Option<Stages>; 2],
    wanted: &[String],
    tables: &TableSet,
    listener: &dyn Listener,
) -> Result<Vec<FunctionStat>, Error> {
    let mut sides = [None, None];
    for (side, stages) in sides.iter_mut().zip(&mut pair) {
        let Some(stages) = stages else { continue };
        let compile = stages.compile().cloned().ok_or_else(|| {
            Error::environment(
                "--stat needs the object of each compile, so it takes llc or clang and no log. For \
                 Rust, give it the IR that `rustc --emit=llvm-ir` writes",
            )
        })?;
        *side = Some((compile, stages.bridge(listener)));
    }
    let run = |side: &Option<(Compile, Option<Bridge>)>| match side {
        Some((compile, bridge)) => measure(compile, bridge.as_ref(), wanted, tables),
        None => Ok(Vec::new()),
    };
    let (old, new) = thread::scope(|scope| {
        let old = scope.spawn(|| run(&sides[0]));
        let new = run(&sides[1]);
        (old.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new)
    });
    let mut measured = [old?, new?];
    follow_renamed_set(&mut measured);
    let symbols = measured.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| it.0.clone())));
    demangle::demand_all(wanted, symbols.iter().flatten().map(String::as_str))
        .map_err(|lack| Error::refused(format!("the compile {lack}")))?;

    let pairs = pair_functions(symbols.each_ref().map(Vec::as_slice));
    let both = |pair: &[Option<usize>; 2]| [0, 1].map(|side| Some(&measured[side][pair[side]?]));
    let mut functions = Vec::from_iter(pairs.iter().map(both).map(|[old, new]| FunctionStat {
        symbol: new.or(old).map(|it| it.0.clone()).unwrap_or_default(),
        file: None,
        sides: [old, new].map(|it| it.map(|it| it.1.clone())),
        passes: Default::default(),
    }));
    if let [Some(old), Some(new)] = pair {
        blame::find_passes(&mut [old, new], &mut functions, &symbols[0], tables, listener)?;
    }
    Ok(functions)
}

fn measure(
    compile: &Compile,
    bridge: Option<&Bridge>,
    wanted: &[String],
    tables: &TableSet,
) -> Result<Measured, Error> {
    let pipeline = compile.pipeline()?;
    let boundaries =
        Vec::from_iter(pipeline.ahead_of_allocator().into_iter().chain([pipeline.end()?]));
    let mut modules = compile.mir_at(&pipeline, &boundaries, bridge)?;
    let (stated, mut next) =
        (compile.stated(), || lazy::parse(modules.pop().unwrap_or_default()).module);
    let mut measured = {
        let module = next();
        let platform = Platform::of(&module, &stated, tables);
        let literals = &Literals::of(&module);
        let mut measured =
            each_function(&module, wanted, |it| Figures::of(it, platform.machine(), literals));
        platform.machine().into_iter().for_each(|it| add_occupancy(&mut measured, &module, it));
        measured
    };
    let module = next();
    let platform = Platform::of(&module, &stated, tables);
    let mut pressures = FxHashMap::from_iter(each_function(&module, wanted, |it| {
        Figures::of_pressure(it, platform.machine())
    }));
    let nops = compile.target().backend().quirks.nops;
    let sizes = compile.object()?.ok_or("the compiler cannot write an object for this target");
    let sizes =
        sizes.and_then(|it| Sizes::of(&it, nops).or(Err("mirkit reads only ELF, Mach-O and COFF")));
    for (symbol, figures) in &mut measured {
        let pressure = pressures.remove(symbol).unwrap_or_default();
        let bytes = sizes.as_ref().map_err(|why| *why);
        let bytes = bytes
            .and_then(|it| it.get(symbol).ok_or("a private or unnamed function has no symbol"));
        figures.values.extend(pressure.values);
        figures.values.extend(bytes.as_ref().map(|&bytes| (Metric::Bytes, bytes as f64)));
        figures.unknown =
            figures.unknown.take().or(pressure.unknown).or(bytes.err().map(str::to_owned));
    }
    Ok(measured)
}

fn each_function<T: Send>(
    module: &Module,
    wanted: &[String],
    measure: impl Fn(&Function) -> T + Sync,
) -> Vec<(String, T)> {
    let functions =
        Vec::from_iter(module.functions().filter(|it| demangle::is_wanted(wanted, &it.name())));
    let mut measured = Vec::<(String, T)>::new();
    for_each_loaded(&functions, |it| (it.name().to_string(), measure(&it)), |it| measured.push(it));
    for (index, (symbol, _)) in measured.iter_mut().filter(|it| it.0.is_empty()).enumerate() {
        *symbol = stand_in_name(index);
    }
    measured
}

/// A kernel's occupancy depends on its callees, so every function is looked at.
fn add_occupancy(measured: &mut Measured, module: &Module, machine: &Machine<'_>) {
    let Some(mut occupancies) = Occupancies::new(machine, module.ir()) else { return };
    let usages =
        each_function(module, &[], |it| Some(occupancies.usage(&Analyses::new(it, machine).ok()?)));
    usages.into_iter().filter_map(|it| it.1).for_each(|usage| occupancies.record(usage));
    for (symbol, figures) in measured {
        match occupancies.of(symbol.as_str().into()) {
            Ok(it) => figures.values.extend([(Metric::Occupancy, it.waves.into())]),
            Err(why) => figures.unknown = figures.unknown.take().or(Some(why)),
        }
    }
}

/// Releases rename pressure sets, such as RISC-V's `GPR` to `GPRAll`. If each compile uses one set
/// that the other does not know, the two are the same.
fn follow_renamed_set(measured: &mut [Measured; 2]) {
    let values = |side: usize| measured[side].iter().flat_map(|it| &it.1.values);
    let [old, new] = [0, 1].map(|side| {
        let others = BTreeSet::from_iter(values(1 - side).map(|it| it.0));
        let used = values(side).filter(|it| matches!(it, (Metric::Pressure(_), 1.0..)));
        Vec::from_iter(BTreeSet::from_iter(used.map(|it| *it.0).filter(|it| !others.contains(it))))
    });
    if let ([old], [new]) = (&old[..], &new[..]) {
        for (_, Figures { values, .. }) in &mut measured[0] {
            let peak = values.remove(old);
            values.extend(peak.map(|it| (*new, it)));
        }
    }
}
