//! The part of the shell's language that RUN lines use.

use std::fmt;

use logos::Logos;

use super::SyntaxError;

/// Commands joined by `|`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pipeline {
    pub join: Join,
    /// Never empty.
    pub commands: Vec<Command>,
}

/// How a pipeline follows the one before it on its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Join {
    /// `;`, or the start of the line.
    Always,
    /// `&&`
    IfPassed,
    /// `||`
    IfFailed,
}

/// One program, with its arguments unquoted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub expect: Expect,
    /// What `env NAME=VALUE` sets for it.
    pub variables: Vec<(String, String)>,
    pub program: String,
    pub arguments: Vec<String>,
    pub redirections: Vec<Redirection>,
}

/// The ending that counts as a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expect {
    Success,
    /// `not`, `!`
    Failure,
    /// `not --crash`
    Crash,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Redirection {
    /// `< path`
    Read(String),
    /// `> path`, `2> path`, `>> path`
    Write { stream: Stream, path: String, append: bool },
    /// `2>&1`, `>&2`: the stream goes where the other one goes at this point.
    Merge(Stream),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Output,
    Error,
}

impl Pipeline {
    /// The commands before a final FileCheck, and that FileCheck.
    pub(crate) fn split_file_check(&self) -> (&[Command], Option<&Command>) {
        match self.commands.split_last() {
            Some((last, others)) if last.calls("FileCheck") => (others, Some(last)),
            _ => (&self.commands, None),
        }
    }
}

impl Command {
    /// Whether the program is `tool`, `tool-22` or a path to either.
    pub(crate) fn calls(&self, tool: &str) -> bool {
        let name = self.program.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
        (name.strip_suffix(".exe").unwrap_or(name).strip_prefix(tool))
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_version))
    }

    fn new(words: Vec<String>, redirections: Vec<Redirection>) -> Result<Self, SyntaxError> {
        let mut words = words.into_iter().peekable();
        let (mut expect, mut variables) = (Expect::Success, Vec::new());
        let is_assignment = |word: &String| word.contains('=') && !word.starts_with('-');
        let program = loop {
            let word = words.next().ok_or(SyntaxError::MissingCommand)?;
            match word.as_str() {
                "not" if words.next_if_eq("--crash").is_some() => expect = Expect::Crash,
                "not" | "!" if expect == Expect::Success => expect = Expect::Failure,
                "not" | "!" => expect = Expect::Success,
                "env" if words.peek().is_some_and(is_assignment) => {
                    while let Some(word) = words.next_if(is_assignment) {
                        variables.extend(word.split_once('=').map(|(a, b)| (a.into(), b.into())));
                    }
                }
                _ => break word,
            }
        };
        Ok(Self { expect, variables, program, arguments: words.collect(), redirections })
    }
}

/// The command on one line, for people to read. Variables and redirections are left out.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.expect {
            Expect::Success => "",
            Expect::Failure => "not ",
            Expect::Crash => "not --crash ",
        })?;
        f.write_str(&self.program)?;
        self.arguments.iter().try_for_each(|word| {
            if word.is_empty() || word.contains(char::is_whitespace) {
                write!(f, " {word:?}")
            } else {
                write!(f, " {word}")
            }
        })
    }
}

#[derive(Clone, Copy, Logos)]
#[logos(skip r"[ \t\r]+")]
enum Token {
    #[token("|")]
    Pipe,
    #[token(";", |_| Join::Always)]
    #[token("&&", |_| Join::IfPassed)]
    #[token("||", |_| Join::IfFailed)]
    Join(Join),
    #[token("2>&1", |_| Stream::Error)]
    #[regex("1?>&2", |_| Stream::Output)]
    Merge(Stream),
    #[regex("<|[12&]?>>?|>&")]
    Redirect,
    #[regex("&|<<|[03-9]>")]
    Unsupported,
    #[regex(r#"([^ \t\r|;&<>'"\\]|\\[^\n]|'[^']*'|"([^"\\]|\\[^\n])*")+"#)]
    Word,
}

