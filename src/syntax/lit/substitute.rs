//! `%s`, `%t` and the other names for a test's paths.

use std::path::Path;

use super::SyntaxError;

/// What the substitutions of one test stand for.
pub(crate) struct Paths {
    /// A longer name comes before its prefixes, so that the longest match wins.
    values: Vec<(String, String)>,
}

impl Paths {
    /// For the test at the absolute path `test`, whose temporary files go in the folder `scratch`.
    pub(crate) fn new(test: &Path, scratch: &Path) -> Self {
        let text = |path: &Path| path.display().to_string();
        let folder = test.parent().unwrap_or(test);
        let name = text(Path::new(test.file_name().unwrap_or_default()));
        let temporary = scratch.join(format!("{name}.tmp"));
        let fixed = [
            ("%%", "%"),
            ("%basename_t", &name),
            ("%{s:basename}", &name),
            ("%{t:stem}", &name),
            ("%{pathsep}", if cfg!(windows) { ";" } else { ":" }),
            ("%{fs-sep}", std::path::MAIN_SEPARATOR_STR),
        ];
        let mut values = Vec::from(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let paths = [('s', test), ('S', folder), ('p', folder), ('t', &temporary), ('T', scratch)];
        for (letter, path) in paths {
            let with_slashes = text(path).replace(std::path::MAIN_SEPARATOR, "/");
            let for_sed = with_slashes.replace('@', r"\@").replace('&', r"\&");
            values.extend([
                (format!("%{letter}"), text(path)),
                (format!("%:{letter}"), with_slashes.trim_start_matches('/').to_owned()),
                (format!("%{{/{letter}:regex_replacement}}"), for_sed),
                (format!("%/{letter}"), with_slashes),
            ]);
        }
        Self { values }
    }

    /// Expands one word. Since the line is already split, a path with a space stays whole.
    pub(crate) fn expand(&self, word: &str) -> Result<String, SyntaxError> {
        let (mut expanded, mut rest) = (String::new(), word);
        while let Some(start) = rest.find('%') {
            expanded.push_str(&rest[..start]);
            rest = &rest[start..];
            let (name, value) = match self.values.iter().find(|(name, _)| rest.starts_with(name)) {
                Some((name, value)) => (name.as_str(), value.as_str()),
                None if rest.starts_with("%{") => {
                    let name = rest.split_inclusive('}').next().unwrap_or(rest);
                    return Err(SyntaxError::UnknownSubstitution(name.to_owned()));
                }
                None => ("%", "%"),
            };
            expanded.push_str(value);
            rest = &rest[name.len()..];
        }
        Ok(expanded + rest)
    }

    /// Puts the names back in place of the paths in a program's output.
    pub(crate) fn contract(&self, output: &str) -> String {
        // A test in the root folder would otherwise claim every `/`.
        let paths = ["%t", "%T", "%s", "%S"].into_iter().filter_map(|wanted| {
            self.values.iter().find(|(name, path)| name == wanted && path.len() > 1)
        });
        paths.fold(output.to_owned(), |text, (name, path)| text.replace(path, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_each_name_once() {
        let paths = Paths::new(Path::new("/a %t/b.mir"), Path::new("/tmp"));
        let expanded = paths.expand("%s,%S,%t.o,%%s,%0").unwrap();
        assert_eq!(expanded, "/a %t/b.mir,/a %t,/tmp/b.mir.tmp.o,%s,%0");
        let expanded = paths.expand("%/s,%/t,%:t,%{s:basename}%{pathsep}").unwrap();
        assert_eq!(expanded, "/a %t/b.mir,/tmp/b.mir.tmp,tmp/b.mir.tmp,b.mir:");
        assert_eq!(paths.expand("%{x}y"), Err(SyntaxError::UnknownSubstitution("%{x}".into())));
    }
}
