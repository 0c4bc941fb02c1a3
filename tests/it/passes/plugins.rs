//! Plugins, linked in and loaded.

use mirkit::model::LlvmVersion;
use mirkit::pass::{Options, PassBuilder};
use mirkit::target::Target;

use super::{PROGRAM, UNTIDY, cc, opt, shared_library};
use crate::support::{Run, fixture, mirkit, read};

const BY_HAND: &str = "fixtures/formats/plugin-1.c";

/// The sample names each function, and changes nothing.
fn says_bye(plugin: &str) {
    let compile = || mirkit(["compile", "--llc", "llc-22", PROGRAM]);
    let plain = compile().run().exits(0);
    assert_eq!(plain.stderr, "");
    let run = compile().args(["--load", plugin]).run().exits(0);
    assert_eq!(run.stdout, plain.stdout);
    assert_eq!(run.stderr.matches("Bye").count(), 3);
    run.says("Bye: count\nBye: work\nBye: main\n");
    let run = opt("machine-bye", &[UNTIDY, "--load", plugin]).run().exits(0);
    assert_eq!(run.stderr, "Bye: pick\nBye: idle\n");
    assert_eq!(run.stdout, read(fixture("passes/untidy.mir")));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_sample_works_as_a_shared_library() {
    says_bye(shared_library("machine_bye").to_str().unwrap());
}

#[test]
#[ignore = "needs LLVM 22"]
#[cfg(feature = "machine-bye")]
fn the_sample_works_linked_in() {
    says_bye("machine-bye");
}

#[test]
#[ignore = "needs LLVM 22"]
fn abi_version_1_is_still_spoken() {
    let plugin = cc(BY_HAND, "plugin-1.so", &["-shared", "-fPIC"]);
    let run = mirkit(["compile", "--llc", "llc-22", PROGRAM, "--load"]).arg(&plugin).run();
    run.exits(0).says("functions: 3,").says("plugin destroyed");
    opt("hallow", &[UNTIDY, "--load"]).arg(&plugin).run().exits(2).says("did you mean `hollow`?");

    let custom = "name: f\nbody: |\n  bb.0:\n    X :: (load (s8) from custom \"Beans\")\n";
    let mut check = mirkit(["check", "-", "--target", "abacus", "--load"]);
    assert!(check.arg(&plugin).run_on(custom).exits(1).stdout.contains("Beans"));
    check.run_on(custom.replace("Beans", "Beads")).exits(0);

    // A pass and a formatter each keep the plugin alive.
    let mut builder = PassBuilder::new();
    builder.load_plugin(&plugin).unwrap();
    let (mut pipeline, formatters) =
        (builder.parse("hollow").unwrap(), builder.formatters().clone());
    drop(builder);
    let mut module = mirkit::parse(read(fixture("passes/untidy.mir"))).module;
    pipeline.run(&mut module, &Options::default()).unwrap();
    assert!(module.to_string().ends_with("  bb.0:\n    TRAP\n...\n"), "{module}");
    drop(pipeline);
    let abacus = formatters.get(&Target::new("abacus")).unwrap();
    assert_eq!(abacus.custom_value("Beads", LlvmVersion::NEWEST).unwrap().name, "Beads");
}

#[test]
#[ignore = "needs a C compiler"]
fn what_is_no_plugin_is_refused() {
    let refusal = |path: &std::path::Path| {
        let run = opt("count", &[UNTIDY, "--load"]).arg(path).run().exits(2);
        assert_eq!(run.stdout, "");
        run.says(&format!("cannot load the plugin {}", path.display()))
    };
    refusal("absent.so".as_ref()).says("No such file");
    refusal(UNTIDY.as_ref());
    let library = |name, define| cc(BY_HAND, name, &["-shared", "-fPIC", define]);
    refusal(&library("future.so", "-DABI=2")).says("ABI version 2, but this mirkit has version 1");
    refusal(&library("other.so", "-Dmirkit_plugin_abi=other")).says("it is no mirkit plugin");
}
