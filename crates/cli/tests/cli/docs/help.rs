//! Holds each command's help against the manual, and against the flags that exist.

use super::Page;
use crate::support::Project;

#[test]
fn every_command_is_in_the_manual_and_has_examples_whose_flags_exist() {
    let project = Project::empty();
    let pages = Page::all();
    let manual = pages
        .iter()
        .find(|page| page.path.ends_with("commands.md"))
        .unwrap();

    // The empty command is the program itself.
    let mut unvisited = vec![String::new()];
    let mut example_count = 0;
    while let Some(command) = unvisited.pop() {
        let help = project.ok(&format!("{command} -h")).stdout;
        for name in subcommands(&help) {
            unvisited.push(format!("{command} {name}").trim().to_owned());
        }

        let is_in_manual = manual.text.contains(&format!("`{command}"));
        assert!(is_in_manual, "commands.md lacks {command}");
        let has_example = help.contains(&format!("\n  repeval {command}"));
        assert!(has_example, "{command} has no example");

        for arguments in examples(&help) {
            // Arguments are checked in order, so this fails on any that comes before.
            project.ok(&format!("{arguments} -h"));
            example_count += 1;
        }
    }
    assert!(example_count > 25, "{example_count}");
}

/// The program lists them under several headings, and a command under one.
fn subcommands(help: &str) -> Vec<&str> {
    let listing = match (
        help.split_once("Every day:\n"),
        help.split_once("Commands:\n"),
    ) {
        (Some((_, rest)), _) => rest.split_once("Options:").unwrap().0,
        (_, Some((_, rest))) => rest.split_once("\n\n").unwrap().0,
        _ => "",
    };
    listing
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect()
}

/// The arguments of each example, without what a shell would take away.
fn examples(help: &str) -> impl Iterator<Item = String> {
    help.lines()
        .filter_map(|line| line.strip_prefix("  repeval "))
        .map(|example| example.split(" > ").next().unwrap().replace('\'', ""))
}
