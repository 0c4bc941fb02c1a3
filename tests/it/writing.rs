//! A write that fails or is killed loses nothing, and one that succeeds changes only the contents.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finished, Run, in_shell_after, mirkit, read};

/// Each way to replace a file, with that file.
const WRITERS: [(&str, &str); 6] = [
    ("fmt --write a.mir", "a.mir"),
    ("check --fix a.mir", "a.mir"),
    ("upgrade --to 22 --write old.mir", "old.mir"),
    ("simplify a.mir -o a.mir", "a.mir"),
    ("update-checks a.mir", "a.mir"),
    ("test --bless a.mir", "a.mir.snap"),
];

/// A folder with work for every writer.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let mir = |line: &str| {
            format!(
                "# RUN: mirkit print %S/printed.mir | FileCheck %s\n--- |\n  target triple = \"x86_64\"\n  \
                 define void @f() {{ ret void }}\n...\n---\nname: f\nlegalized: false\nbody: |\n  \
                 bb.0:\n    {line}\n...\n"
            )
        };
        for (name, text) in [
            ("a.mir", mir("$EAX = MOV32ri 1")),
            ("old.mir", mir("RETQ")),
            ("unknown.mir", mir("NO_SUCH_OPCODE")),
            ("a.mir.snap", "# mirkit snapshot, version 1\n".to_owned()),
            ("broken.mir", "name: [".to_owned()),
            ("printed.mir", "---\nname: f\nbody: |\n  bb.0:\n    NOOP\n...\n".to_owned()),
        ] {
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn contents(&self) -> Vec<(PathBuf, String)> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), read(path))).collect();
        files.sort();
        files
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = mirkit(arguments.split(' '));
        command.current_dir(&self.0);
        command
    }
}

fn says(finished: &Finished, text: &str) -> bool {
    finished.stdout.contains(text) || finished.stderr.contains(text)
}

/// Room for what the RUN line prints, and for the start of any other file. Past it, the kernel kills
/// the writer, or fails its write if it ignores that signal.
const LITTLE_ROOM: &str = "ulimit -c 0; prlimit --pid $$ --fsize=64";

#[test]
fn a_write_that_runs_out_of_room_is_an_error_and_changes_nothing() {
    for (arguments, file) in WRITERS {
        let folder = Folder::new();
        let before = folder.contents();
        let setup = format!("{LITTLE_ROOM}; trap '' XFSZ");
        let failed = in_shell_after(&setup, &folder.command(arguments)).run().exits(2);
        assert!(says(&failed, &format!("cannot write {file}: File too large")), "{failed:?}");
        assert_eq!(folder.contents(), before, "{arguments}");
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_no_trace() {
    for (arguments, _) in WRITERS {
        let folder = Folder::new();
        let before = folder.contents();
        in_shell_after(LITTLE_ROOM, &folder.command(arguments)).run().exits(-1);
        assert_eq!(folder.contents(), before, "{arguments}");
    }
}

#[test]
fn a_read_only_file_is_an_error_and_stays() {
    for (arguments, file) in WRITERS {
        let folder = Folder::new();
        let before = read(folder.path(file));
        fs::set_permissions(folder.path(file), Permissions::from_mode(0o444)).unwrap();
        assert!(says(&folder.command(arguments).run().exits(2), "read-only"), "{arguments}");
        assert_eq!(read(folder.path(file)), before, "{arguments}");
    }
}

#[test]
fn a_file_that_only_others_may_write_is_an_error_and_stays() {
    let folder = Folder::new();
    let (path, before) = (folder.path("a.mir"), folder.contents());
    fs::set_permissions(&path, Permissions::from_mode(0o464)).unwrap();
    let mut command = Command::new("setpriv");
    // The superuser may write anything, until it gives that up.
    if path.metadata().unwrap().uid() == 0 {
        command.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
    }
    command.args([env!("CARGO_BIN_EXE_mirkit"), "fmt", "--write"]).arg(&path);
    assert!(says(&command.run().exits(2), "Permission denied"));
    assert_eq!(folder.contents(), before);
}

#[test]
fn hard_links_survive_a_write_and_a_lack_of_room() {
    for (arguments, file) in WRITERS {
        let folder = Folder::new();
        let (path, twin) = (folder.path(file), folder.path("twin"));
        fs::hard_link(&path, &twin).unwrap();
        let before = read(&path);
        let setup = format!("{LITTLE_ROOM}; trap '' XFSZ");
        in_shell_after(&setup, &folder.command(arguments)).run().exits(2);
        assert_eq!(read(&twin), before, "{arguments}");

        let (unlinked, _) = (Folder::new(), folder.command(arguments).run().exits(0));
        unlinked.command(arguments).run().exits(0);
        assert_eq!(read(&twin), read(unlinked.path(file)), "{arguments}");
        assert_eq!(path.metadata().unwrap().nlink(), 2, "{arguments}");
    }
}

#[test]
fn modes_and_symbolic_links_survive() {
    for (arguments, file) in WRITERS {
        let folder = Folder::new();
        let (link, real) = (folder.path(file), folder.path("réal"));
        fs::rename(&link, &real).unwrap();
        symlink("réal", &link).unwrap();
        fs::set_permissions(&real, Permissions::from_mode(0o751)).unwrap();
        let (before, count) = (read(&real), folder.contents().len());

        folder.command(arguments).run().exits(0);
        assert_ne!(read(&real), before, "{arguments}");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o751, "{arguments}");
        assert!(link.is_symlink() && folder.contents().len() == count, "{arguments}");
    }
}

#[test]
fn output_follows_links_to_a_file_that_is_yet_to_be_made_but_not_round_a_loop() {
    let folder = Folder::new();
    let links = [("first", "second"), ("second", "new.mir"), ("here", "there"), ("there", "here")];
    links.iter().for_each(|(link, to)| symlink(to, folder.path(link)).unwrap());
    folder.command("print a.mir -o first").run().exits(0);
    assert_eq!(read(folder.path("new.mir")), read(folder.path("a.mir")));
    folder.command("print a.mir -o here").run().exits(2);
    assert!(links.iter().all(|(link, _)| folder.path(link).is_symlink()));
}

/// The commands that print, each with its exit status.
const PRINTERS: [(&str, i32); 14] = [
    ("print a.mir", 0),
    ("fmt a.mir", 0),
    ("roundtrip a.mir", 0),
    ("json a.mir", 0),
    ("check a.mir", 1),
    ("diff a.mir old.mir", 1),
    ("simplify a.mir", 0),
    ("extract --function f a.mir", 0),
    ("upgrade --to 22 old.mir", 0),
    ("opt --passes renumber a.mir", 0),
    ("cfg a.mir", 0),
    ("test a.mir", 1),
    ("completions bash", 0),
    ("man", 0),
];

#[test]
fn a_closed_pipe_ends_quietly_and_hides_no_finding() {
    let folder = Folder::new();
    for (arguments, code) in PRINTERS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = folder.command(arguments).stdout(writer).run().exits(code);
        // `check` says how to mend what it found.
        assert!(ended.stderr.lines().all(|line| line.contains("`--fix`")), "{ended:?}");
    }
    // With a file on standard output, the findings go to standard error.
    for arguments in ["test --junit - a.mir", "check --fix -", "upgrade --to 22 unknown.mir"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let input = read(folder.path("unknown.mir"));
        let ended = folder.command(arguments).stdout(writer).run_on(input).exits(1);
        assert!(!ended.stderr.is_empty() && !says(&ended, "pipe"), "{ended:?}");
    }
}

