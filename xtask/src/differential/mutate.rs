//! Changing the bodies of a file, a token at a time.

use std::ops::Range;

use fastrand::Rng;

/// Words that few files have, so that copying a file's own tokens would seldom try them.
const RARE_WORDS: &str = "implicit,implicit-def,def,dead,killed,undef,internal,early-clobber,\
    debug-use,renamable,frame-setup,nsw,exact,volatile,acquire,align,_,$noreg,0x10,1.5,\"a\",\
    {,},;,(s32),(tied-def 0),/* c */";

/// 4294967295 is not among them: llc keeps it for the empty slots of its hash tables, and so reads
/// garbage for `%stack.4294967295`.
const EDGE_NUMBERS: &str = "0,1,3,007,-1,65536,2147483648,4294967296,\
    9223372036854775808,18446744073709551615,18446744073709551616";

/// A file, with the places of the tokens in its bodies.
pub struct Tokens<'t> {
    text: &'t str,
    places: Vec<Range<usize>>,
}

impl<'t> Tokens<'t> {
    /// `None` if the file has no body to speak of.
    pub fn of(text: &'t str) -> Option<Self> {
        let (mut places, mut start, mut is_in_body) = (Vec::new(), 0, false);
        for line in text.split_inclusive('\n') {
            if !line.starts_with(char::is_whitespace) {
                is_in_body = line.starts_with("body:");
            } else if is_in_body {
                let code = line.split(';').next().unwrap_or_default();
                places.extend(tokens(code).map(|it| start + it.start..start + it.end));
            }
            start += line.len();
        }
        (places.len() > 2).then_some(Self { text, places })
    }

    /// The file with one change, and the offset of that change.
    pub fn mutant(&self, rng: &mut Rng) -> (String, usize) {
        loop {
            let (place, replacement) = self.change(rng);
            if self.text[place.clone()] != replacement {
                let mut text = self.text.to_owned();
                text.replace_range(place.clone(), &replacement);
                return (text, place.start);
            }
        }
    }

    fn change(&self, rng: &mut Rng) -> (Range<usize>, String) {
        let index = rng.usize(..self.places.len() - 1);
        let (place, next) = (self.places[index].clone(), self.places[index + 1].clone());
        let (token, gap) = (&self.text[place.clone()], &self.text[place.end..next.start]);
        let all = || self.places.iter().map(|place| &self.text[place.clone()]);
        // The later kinds get past llc's parser more often, so they have more weight.
        match rng.u8(..20) {
            0 | 1 => (place, String::new()),
            2 => (place, format!("{token} {token}")),
            3 => (place.start..next.end, format!("{}{gap}{token}", &self.text[next])),
            4 => (place, one_of(all(), rng)),
            5 => (place, format!("{} {token}", one_of(all(), rng))),
            6 | 7 => (place, format!("{} {token}", one_of(RARE_WORDS.split(','), rng))),
            8 | 9 => (place.end..next.start, one_of(["", " ", "\n    "], rng)),
            10..14 => (place, one_of(all().filter(|it| kind(it) == kind(token)), rng)),
            _ => (place, with_other_number(token, rng)),
        }
    }
}

fn one_of<'a>(choices: impl IntoIterator<Item = &'a str>, rng: &mut Rng) -> String {
    rng.choice(Vec::from_iter(choices)).unwrap_or_default().to_owned()
}

/// Runs of the characters that names are made of, and any other character alone.
fn tokens(code: &str) -> impl Iterator<Item = Range<usize>> {
    let continues = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut chars = code.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|(_, c)| !c.is_whitespace())?;
        let is_name = continues(first) || "$%@&!".contains(first);
        while chars.next_if(|&(_, c)| is_name && continues(c)).is_some() {}
        Some(start..chars.peek().map_or(code.len(), |&(end, _)| end))
    })
}

/// Tokens of one kind can often stand for each other.
fn kind(token: &str) -> Option<char> {
    token.chars().next().map(|first| match first {
        '0'..='9' | '-' => '0',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        '$' | '%' | '@' | '&' | '!' => first,
        _ => ',',
    })
}

/// `token` with its first run of digits changed, if it has one.
fn with_other_number(token: &str, rng: &mut Rng) -> String {
    let (before, rest) = token.split_at(token.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = match rest[..rest.len() - after.len()].parse::<u64>() {
        Err(_) => return token.to_owned(),
        Ok(number) if rng.bool() => number.saturating_add_signed(rng.i64(-2..=2)).to_string(),
        Ok(_) => one_of(EDGE_NUMBERS.split(','), rng),
    };
    format!("{before}{number}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutant_differs_and_only_in_a_body() {
        let (head, tail) = ("name: f\nbody: |\n", "\n...\n---\nname: g\nstack:\n  - { id: 0 }\n");
        let text = format!("{head}  bb.0: ; é\n    %0:gpr = ADD $x1, -4{tail}");
        let tokens = Tokens::of(&text).unwrap();
        let spelt: Vec<_> = tokens.places.iter().map(|place| &text[place.clone()]).collect();
        assert_eq!(spelt, ["bb.0", ":", "%0", ":", "gpr", "=", "ADD", "$x1", ",", "-4"]);
        let mut rng = Rng::with_seed(1);
        for (mutant, _) in std::iter::repeat_with(|| tokens.mutant(&mut rng)).take(500) {
            assert!(mutant != text && mutant.starts_with(head) && mutant.ends_with(tail));
        }
    }
}
