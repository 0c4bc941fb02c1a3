//! `%s`, `%t` and the other names for a test's paths.

use std::path::Path;

use super::SyntaxError;

/// What the substitutions of one test stand for.
pub(crate) struct Paths {
    /// A name comes before any that it starts with.
    values: Vec<(&'static str, String)>,
}

impl Paths {
    /// For the test at the absolute path `test`, whose temporary files go in the folder `scratch`.
    pub(crate) fn new(test: &Path, scratch: &Path) -> Self {
        let text = |path: &Path| path.display().to_string();
        let folder = text(test.parent().unwrap_or(test));
        let name = text(Path::new(test.file_name().unwrap_or_default()));
        let temporary = text(&scratch.join(format!("{name}.tmp")));
        let values = vec![
            ("%%", "%".to_owned()),
            ("%basename_t", name),
            ("%s", text(test)),
            ("%S", folder.clone()),
            ("%p", folder),
            ("%t", temporary),
            ("%T", text(scratch)),
        ];
        Self { values }
    }

    /// Expands one word. Since the line is already split, a path with a space stays whole.
    pub(crate) fn expand(&self, word: &str) -> Result<String, SyntaxError> {
        let (mut expanded, mut rest) = (String::new(), word);
        while let Some(start) = rest.find('%') {
            expanded.push_str(&rest[..start]);
            rest = &rest[start..];
            let (name, value) = match self.values.iter().find(|(name, _)| rest.starts_with(name)) {
                Some((name, value)) => (*name, value.as_str()),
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
            self.values.iter().find(|(name, path)| *name == wanted && path.len() > 1)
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
        assert_eq!(paths.expand("%{x}y"), Err(SyntaxError::UnknownSubstitution("%{x}".into())));
    }
}
