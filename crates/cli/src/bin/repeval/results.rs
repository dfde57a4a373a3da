//! Prints the results that several commands share, and picks their exit codes.

use repeval::calls::EarlyStop;
use repeval::ops::{ClosingReport, RunSummary};
use repeval::scorings::Scored;
use repeval::{Error, shell};
use repeval_core::text::{count, one_line};
use repeval_report::{GateResult, GateVerdict};

use crate::console;
use crate::exit::{CommandResult, Exit};
use crate::wording::{self, GoOn};

pub(crate) fn run_summary(summary: RunSummary, go_on: &GoOn) -> CommandResult {
    match summary {
        RunSummary::Finished {
            report,
            is_worth_retrying,
        } => {
            let result = closing_report(&report);
            if is_worth_retrying {
                let command = go_on.retrying_errors().command(&report.run);
                console::say(format!("To try the errors again: {command}"));
            }
            result
        }
        RunSummary::Stopped {
            stop,
            report,
            pending,
        } => {
            if let Some(report) = report {
                // Why the run stopped matters more than its gates, or a failure to print.
                let _ = closing_report(&report);
            }
            Ok(early_stop(&stop, pending, go_on))
        }
    }
}

pub(crate) fn closing_report(report: &ClosingReport) -> CommandResult {
    console::print_verdict(&report.summary.to_text())?;
    let run = shell::quote_path(&report.run);
    console::say(format!(
        "\nFor the whole report: repeval report {run} --open"
    ));
    Ok(gates(&report.gates))
}

pub(crate) fn early_stop(stop: &EarlyStop, pending_trials: Option<u64>, go_on: &GoOn) -> Exit {
    for reason in &stop.reasons {
        console::say(wording::stop(reason, &stop.workload));
    }
    let pending = match pending_trials {
        Some(trials) => format!("{} pending. ", count(trials, "trial")),
        None => String::new(),
    };
    if let Some(command) = wording::new_run(stop, &arguments()) {
        console::say(format!("{pending}To start again: {command}"));
    } else {
        let mut command = go_on.command(&stop.workload.run);
        if stop.is_at_budget() {
            command += go_on.with_budget();
        }
        console::say(format!("{pending}To go on: {command}"));
    }
    if stop.is_interrupted() {
        Exit::Interrupted
    } else {
        Exit::Stopped
    }
}

/// What this program was given, without its own name.
fn arguments() -> Vec<String> {
    std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect()
}

pub(crate) fn gates(results: &[GateResult]) -> Exit {
    for result in results {
        let lines: Vec<String> = result.lines().iter().map(|line| one_line(line)).collect();
        console::say(lines.join("\n  "));
    }
    match results.iter().map(|result| result.verdict).max() {
        None | Some(GateVerdict::Holds) => Exit::Done,
        Some(GateVerdict::Undecided) => Exit::Undecided,
        Some(GateVerdict::Fails) => Exit::Failed,
    }
}

pub(crate) fn scored(scored: &Scored) -> Result<(), Error> {
    match scored {
        Scored::Unchanged { twin } => console::print(&format!(
            "Nothing changed: the scoring `{twin}` already has this verifier and these labels.\n"
        )),
        Scored::Added { run, name, changes } => {
            console::print(&changes.to_text())?;
            let run = shell::quote_path(run);
            let name = shell::quote(name);
            console::say(format!(
                "\nTo read it: repeval report {run} --scoring {name}"
            ));
            Ok(())
        }
    }
}
