//! Runs the tutorial and the guides as a reader would, and holds their output against the real one.

use std::fs;

use super::{Page, run_in_shell};
use crate::support::{Project, copy_folder, repository};

const PROMPT: &str = "$ ";
const ANYTHING: char = '…';
const ASKS_FOR_THE_EXIT_CODE: &str = "echo $?";

/// A command, and what the page shows below it.
struct Step<'a> {
    command: &'a str,
    shown: Vec<&'a str>,
    exit_code: i32,
}

#[test]
fn every_session_prints_what_the_manual_shows() {
    let mut step_count = 0;
    for page in Page::all() {
        let project = clone_of_the_examples();
        let mut folder = "";
        for step in steps(&page) {
            if let Some(next) = step.command.strip_prefix("cd ") {
                folder = next;
                continue;
            }
            let output = run_in_shell(&project, folder, &format!("{} 2>&1", step.command));
            let place = format!(
                "{}: {}\n{}",
                page.path.display(),
                step.command,
                output.stdout
            );
            assert_eq!(output.code, Some(step.exit_code), "{place}");

            let mut printed = output.stdout.lines();
            for shown in step.shown {
                assert!(
                    printed.any(|line| fits(line, shown)),
                    "{place}\nlacks: {shown}"
                );
            }
            step_count += 1;
        }
    }
    assert!(step_count > 25, "{step_count}");
}

fn clone_of_the_examples() -> Project {
    let project = Project::empty();
    copy_folder(&repository("docs/examples"), &project.path("docs/examples"));
    project.write(
        "runs/example.db",
        fs::read(repository("runs/example.db")).unwrap(),
    );
    project
}

fn steps(page: &Page) -> Vec<Step<'_>> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    let mut lines = page.lines("console");
    while let Some(line) = lines.next() {
        match line.strip_prefix(PROMPT) {
            Some(ASKS_FOR_THE_EXIT_CODE) => {
                steps.last_mut().unwrap().exit_code = lines.next().unwrap().parse().unwrap();
            }
            Some(command) => steps.push(Step {
                command,
                shown: Vec::new(),
                exit_code: 0,
            }),
            None if line.chars().eq([ANYTHING]) => {}
            None => steps.last_mut().unwrap().shown.push(line),
        }
    }
    steps
}

fn fits(line: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once(ANYTHING) else {
        return line == shown;
    };
    let Some(line) = line.strip_prefix(start) else {
        return false;
    };
    let mut ends = line
        .char_indices()
        .map(|(index, _)| index)
        .chain([line.len()]);
    ends.any(|end| fits(&line[end..], rest))
}
