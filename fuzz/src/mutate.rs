//! Changes to whole lines and words. Few of libFuzzer's own get past the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;

const NUMBERS: [&str; 9] = ["0", "1", "2", "3", "8", "64", "65536", "4294967295", "-1"];

/// For `fuzz_mutator!`. One change in four is left to libFuzzer.
pub fn words(bytes: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let text = str::from_utf8(&bytes[..size]).ok().filter(|_| random.u8(..4) > 0);
    match text.and_then(|text| changed(text, &mut random)).filter(|it| it.len() <= max_size) {
        Some(text) => {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => fuzzer_mutate(bytes, size, max_size),
    }
}

fn changed(text: &str, random: &mut Rng) -> Option<String> {
    let is_by_line = random.u8(..3) == 0;
    let mut pieces: Vec<_> = match is_by_line {
        true => text.split_inclusive('\n').collect(),
        false => words_and_gaps(text),
    };
    let is_chosen = |at: &usize| is_by_line || pieces[*at].starts_with(is_in_word);
    let places: Vec<_> = (0..pieces.len()).filter(is_chosen).collect();
    let at = *random.choice(&places)?;
    // A register takes the place of a register, and an opcode that of an opcode.
    let alike: Vec<_> = places.iter().filter(|&&it| kind(pieces[it]) == kind(pieces[at])).collect();
    let other = **random.choice(&alike)?;
    match random.u8(..5) {
        0 => drop(pieces.remove(at)),
        1 => pieces.swap(at, other),
        2 if is_by_line => pieces.insert(at, pieces[other]),
        2 | 3 if kind(pieces[at]) == Some('0') => pieces[at] = random.choice(NUMBERS)?,
        _ => pieces[at] = pieces[other],
    }
    Some(pieces.concat())
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '$' | '%')
}

fn words_and_gaps(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = text.find(|c| is_in_word(c) != is_in_word(first)).unwrap_or(text.len());
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    pieces
}

fn kind(piece: &str) -> Option<char> {
    piece.chars().next().map(|first| match first {
        '0'..='9' => '0',
        'A'..='Z' => 'A',
        'a'..='z' => 'a',
        sigil => sigil,
    })
}
