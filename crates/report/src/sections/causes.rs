//! Why trials failed: each cause, where in the output it was found, and an example.

use std::cmp::Reverse;

use indexmap::IndexSet;
use repeval_core::Cause;
use repeval_core::text::excerpt;

use crate::figures::{CauseCount, Row};
use crate::wording::short_trial_id;
use crate::{Document, Report, Table};

/// Of a cause's places in the output, the commonest are named.
const NAMED_PATHS: usize = 3;
const MAX_PATH_CHARS: usize = 40;
const SHOWN_ERRORS: usize = 5;
const MAX_ERROR_CHARS: usize = 300;

pub(super) fn write(report: &Report, document: &mut Document) {
    let heading = "Why trials failed (a trial can have several causes)";
    document.section(heading, table(report));
    let errors = error_messages(report);
    if !errors.is_empty() {
        document.list(errors);
    }
}

fn table(report: &Report) -> Table {
    let mut table = report
        .table()
        .texts(["cause"])
        .figures(["trials"])
        .texts(["where", "example"]);
    for row in &report.rows {
        for cause in &row.causes {
            let cells = [
                cause.kind.name().into(),
                cause.trials.into(),
                places(row, cause).into(),
                short_trial_id(&cause.example).into(),
            ];
            table.row(row.labels(), cells);
        }
    }
    table
}

fn places(row: &Row, cause: &CauseCount) -> String {
    let mut places: Vec<_> = row
        .causes_by_path
        .iter()
        .filter(|place| !place.kind.path.is_empty() && place.kind.anywhere() == cause.kind)
        .collect();
    places.sort_by_key(|place| (Reverse(place.trials), &place.kind.path));

    let mut named: Vec<_> = places
        .iter()
        .take(NAMED_PATHS)
        .map(|place| excerpt(&place.kind.path, MAX_PATH_CHARS))
        .collect();
    if places.len() > NAMED_PATHS {
        named.push("…".into());
    }
    named.join(" ")
}

/// For the causes that are not the model's, the name alone does not say what to mend.
fn error_messages(report: &Report) -> Vec<String> {
    let mut distinct = IndexSet::new();
    for cause in report.rows.iter().flat_map(|row| &row.causes) {
        let needs_message = matches!(
            cause.kind.cause,
            Cause::ApiError | Cause::RequestRejected | Cause::VerifierError
        );
        if needs_message {
            let message = excerpt(&cause.message, MAX_ERROR_CHARS);
            distinct.insert(format!("{}: {message}", cause.kind.name()));
        }
    }
    distinct.into_iter().take(SHOWN_ERRORS).collect()
}
