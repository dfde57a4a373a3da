//! How many successes followed a retry, and after what errors.

use crate::figures::{RetriedError, Row};
use crate::wording::numbers::share_cell;
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    if report.rows.iter().any(|row| row.retried.successes > 0) {
        document.heading("Successes that followed a retry");
    }
    for row in &report.rows {
        if let Some(sentences) = sentences(row) {
            document.paragraph(format!("{}: {sentences}", row.title()));
            document.list(errors(row));
        }
    }
}

/// `None` if no success of the row followed a retry.
pub(crate) fn sentences(row: &Row) -> Option<String> {
    let retried = &row.retried;
    if retried.successes == 0 {
        return None;
    }
    let all = row.success_among_replies.passed;
    let noun = if all == 1 { "success" } else { "successes" };
    let opening = format!("{} of {all} {noun} followed a retry", retried.successes);
    let Some(lower_rate) = &retried.success_if_failures else {
        return Some(format!(
            "{opening}, but only of calls that were turned away, as by a rate limit."
        ));
    };
    Some(format!(
        "{opening}. If the {} after an error that could hide a failure of the model had failed, \
         success would be {}.",
        retried.in_doubt,
        share_cell(lower_rate).joined()
    ))
}

pub(crate) fn errors(row: &Row) -> Vec<String> {
    row.retried.errors.iter().map(describe).collect()
}

fn describe(error: &RetriedError) -> String {
    let what = if error.kind.could_hide_failure {
        "an error"
    } else {
        "being turned away"
    };
    format!("{} after {what} ({})", error.successes, error.kind.message)
}
