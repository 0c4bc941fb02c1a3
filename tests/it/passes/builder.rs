//! The Rust interface.

use std::sync::{Arc, Mutex};

use mirkit::llc::{Compile, Llc, Source};
use mirkit::model::{Function, Module};
use mirkit::pass::ExtensionPoint::{EarlyAsPossible, LateAsPossible};
use mirkit::pass::{Context, Error, Options, Pass, PassBuilder, PassError};

use crate::support::{fixture, read};

type Log = Arc<Mutex<Vec<String>>>;

/// `note<TEXT>` logs each function that it sees, and its end.
struct Note(String, Log);

impl Pass for Note {
    fn run(&mut self, function: &mut Function, context: &Context<'_>) -> Result<(), PassError> {
        let point = context.point().map(|point| format!(" {point}")).unwrap_or_default();
        self.1.lock().unwrap().push(format!("{} {}{point}", self.0, function.name()));
        Ok(())
    }

    fn finish(&mut self) -> Result<(), PassError> {
        self.1.lock().unwrap().push(format!("{} ends", self.0));
        Ok(())
    }
}

fn noting() -> (PassBuilder, Log) {
    let (mut builder, log) = (PassBuilder::new(), Log::default());
    let shared = Arc::clone(&log);
    builder.register_pass("note", move |text| Ok(Note(text.to_owned(), Arc::clone(&shared))));
    (builder, log)
}

fn untidy() -> Module {
    mirkit::parse(read(fixture("passes/untidy.mir"))).module
}

#[test]
fn each_function_goes_through_every_pass_of_a_pipeline_that_outlives_its_builder() {
    let (builder, log) = noting();
    let mut pipeline = builder.parse("note<a>, note<b=1,c>").unwrap();
    drop(builder);
    pipeline.run(&mut untidy(), &Options::default()).unwrap();
    let expected = ["a pick", "b=1,c pick", "a idle", "b=1,c idle", "a ends", "b=1,c ends"];
    assert_eq!(*log.lock().unwrap(), expected);
}

#[test]
fn call_sites_follow_the_calls_that_a_pass_shifts() {
    let mut builder = PassBuilder::new();
    builder.register_fn("pad", |function, _| {
        function.cursor().insert_before("NOOP".parse()?);
        Ok(())
    });
    let text = "name: f\ncallSites:\n  - { bb: 0, offset: 0 }\nbody: |\n  bb.0:\n    CALL &g\n";
    let mut module = mirkit::parse(text).module;
    builder.parse("pad,pad").unwrap().run(&mut module, &Options::default()).unwrap();
    mirkit::assert_mir_snapshot!(module, @r"
    ---
    name:            f
    callSites:
      - { bb: 0, offset: 2 }
    body:             |
      bb.0:
        NOOP
        NOOP
        CALL &g
    ...
    ");
}

#[test]
fn builders_share_nothing() {
    let (builder, _) = noting();
    let message = |builder: &PassBuilder, text| builder.parse(text).unwrap_err().to_string();
    assert_eq!(
        message(&builder, "count,nite"),
        "in the pipeline `count,nite`, at column 7: unknown pass `nite` (did you mean `note`?)"
    );
    assert!(message(&PassBuilder::new(), "note").contains("unknown pass `note` (the passes are"));
}

#[test]
fn the_latest_parser_is_asked_first() {
    let (mut builder, _) = noting();
    builder.register_parser(|name, text| match (name, text) {
        ("note" | "count", "") => Err("taken".into()),
        _ => Ok(None),
    });
    for name in ["note", "count"] {
        assert!(builder.parse(name).unwrap_err().to_string().ends_with("taken"));
    }
    builder.parse("note<a>,print").unwrap();
}

#[test]
fn a_panic_is_an_error_that_names_the_pass_and_the_function() {
    let mut builder = PassBuilder::new();
    builder.register_fn("brittle", |function, _| panic!("{} blocks", function.blocks().count()));
    let error = builder.parse("brittle").unwrap().run(&mut untidy(), &Options::default());
    assert_eq!(
        error.unwrap_err().to_string(),
        "pass `brittle` failed on function `pick`: it panicked: 3 blocks"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn extensions_run_in_order_unless_they_decline_or_are_removed() {
    let (mut builder, log) = noting();
    let mut add = |point, text: &'static str| {
        builder.register_extension(point, move |site| {
            assert_eq!((site.target.architecture(), site.optimization_level), ("x86_64", 1));
            Ok((text != "declines").then(|| format!("note<{text}>")))
        })
    };
    add(LateAsPossible, "late");
    let [_, removed, dropped, _, kept] =
        ["first", "removed", "dropped", "declines", "second"].map(|it| add(EarlyAsPossible, it));
    assert!(!PassBuilder::new().remove_extension(removed));
    assert!(builder.remove_extension(removed) && !builder.remove_extension(removed));
    drop(builder.guard(dropped));
    let _guard = builder.guard(kept);

    let llc = Llc::find(Some("llc-22".as_ref()), None, Llc::DEFAULT_TIMEOUT).unwrap();
    let source = Source::new("program.ll", read(fixture("compile/program.ll")).into());
    let compile = Compile::new(llc, vec![source], ["-O1"]).unwrap();
    let mut options = Options::default();
    options.functions.push("work".into());
    assert_eq!(builder.compile(&compile, &options).unwrap().bytes, compile.run().unwrap().bytes);
    assert_eq!(
        log.lock().unwrap().join(", "),
        "first work early-as-possible, second work early-as-possible, late work late-as-possible, \
         first ends, second ends, late ends"
    );

    builder.register_extension(LateAsPossible, |_| panic!("oops"));
    let error = builder.compile(&compile, &options).unwrap_err();
    assert!(matches!(error, Error::Extension { point: LateAsPossible, .. }), "{error}");
}
