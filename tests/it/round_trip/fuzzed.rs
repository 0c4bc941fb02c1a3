//! Inputs that a fuzzer found a fault with.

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
