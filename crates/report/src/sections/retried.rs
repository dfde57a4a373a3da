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

/// Where many rows have some, one sentence for all of them.
pub(super) fn write_briefly(report: &Report, document: &mut Document) {
    let all = report.rows.iter().map(|row| &row.retried);
    let affected: Vec<_> = all.filter(|retried| retried.successes > 0).collect();
    if !report.has_many_rows() || affected.len() <= 1 {
        return write(report, document);
    }
    let successes: u64 = affected.iter().map(|retried| retried.successes).sum();
    let in_doubt: u64 = affected.iter().map(|retried| retried.in_doubt).sum();
    document.paragraph(format!(
        "{successes} successes in {} rows followed a retry, {in_doubt} of them after an error that \
         could hide a failure of the model. The whole report has each row's.",
        affected.len()
    ));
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
        "{opening}. For {} of them, the error may have been the model's own failure. Without \
         those, success would be {}.",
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
