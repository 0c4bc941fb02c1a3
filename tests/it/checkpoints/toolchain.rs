//! An LLVM that is built again, renames a pass, or changes its pass manager.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Stdio;

use super::edits::edit_work;
use super::{CHECKPOINT, Desk, OBJECT, OUTPUT};
use crate::support::{Run, llvm};

#[test]
#[ignore = "needs LLVM 22"]
fn a_rebuilt_llc_gets_a_new_bridge_if_its_headers_have_changed() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let stop_after_build = |number: &str, header: &str| {
        desk.script("llc", &format!("exec llc-22 \"$@\" # build {number}"));
        desk.write("fork.h", header);
        let compiler = format!("c++ -Wfatal-errors -include {}", desk.path("fork.h").display());
        let mut stop = desk.command("stop --llc ./llc --after finalize-isel in.ll");
        stop.env("CXX", compiler).run().exits(0).stderr
    };
    assert_eq!(stop_after_build("1", ""), "");
    assert_eq!(stop_after_build("22", "// Only a comment.\n"), "");
    // A build that fails at once shows as well as a whole one that the old plugin is not used.
    let messages = stop_after_build("333", "static_assert(false, \"the new header\");\n");
    assert!(messages.contains("building the bridge") && messages.contains("the new header"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn waiting_for_another_build_of_the_bridge_is_said() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let filled = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let names = fs::read_dir(&filled).unwrap().map(|it| it.unwrap().file_name().into_string());
    let plugins: Vec<_> = names.flatten().filter(|name| name.ends_with(".sum")).collect();
    let lock = |name: &String| File::create(desk.path(name).with_extension("lock")).unwrap();
    let locks: Vec<_> = plugins.iter().map(lock).inspect(|file| file.lock().unwrap()).collect();

    let mut resume = desk.command(&format!("resume {CHECKPOINT} -o {OUTPUT}"));
    resume.env("MIRKIT_CACHE", desk.folder.path()).stderr(Stdio::piped());
    let mut waiting = resume.spawn().unwrap();
    let mut messages = BufReader::new(waiting.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(messages.next().unwrap().contains("waiting while another mirkit builds the bridge"));
    for name in plugins.iter().flat_map(|name| [name.clone(), name.replace(".sum", ".so")]) {
        fs::copy(filled.join(&name), desk.path(&name)).unwrap();
    }
    drop(locks);
    assert!(waiting.wait().unwrap().success() && messages.next().is_none());
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_frame_is_guarded_whatever_its_pass_is_called() {
    let desk = Desk::with("program.ll");
    for (name, words) in [("prolog-epilog", "has been laid out"), ("own-frame", "may have been")] {
        let rename = format!("sed 's/ -prologepilog / -{name} /' messages >&2");
        desk.script("llc", &format!("llc-22 \"$@\" 2>messages\nended=$?\n{rename}\nexit $ended"));
        for (place, is_late) in [("postrapseudos", true), ("finalize-isel", false)] {
            desk.stop(&format!("--llc ./llc --after {place}"), OBJECT);
            edit_work(&desk, "stack:           []", "stack: [ { id: 0, size: 640 } ]");
            if is_late {
                desk.refusal("--llc ./llc", words);
            } else {
                desk.resume("--llc ./llc").exits(0);
                assert!(desk.output() != desk.uninterrupted(OBJECT));
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_new_pass_manager_is_refused_and_can_be_turned_off() {
    let desk = Desk::with("program.ll");
    let stop = format!("stop --after finalize-isel in.ll -o {CHECKPOINT}");
    let message = desk.mirkit(&format!("{stop} -- -enable-new-pm")).exits(2).stderr;
    assert!(message.contains("only under the legacy pass manager"), "{message}");

    desk.script("llc", "exec llc-22 -enable-new-pm \"$@\"");
    let message = desk.mirkit(&format!("{stop} --llc ./llc")).exits(2).stderr;
    assert!(message.contains("add -enable-new-pm=0"), "{message}");
    desk.stop("--after finalize-isel --llc ./llc", &format!("{OBJECT} -enable-new-pm=0"));
    desk.resume("--llc ./llc").exits(0);
    assert!(desk.output() == desk.uninterrupted(OBJECT));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_damaged_bridge_is_built_again() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    for entry in fs::read_dir(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).unwrap() {
        let path = entry.unwrap().path();
        let Ok(mut bytes) = fs::read(&path) else { continue };
        if path.extension().is_some_and(|it| it == "so") {
            bytes.truncate(bytes.len() / 2);
        }
        fs::write(desk.folder.path().join(path.file_name().unwrap()), bytes).unwrap();
    }
    // To see that the build starts is enough, and much quicker.
    desk.script("c++", "case \"$*\" in *-shared*) exit 1;; esac\nexec c++ \"$@\"");
    let mut trace = desk.command("trace --format text in.ll");
    let done = trace.env("MIRKIT_CACHE", desk.folder.path()).env("CXX", desk.path("c++")).run();
    assert!(done.exits(0).stderr.contains("since the cache's copy is damaged"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_paths_of_llvm_and_of_the_compiler_may_have_spaces() {
    let desk = Desk::with("program.ll");
    desk.stop("--after finalize-isel", OBJECT);
    let prefix = llvm("llvm-config", 22).arg("--prefix").run().exits(0).stdout;
    let (real, own) = (Path::new(prefix.trim()), desk.path("my llvm"));
    fs::create_dir_all(own.join("bin")).unwrap();
    // llvm-config names the folders around itself.
    fs::copy(real.join("bin/llvm-config"), own.join("bin/llvm-config")).unwrap();
    ["include", "lib"].iter().for_each(|it| symlink(real.join(it), own.join(it)).unwrap());
    desk.script("my llvm/bin/llc", "exec llc-22 \"$@\"");
    desk.script("my llvm/bin/c++", "exec c++ \"$@\"");
    let mut stop = desk.command("stop --after finalize-isel in.ll");
    stop.env("LLC", own.join("bin/llc")).env("CXX", own.join("bin/c++"));
    assert_eq!(stop.run().exits(0).stderr, "");
}
