//! Source lines in a trace, and which files a page holds.

use std::fs;

use serde_json::Value;

use super::trace_clang;
use crate::support::{Run, llvm, mirkit};

#[test]
#[ignore = "needs clang 22"]
fn text_names_the_line_of_an_instruction_and_the_call_that_inlined_it() {
    let text = trace_clang("text", "spilling.c", "--target=x86_64-linux -O2 -g");
    let ending =
        "  ; fixtures/compile/spilling.h:3:17, inlined at fixtures/compile/spilling.c:13:10";
    for sign in ['+', '-'] {
        let mut rotations =
            text.lines().filter(|it| it.starts_with(sign) && it.contains(" ROL64ri ")).peekable();
        assert!(rotations.peek().is_some());
        rotations.for_each(|line| assert!(line.ends_with(ending), "{line}"));
    }
}

#[test]
#[ignore = "needs clang 22"]
fn a_page_holds_only_the_files_that_were_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let clang = |words: &str| {
        let mut clang = llvm("clang", 22);
        clang.args(["--target=x86_64-linux", "-S", "-o", "-", "main.c"]).args(words.split(' '));
        clang.current_dir(&folder).run().exits(0)
    };
    // Why the page lacks its one file, if it does.
    let omission = |words: &str| {
        let page =
            mirkit(["trace"]).args(words.split(' ')).current_dir(&folder).run().exits(0).stdout;
        let index =
            page.split_once("application/json\">").unwrap().1.split_once("</script>").unwrap().0;
        let index: Value = serde_json::from_str(index).unwrap();
        let [file] = &index["compiles"][0]["files"].as_array().unwrap()[..] else {
            panic!("{index}")
        };
        assert_eq!(file["chunk"].is_null(), file["omission"].is_string());
        file["omission"].as_str().unwrap_or_default().to_owned()
    };
    write("main.c", "int twice(int x) { return 2 * x; }\n");
    write("secret.c", "const char *key = \"1234\";\n");
    let (summed, unsummed) =
        (clang("-gdwarf-5 -emit-llvm").stdout, clang("-gdwarf-4 -emit-llvm").stdout);
    write("own.ll", &summed);
    write("forged.ll", &summed.replace("main.c", "secret.c"));
    write("unsummed.ll", &unsummed.replace("main.c", "secret.c"));
    write("forged.log", &clang("-g -mllvm -print-after-all").stderr.replace("main.c", "secret.c"));

    assert_eq!(omission("-- clang-22 -gdwarf-4 -c main.c"), "");
    assert_eq!(omission("--no-bridge -- clang-22 -g -c main.c"), "");
    assert_eq!(omission("--llc llc-22 own.ll"), "");
    assert!(omission("--llc llc-22 forged.ll").contains("secret.c: it has changed"));
    assert!(omission("--llc llc-22 unsummed.ll").contains("secret.c: the input has no checksum"));
    assert!(omission("forged.log").contains("secret.c: the input has no checksum"));
    fs::remove_file(folder.path().join("main.c")).unwrap();
    assert!(omission("--llc llc-22 own.ll").contains("main.c: No such file"));
}
