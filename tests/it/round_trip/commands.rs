//! `roundtrip`, `print` and `fmt` as a user runs them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Run, fixture, mirkit, read};

const UNTIDY: &str = "name: f\nbody: |\n bb.0:\n  RET   0\n";
const TIDY: &str = "---\nname:            f\nbody:             |\n  bb.0:\n    RET 0\n...\n";

#[test]
fn roundtrip_takes_folders_and_sums_up() {
    let good = mirkit(["roundtrip", "fixtures/syntax", "fixtures/respelt"]).run().exits(0);
    assert!(good.stdout.starts_with("7 passed (5 in llc's own layout), 0 failed"), "{good:?}");
    let bad = mirkit(["roundtrip", "fixtures/invalid", "fixtures/syntax/cfi.mir"]).run().exits(1);
    assert!(
        bad.stdout.contains("3 failed") && bad.stderr.contains("instructions.mir:4:14"),
        "{bad:?}"
    );
    let missing = mirkit(["roundtrip", "absent.mir", "fixtures/syntax/cfi.mir"]).run().exits(2);
    assert!(
        missing.stdout.starts_with("1 passed") && missing.stderr.contains("cannot read absent.mir")
    );
}

#[test]
fn a_file_saved_another_way_gives_the_same_result() {
    let clean = read(fixture("syntax/keys.mir"));
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n\n{clean}\n\n"),
        clean.trim_end().to_owned(),
        clean.replace("}\n  -", "}  \n  -").replace("|\n", "| \t\n").replace("...\n", "...  \n"),
    ];
    for variant in variants {
        assert_eq!(mirkit(["print", "-"]).run_on(&variant).exits(0).stdout, variant);
        assert_eq!(mirkit(["fmt", "-"]).run_on(&variant).exits(0).stdout, clean);
    }
    let latin1 = mirkit(["fmt", "-"]).run_on(b"name: f\n# caf\xe9\n").exits(1);
    assert_eq!(latin1.stderr, "<stdin>:2:6: error: this is not UTF-8 text\n");
}

#[test]
fn write_keeps_modes_and_links_and_leaves_a_bad_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [real, link, bad] =
        ["réal.mir", "link.mir", "bad.mir"].map(|name| folder.path().join(name));
    let broken = UNTIDY.replace('0', "0 0");
    fs::write(&real, UNTIDY).unwrap();
    fs::write(&bad, &broken).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    symlink(&real, &link).unwrap();

    assert!(mirkit(["fmt", "--check"]).arg(&real).run().exits(1).stderr.contains("not formatted"));
    assert_eq!(read(&real), UNTIDY);
    mirkit(["fmt", "--write"]).args([&bad, &link]).run().exits(1);
    assert_eq!([read(&real), read(&bad)], [TIDY, &broken]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert!(link.is_symlink());
    mirkit(["fmt", "--check"]).arg(&real).run().exits(0);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn output_to_a_full_device_is_an_error() {
    let full = mirkit(["fmt", "-", "-o", "/dev/full"]).run_on(UNTIDY).exits(2);
    assert!(full.stderr.contains("No space left"), "{full:?}");
}
