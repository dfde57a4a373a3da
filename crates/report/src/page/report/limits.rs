//! All that limits how far a report's figures can be trusted.

use repeval_core::text::count;

use crate::page::explorer::link::{Filter, to_trials};
use crate::page::{Link, Note};
use crate::sections::causes::error_messages;
use crate::wording::caveats;
use crate::{Document, Metric, Report};

pub(super) fn note(report: &Report) -> Note {
    let mut body = Document::default();
    if let Some(unfinished) = caveats::unfinished(report) {
        body.warning(unfinished);
    }
    let link = write_errors(report, &mut body);
    for warning in caveats::warnings(report) {
        body.warning(warning);
    }

    let mut notes = caveats::cell_notes(report);
    notes.extend(caveats::temperatures(report));
    notes.extend(of_scoring(report));
    if !notes.is_empty() {
        body.list(notes);
    }
    if body.blocks.is_empty() {
        body.paragraph(
            "The whole suite was run, every trial got a reply, and no model's id changed on the way.",
        );
        body.paragraph(format!(
            "The figures rest on {}, and speak only for tasks like those.",
            count(report.breakdown.test_tasks, "task")
        ));
    }
    Note {
        title: "What limits these figures",
        body,
        link,
    }
}

/// Returns a link to those trials, if there are any.
fn write_errors(report: &Report, body: &mut Document) -> Option<Link> {
    let errors = report.counts.errors;
    if errors > 0 {
        let trials = count(report.counts.total(), "trial");
        body.warning(format!(
            "{errors} of {trials} ended in an error, with no reply to judge. The rates count such \
             a trial as not passed."
        ));
    }
    let messages = error_messages(report);
    if !messages.is_empty() {
        body.list(messages);
    }
    (errors > 0).then(|| Link {
        text: "See the errors".to_owned(),
        address: to_trials(&[Filter::Error]),
    })
}

fn of_scoring(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    if report.scoring.is_post_hoc() {
        notes.push(format!(
            "The scoring {} is post hoc: it was added after the replies had come.",
            report.scoring.name
        ));
    }
    let is_only_of_form = report.metrics().into_iter().all(|metric| {
        matches!(
            metric,
            Metric::Success | Metric::SuccessRepaired | Metric::Structure
        )
    });
    if is_only_of_form && report.recorded_verdicts == 0 {
        let unchecked = "No label checks the content, so success says only that the form is valid.";
        notes.push(unchecked.to_owned());
    }
    notes
}
