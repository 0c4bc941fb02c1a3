//! The main `--help`, with the commands grouped by task.

use std::fmt::Write;

use clap::Command;

const TASKS: &[(&str, &[&str])] = &[
    ("Understand machine code", &["check", "run", "pressure", "diff", "cfg", "import"]),
    ("Investigate a compile", &["bisect", "validate", "trace", "passes"]),
    ("Change a compile", &["stop", "resume", "compile", "opt", "settings"]),
    ("Write and run tests", &["test", "update-checks", "simplify", "extract", "reduce"]),
    ("Keep files in shape", &["fmt", "roundtrip", "upgrade"]),
    ("Set up an editor or a fork", &["lsp", "tables"]),
    ("Plumbing", &["json", "print", "from-json", "completions", "man"]),
];

/// clap has one heading for all subcommands, so the lists go into the template.
pub(super) fn grouped(command: Command) -> Command {
    let header = *command.get_styles().get_header();
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let literal = *command.get_styles().get_literal();
    let mut tasks = String::new();
    for (task, names) in TASKS {
        _ = writeln!(tasks, "{header}{task}:{header:#}");
        for member in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) =
                (member.get_name(), member.get_about().cloned().unwrap_or_default());
            _ = writeln!(tasks, "  {literal}{name:width$}{literal:#}  {about}");
        }
        tasks.push('\n');
    }
    let usage = "{about-with-newline}\n{usage-heading} {usage}";
    command.help_template(format!(
        "{usage}\n\n{tasks}{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}
