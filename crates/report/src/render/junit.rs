//! JUnit XML: a test suite for each row, and a test case for each trial.

use std::collections::HashMap;

use repeval_core::{Cause, Status};
use repeval_storage::{Outcome, RunFile};

use super::html::escape;
use crate::{Error, Report};

pub(super) fn render(report: &Report, run: &RunFile) -> Result<String, Error> {
    let mut names = HashMap::new();
    run.each_task_facets(report.scoring.id, |task| {
        names.insert(task.index, format!("{}/{}", task.family, task.id));
        Ok::<_, Error>(())
    })?;
    let mut cases = vec![Vec::new(); report.rows.len()];
    run.each_outcome(report.scoring.id, |outcome| {
        let (model, condition) = (
            &report.experiment.model_of(outcome.cell).name,
            &report.experiment.condition_of(outcome.cell).name,
        );
        let name = format!(
            "{} #{}",
            names.get(&outcome.task).map_or("", String::as_str),
            outcome.repeat
        );
        let case = format!(
            "    <testcase classname=\"{}.{}\" name=\"{}\">{}</testcase>\n",
            escape(model),
            escape(condition),
            escape(&name),
            result(&outcome)
        );
        cases[report.row_of(outcome.cell, outcome.task)]
            .push(((outcome.cell, outcome.task, outcome.repeat), case));
        Ok::<_, Error>(())
    })?;

    let scoring = if report.scoring.is_post_hoc() {
        format!(" (scoring {}, post hoc)", report.scoring.name)
    } else {
        String::new()
    };
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n",
        escape(&format!("{}{scoring}", report.run))
    );
    for (row, mut cases) in report
        .rows
        .iter()
        .zip(cases)
        .filter(|(_, cases)| !cases.is_empty())
    {
        cases.sort();
        let counted = |tag: &str| cases.iter().filter(|(_, case)| case.contains(tag)).count();
        xml += &format!(
            "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
            escape(&row.title()),
            cases.len(),
            counted("<failure "),
            counted("<error "),
            counted("<skipped ")
        );
        xml.extend(cases.into_iter().map(|(_, case)| case));
        xml += "  </testsuite>\n";
    }
    Ok(xml + "</testsuites>\n")
}

fn result(outcome: &Outcome) -> String {
    let tag = match outcome.status {
        Status::Pending => return "<skipped message=\"pending\"/>".to_owned(),
        _ if outcome.verdicts.success() => return String::new(),
        Status::Error => "error",
        _ if outcome
            .findings
            .iter()
            .any(|finding| finding.cause == Cause::VerifierError) =>
        {
            "error"
        }
        Status::Replied => "failure",
    };
    let failing = || outcome.findings.iter().filter(|finding| !finding.tolerated);
    let titles: Vec<_> = failing().map(|finding| finding.title()).collect();
    let lines: String = failing()
        .map(|finding| format!("{}: {}\n", finding.title(), finding.message))
        .collect();
    format!(
        "<{tag} message=\"{}\">{}trial {}</{tag}>",
        escape(&titles.join(", ")),
        escape(&lines),
        escape(&outcome.id)
    )
}
