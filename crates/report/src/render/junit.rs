//! JUnit XML: a test suite for each row, and a test case for each trial. Gates come first.

use std::collections::HashMap;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite, XmlString};
use repeval_core::{Cause, Experiment, Status};
use repeval_storage::{Outcome, RunFile};

use super::printable_in_markup;
use crate::figures::Row;
use crate::sections::{corrected, retried};
use crate::wording::{caveats, imported};
use crate::{Error, GateResult, Report};

/// The name of the test suite that has a case for each gate.
const GATES: &str = "gates";

/// quick-junit drops tabs, so this stands for them until the XML is written. No text holds one of
/// its own, since [`printable_in_markup`] replaces it.
const TAB_STAND_IN: &str = "\u{ffff}";

/// Trials are read in their shuffled order, and written in this one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    cell: usize,
    task: usize,
    repeat: u32,
}

/// A trial, in a fraction of the memory that its [`TestCase`] takes.
struct Trial {
    place: Place,
    /// `None` for a success.
    status: Option<Box<TestCaseStatus>>,
}

/// What test cases are called.
struct Names {
    /// `MODEL.CONDITION`, for each cell.
    classes: Vec<XmlString>,
    /// `FAMILY/ID`, by the task's index.
    tasks: HashMap<usize, String>,
}

pub(super) fn render(report: &Report, run: &RunFile) -> Result<String, Error> {
    let names = Names::read(report, run)?;
    let mut junit = quick_junit::Report::new(xml_text(&title(report)));
    if !report.gates.is_empty() {
        let mut suite = TestSuite::new(GATES);
        suite.add_test_cases(report.gates.iter().map(gate_case));
        junit.add_test_suite(suite);
    }
    for (row, mut trials) in report.rows.iter().zip(trials_by_row(report, run)?) {
        if trials.is_empty() {
            continue;
        }
        trials.sort_by_key(|trial| trial.place);
        let mut suite = TestSuite::new(xml_text(&row.title()));
        suite.add_properties(properties(report, row));
        suite.add_test_cases(trials.into_iter().map(|trial| test_case(trial, &names)));
        junit.add_test_suite(suite);
    }
    Ok(to_xml(&junit))
}

fn title(report: &Report) -> String {
    if report.scoring.is_post_hoc() {
        format!("{} (scoring {}, post hoc)", report.run, report.scoring.name)
    } else {
        report.run.clone()
    }
}

fn gate_case(gate: &GateResult) -> TestCase {
    let lines = gate.lines();
    let grounds = xml_text(&lines.join("\n"));
    let mut status = TestCaseStatus::success();
    if !gate.holds() {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(xml_text(&lines.join(" ")));
    }
    let mut case = TestCase::new(xml_text(&gate.gate), status);
    case.set_classname(GATES);
    case.set_system_out(grounds);
    case
}

/// What a row's test cases do not show, though it bears on their results.
fn properties(report: &Report, row: &Row) -> Vec<Property> {
    let mut properties = Vec::new();
    let warnings = [
        Vec::from_iter(caveats::subset(report)),
        corrected::warnings(report),
        caveats::cut_prompts(report),
        caveats::drafted_labels(report),
    ];
    for warning in warnings.concat() {
        properties.push(Property::new("warning", xml_text(&warning)));
    }
    if let Some(import) = &report.experiment.import {
        properties.push(Property::new("origin", xml_text(&imported::origin(import))));
        for warning in imported::warnings(report) {
            properties.push(Property::new("warning", xml_text(&warning)));
        }
    }
    if let Some(text) = corrected::of_row(row) {
        properties.push(Property::new("success_corrected", xml_text(&text)));
    }
    if let Some(mut text) = retried::sentences(row) {
        for error in retried::errors(row) {
            text += &format!(" {error}");
        }
        properties.push(Property::new("retried", xml_text(&text)));
    }
    properties
}

