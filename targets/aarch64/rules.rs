//! AArch64's keys and branches, and the offsets of its plain loads and stores.

use crate::model::keys::Shape::{Bool, Unsigned};
use crate::model::keys::key;
use crate::verify::target_rules::{Branches, Checked, Content, Context, Inst, Rule, Rules};

pub(super) const RULES: Rules = Rules {
    keys: &[
        key("hasRedZone", Bool).computed(),
        key("stackSizeSVE", Unsigned).computed().only(21, 21),
        key("stackSizeZPR", Unsigned).computed().since(22),
        key("stackSizePPR", Unsigned).computed().since(22),
        key("hasStackFrame", Bool).computed().since(22),
        key("hasStreamingModeChanges", Bool).since(22),
    ],
    contents: &[
        ("stackSizeSVE", Content::WideNumber),
        ("stackSizeZPR", Content::WideNumber),
        ("stackSizePPR", Content::WideNumber),
    ],
    branches: Branches::of(
        &["B"],
        &["Bcc", "CBZW", "CBZX", "CBNZW", "CBNZX", "TBZW", "TBZX", "TBNZW", "TBNZX"],
    ),
    instruction: check_offset,
    may_reserve,
    scalable_mask: Some("csr_aarch64_sve_aapcs"),
    lane_index_bits: |cx| cx.pointer_bits(0).filter(|&bits| bits == 64),
    may_pad: |register, _| register.starts_with(['p', 'z']),
    ..Rules::NONE
};

/// The offset is the last operand. It counts accesses, or bytes in the unscaled and indexed forms.
fn check_offset(inst: &Inst) -> Checked {
    const SIZES: [&str; 14] =
        ["B", "H", "S", "D", "Q", "W", "X", "BB", "HH", "SBW", "SBX", "SHW", "SHX", "SW"];
    let form = |starts: [&str; 2], ends: &[&str], sizes: &[&str]| {
        let rest = starts.iter().find_map(|start| inst.opcode.strip_prefix(start));
        let size = rest.and_then(|rest| ends.iter().find_map(|end| rest.strip_suffix(end)));
        size.is_some_and(|size| sizes.contains(&size))
    };
    let (least, most) = match () {
        () if !inst.cx.since(20) => return Ok(()),
        () if form(["LDR", "STR"], &["ui"], &SIZES) => (0, 4095),
        () if form(["LDUR", "STUR"], &["i"], &SIZES) => (-256, 255),
        () if form(["LDR", "STR"], &["pre", "post"], &SIZES[..7]) => (-256, 255),
        () if form(["LDP", "STP"], &["i", "pre", "post"], &SIZES[2..7]) => (-64, 63),
        () => return Ok(()),
    };
    let offset = inst.description.operands.len().saturating_sub(1);
    // An offset from a stack object has yet to be resolved.
    if inst.op(offset.saturating_sub(1))?.is_frame_index() {
        return Ok(());
    }
    inst.within(Rule::Target, offset, least, most)
}

fn may_reserve(cx: &Context, register: &str) -> Option<bool> {
    let is_emulated = || cx.triple().is_some_and(|it| it.starts_with("arm64ec"));
    let is_sandboxed = || cx.triple().is_some_and(|it| it.starts_with("aarch64_lfi"));
    let has = |word| cx.definition().is_none_or(|it| it.mentions(word));
    let (kind, rest) = register.split_at_checked(1)?;
    let is_open = match ((kind, rest), rest.parse::<u32>()) {
        // Some releases keep a frame pointer only until the size of call frames is known.
        (("f", "p") | ("w", "29"), _) => true,
        (("x" | "w", _), Ok(16)) => has("speculative_load_hardening"),
        (("x" | "w", _), Ok(25..=28 | 30)) | (("l", "r"), _) if is_sandboxed() => true,
        (("x" | "w", _), Ok(27)) => has("graalcc"),
        (("x" | "w", _), Ok(28)) => is_emulated() || has("graalcc"),
        (("x" | "w", _), Ok(13 | 14 | 23 | 24)) => is_emulated(),
        (("b" | "h" | "s" | "d" | "q" | "z", _), Ok(16..)) => is_emulated(),
        _ => false,
    };
    is_open.then_some(true)
}
