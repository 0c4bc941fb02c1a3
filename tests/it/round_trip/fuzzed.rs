//! Inputs that a fuzzer found a fault with.

use mirkit::json;
use mirkit::target::Formatters;

/// YAML ends a body at a line with only a directive, a tag or an anchor, which is otherwise blank.
#[test]
fn a_blank_line_between_a_body_and_a_key_is_gone_after_one_format() {
    for text in [
        "name: f\nbody: |\n  bb.0:b\r\r\r\r\r\r%YAML 1.2\r\r\r\r\r\r\rb.5:\n    JR64 '' \n  RET6\n",
        "name: f\nbody: |\n    bb.0:\n  \r\r\r\r\r!D\r\r\r\r~b.0:\n  name: \r\r\r\r\r\0ody\":\r\n",
        "4name: f\nbody: |\n\n\n\n!\n\n\ndy: |\n\n\n\n\n\n\n\n\n\n\n\n  b&a \n\n\n  f&a bb.000\x111",
        "namE: f:body\nmE: f\nbody: |\n&f2>\nbody: ",
    ] {
        let once = mirkit::format(text, None).unwrap();
        assert_eq!(mirkit::format(&once, None).unwrap(), once);
    }
}

#[test]
fn each_of_a_repeated_key_keeps_its_own_layout_in_json() {
    for keys in [
        "\0{ )dy: 92233720000000000000000\r\0{ )dy: 000\r\0{ )dy: 9223370\x0bb:.",
        "0:\n \n   f\n \n0:\n 418446744073709551615\n0:\n\n0:",
        "k: [ 1 ] # first\nk: '7'\n# above\nk: 92233720000000000000000 # third\nk~2: 1 # other",
    ] {
        let module = super::module(&format!("name: f\n{keys}\n"));
        let read =
            json::from_str(&json::to_string(&module, &Formatters::built_in(), None)).unwrap();
        assert_eq!(read, module);
        assert_eq!(read.to_canonical(), module.to_canonical());
    }
}