fn trials_by_row(report: &Report, run: &RunFile) -> Result<Vec<Vec<Trial>>, Error> {
    let mut rows = Vec::new();
    rows.resize_with(report.rows.len(), Vec::new);
    run.each_outcome(report.scoring.id, |outcome| {
        let place = Place {
            cell: outcome.cell,
            task: outcome.task,
            repeat: outcome.repeat,
        };
        let status = status_unless_success(&outcome).map(Box::new);
        rows[report.row_of(place.cell, place.task)].push(Trial { place, status });
        Ok::<_, Error>(())
    })?;
    Ok(rows)
}

fn test_case(trial: Trial, names: &Names) -> TestCase {
    let Place { cell, task, repeat } = trial.place;
    let task = names.tasks.get(&task).map_or("", String::as_str);
    let status = match trial.status {
        Some(status) => *status,
        None => TestCaseStatus::success(),
    };
    let mut case = TestCase::new(xml_text(&format!("{task} #{repeat}")), status);
    case.classname = Some(names.classes[cell].clone());
    case
}

fn status_unless_success(outcome: &Outcome) -> Option<TestCaseStatus> {
    if outcome.status == Status::Pending {
        let mut skipped = TestCaseStatus::skipped();
        skipped.set_message("pending");
        return Some(skipped);
    }
    if outcome.verdicts.success() {
        return None;
    }

    let mut titles = Vec::new();
    let mut description = String::new();
    for finding in outcome.findings.iter().filter(|finding| !finding.tolerated) {
        let title = finding.title();
        description += &format!("{title}: {}\n", finding.message);
        titles.push(title);
    }
    description += &format!("trial {}", outcome.id);

    let mut status = TestCaseStatus::non_success(failure_or_error(outcome));
    status.set_message(xml_text(&titles.join(", ")));
    status.set_description(xml_text(&description));
    Some(status)
}

/// A failure is the model's, and an error is not.
fn failure_or_error(outcome: &Outcome) -> NonSuccessKind {
    let has_verifier_error = outcome
        .findings
        .iter()
        .any(|finding| finding.cause == Cause::VerifierError);
    if outcome.status == Status::Error || has_verifier_error {
        NonSuccessKind::Error
    } else {
        NonSuccessKind::Failure
    }
}

impl Names {
    fn read(report: &Report, run: &RunFile) -> Result<Self, Error> {
        let mut tasks = HashMap::new();
        run.each_task_facets(report.scoring.id, |task| {
            tasks.insert(task.index, format!("{}/{}", task.family, task.id));
            Ok::<_, Error>(())
        })?;
        let experiment = &report.experiment;
        let classes = (0..experiment.cells.len())
            .map(|cell| class_name(experiment, cell))
            .collect();
        Ok(Self { classes, tasks })
    }
}

fn class_name(experiment: &Experiment, cell: usize) -> XmlString {
    let model = &experiment.model_of(cell).name;
    let condition = &experiment.condition_of(cell).name;
    xml_text(&format!("{model}.{condition}"))
}

/// All foreign text goes through here, because quick-junit would silently drop its control
/// characters and terminal escapes.
fn xml_text(text: &str) -> XmlString {
    XmlString::new(printable_in_markup(text).replace('\t', TAB_STAND_IN))
}

fn to_xml(junit: &quick_junit::Report) -> String {
    let xml = junit.to_string().expect("writing to memory does not fail");
    if xml.contains(TAB_STAND_IN) {
        xml.replace(TAB_STAND_IN, "\t")
    } else {
        xml
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_character_of_foreign_text_is_dropped() {
        let foreign = "\u{1b}[31mred\0\r\u{7f}\u{9b}\u{202e}\u{ffff}\ttab\n<é&>";
        let xml = to_xml(&quick_junit::Report::new(xml_text(foreign)));
        let spelled_out = r"\u{1b}[31mred\u{0}\r\u{7f}\u{9b}\u{202e}";
        let expected = format!("name=\"{spelled_out}\u{fffd}\ttab\n&lt;é&amp;&gt;\"");
        assert!(xml.contains(&expected), "{xml}");
    }
}