#[test]
fn a_full_standard_output_is_an_error() {
    let folder = Folder::new();
    for (arguments, _) in PRINTERS {
        let full = fs::File::create("/dev/full").unwrap();
        assert!(says(&folder.command(arguments).stdout(full).run().exits(2), "No space left"));
    }
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let folder = Folder::new();
    for arguments in ["check a.mir", "diff a.mir old.mir", "fmt broken.mir", "--help"] {
        let has_colour = |no_color: Option<&str>| {
            let line = format!("\"$MIRKIT\" {arguments}");
            let mut terminal = Command::new("script");
            terminal.args(["--quiet", "--command", &line, "/dev/null"]).current_dir(&folder.0);
            terminal.env_clear().env("MIRKIT", env!("CARGO_BIN_EXE_mirkit")).env("TERM", "xterm");
            terminal.envs(no_color.map(|value| ("NO_COLOR", value))).run().stdout.contains("\x1b[")
        };
        assert_eq!([None, Some("1")].map(has_colour), [true, false], "{arguments}");
    }
}

#[test]
fn a_hangup_ends_a_run_unless_it_is_ignored() {
    let folder = Folder::new();
    for (disposition, test, code) in [
        (
            "--ignore-signal=HUP",
            "[ -e hit ] || { kill -HUP $PPID; sleep 0.2; }; touch hit; true",
            0,
        ),
        ("--default-signal=HUP", "kill -HUP $PPID; sleep 60; true", 2),
    ] {
        let mut command = Command::new("env");
        command.args([
            disposition,
            env!("CARGO_BIN_EXE_mirkit"),
            "reduce",
            "a.mir",
            "--test",
            test,
        ]);
        assert_eq!(
            says(&command.current_dir(&folder.0).run().exits(code), "interrupted"),
            code == 2
        );
    }
}

#[test]
#[ignore = "needs LLVM 22 and user namespaces"]
fn a_full_temporary_folder_is_not_blamed_on_llc() {
    let (folder, small) = (Folder::new(), tempfile::tempdir().unwrap());
    let run_line = "; RUN: llc -o - %s | FileCheck %s\n; CHECK: .text\n";
    fs::write(
        folder.path("big.ll"),
        format!("{run_line}@g = global [900000 x i8] zeroinitializer, section \"a\"\n")
            .replace("llc", "llc -filetype=obj"),
    )
    .unwrap();
    let mount = "mount -t tmpfs -o size=64k tmpfs \"$TMPDIR\" && exec \"$0\" \"$@\"";
    for arguments in
        ["test big.ll", "update-checks big.ll", "compile big.ll -o a.o -- -filetype=obj"]
    {
        let mut command = Command::new("unshare");
        command
            .args(["-rm", "sh", "-c", mount, env!("CARGO_BIN_EXE_mirkit")])
            .args(arguments.split(' '));
        command.current_dir(&folder.0).env("TMPDIR", small.path()).env("LLC", "llc-22");
        let failed = command.env("MIRKIT_CACHE", folder.path("cache")).run().exits(2);
        assert!(says(&failed, "Set $TMPDIR to a folder with room"), "{failed:?}");
    }
}