pub(super) fn parse(line: &str) -> Result<Vec<Pipeline>, SyntaxError> {
    let mut tokens = Token::lexer(line);
    let mut pipelines = Vec::new();
    let (mut join, mut commands) = (Join::Always, Vec::new());
    let (mut words, mut redirections) = (Vec::new(), Vec::new());
    loop {
        let token = tokens.next().transpose().map_err(|()| SyntaxError::OpenQuote)?;
        let text = tokens.slice();
        match token {
            Some(Token::Word) => words.extend(unquote(text)?),
            Some(Token::Merge(stream)) => redirections.push(Redirection::Merge(stream)),
            Some(Token::Redirect) => match tokens.next() {
                Some(Ok(Token::Word)) => {
                    redirections.extend(redirect(text, unquote(tokens.slice())?.concat()));
                }
                _ => return Err(SyntaxError::MissingFile(text.to_owned())),
            },
            Some(Token::Unsupported) => return Err(SyntaxError::Unsupported(text.to_owned())),
            None if join == Join::Always
                && commands.is_empty()
                && words.is_empty()
                && redirections.is_empty() =>
            {
                return Ok(pipelines);
            }
            Some(Token::Pipe | Token::Join(_)) | None => {
                use std::mem::take;
                commands.push(Command::new(take(&mut words), take(&mut redirections))?);
                if !matches!(token, Some(Token::Pipe)) {
                    pipelines.push(Pipeline { join, commands: take(&mut commands) });
                    join = if let Some(Token::Join(next)) = token { next } else { Join::Always };
                }
            }
        }
    }
}

fn unquote(word: &str) -> Result<Vec<String>, SyntaxError> {
    // lit has no comments, and the empty quotes keep shlex from seeing one in `#x`.
    shlex::split(&format!("''{word}")).ok_or(SyntaxError::OpenQuote)
}

fn redirect(operator: &str, path: String) -> Vec<Redirection> {
    if operator == "<" {
        return vec![Redirection::Read(path)];
    }
    let stream = if operator.starts_with('2') { Stream::Error } else { Stream::Output };
    let write = Redirection::Write { stream, path, append: operator.ends_with(">>") };
    if operator.contains('&') {
        vec![write, Redirection::Merge(Stream::Error)]
    } else {
        vec![write]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_operators_from_quoted_text() {
        let line = r#"not --crash llc -O2>a -passes='r<p>|x' "b \"c" #d <%s 2>&1|FileCheck && e;"#;
        let [first, second] = &parse(line).unwrap()[..] else { panic!("expected two pipelines") };
        let llc = &first.commands[0];
        assert_eq!((llc.expect, llc.program.as_str()), (Expect::Crash, "llc"));
        assert_eq!(llc.arguments, ["-O2", "-passes=r<p>|x", "b \"c", "#d"]);
        let write = Redirection::Write { stream: Stream::Output, path: "a".into(), append: false };
        let read = Redirection::Read("%s".into());
        assert_eq!(llc.redirections, [write, read, Redirection::Merge(Stream::Error)]);
        assert!(first.commands[1].calls("FileCheck"));
        assert_eq!(second.join, Join::IfPassed);
    }

    #[test]
    fn names_what_is_wrong_with_a_line() {
        assert_eq!(parse("llc 'a"), Err(SyntaxError::OpenQuote));
        assert_eq!(parse("llc |"), Err(SyntaxError::MissingCommand));
        assert_eq!(parse("llc &&"), Err(SyntaxError::MissingCommand));
        assert_eq!(parse("not"), Err(SyntaxError::MissingCommand));
        assert_eq!(parse("llc 2>"), Err(SyntaxError::MissingFile("2>".into())));
        assert_eq!(parse("llc &"), Err(SyntaxError::Unsupported("&".into())));
    }
}
