//! The help of the program itself, which groups the commands by their purpose.

use clap::Command;

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Every day",
        &["init", "validate", "run", "resume", "report", "compare"],
    ),
    ("Look closer", &["list", "show", "export", "history"]),
    (
        "Judge replies that exist",
        &["import", "check", "rescore", "judge", "review"],
    ),
    (
        "Plan and publish a study",
        &["plan", "merge", "verify", "unpack"],
    ),
    ("Set up", &["probe", "schema", "completions"]),
];

const NAME_WIDTH: usize = 13;

const CLOSING: &str = "\
Start with these, which need no key:
  repeval init my-suite
  repeval run my-suite

A suite is a folder of tasks and settings. A run is one file with a suite and all its replies.
`repeval COMMAND --help` explains a command.

Exit codes:
  0    done, even if answers were wrong
  1    a gate or a check failed
  2    bad usage or input
  3    stopped early, and can be resumed
  4    a fault in repeval
  5    --no-worse cannot tell
  130  interrupted";

/// clap itself can put only one heading above a program's commands.
pub(super) fn with_overview(program: Command) -> Command {
    let headings = program.get_styles().get_header();
    let names = program.get_styles().get_literal();
    let mut listing = String::new();
    for (purpose, commands) in GROUPS {
        listing += &format!("{headings}{purpose}:{headings:#}\n");
        for name in commands {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            let about = about.map(ToString::to_string).unwrap_or_default();
            listing += &format!("  {names}{name:NAME_WIDTH$}{names:#}{about}\n");
        }
        listing.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}\
         {headings}Options:{headings:#}\n{{options}}\n\n{CLOSING}\n"
    );
    program.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let program = super::super::Cli::command();
        let mut commands: Vec<_> = program.get_subcommands().map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        commands.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, commands);
    }
}
