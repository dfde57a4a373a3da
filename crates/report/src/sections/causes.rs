//! Why trials failed: each cause, where in the output it was found, and an example.

use std::cmp::Reverse;

use indexmap::IndexMap;
use repeval_core::Cause;
use repeval_core::text::excerpt;

use crate::figures::{CauseCount, FindingKind, Row, evened_out};
use crate::wording::short_trial_id;
use crate::{Document, Report, Table};

/// Of a cause's places in the output, the commonest are named.
const NAMED_PATHS: usize = 3;
const MAX_PATH_CHARS: usize = 40;
const SHOWN_ERRORS: usize = 5;
const MAX_ERROR_CHARS: usize = 300;
const BRIEF_CAUSES: usize = 5;
const HEADING: &str = "Why trials failed (a trial can have several causes)";

/// One cause in one row.
struct InRow<'a> {
    row: &'a Row,
    count: &'a CauseCount,
}

pub(super) fn write(report: &Report, document: &mut Document) {
    document.section(HEADING, table(report));
    write_errors(report, document);
}

/// Where the rows are many, only the commonest causes over all of them.
pub(super) fn write_briefly(report: &Report, document: &mut Document) {
    let lines: usize = report.rows.iter().map(|row| row.causes.len()).sum();
    if !report.has_many_rows() || lines <= BRIEF_CAUSES {
        return write(report, document);
    }
    let mut causes = IndexMap::<&FindingKind, Vec<InRow<'_>>>::new();
    for row in &report.rows {
        for count in &row.causes {
            causes
                .entry(&count.kind)
                .or_default()
                .push(InRow { row, count });
        }
    }
    causes.sort_by_cached_key(|_, rows| Reverse(trials(rows)));

    let mut table = Table::new(["cause"])
        .figures(["trials", "rows"])
        .excerpts(["most in"])
        .texts(["example"]);
    for (kind, rows) in causes.iter().take(BRIEF_CAUSES) {
        let Some(most) = rows.iter().min_by_key(|one| Reverse(one.count.trials)) else {
            continue;
        };
        let cells = [
            trials(rows).into(),
            rows.len().into(),
            most.row.title().into(),
            short_trial_id(&most.count.example).into(),
        ];
        table.row([kind.name()], cells);
    }
    if causes.len() > BRIEF_CAUSES {
        let heading = format!(
            "{HEADING}: the {BRIEF_CAUSES} commonest of {}",
            causes.len()
        );
        document.section(heading, table);
    } else {
        document.section(HEADING, table);
    }
    write_errors(report, document);
}

fn trials(rows: &[InRow<'_>]) -> u64 {
    rows.iter().map(|one| one.count.trials).sum()
}

fn write_errors(report: &Report, document: &mut Document) {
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
        .excerpts(["where"])
        .texts(["example"]);
    table.may_leave_out("where");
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
pub(crate) fn error_messages(report: &Report) -> Vec<String> {
    let mut distinct = IndexMap::new();
    for cause in report.rows.iter().flat_map(|row| &row.causes) {
        let needs_message = matches!(
            cause.kind.cause,
            Cause::ApiError | Cause::RequestRejected | Cause::TargetError | Cause::VerifierError
        );
        if needs_message {
            let mut message = cause.message.as_str();
            if cause.kind.cause == Cause::TargetError {
                // The rest is a program's log, which `show` has.
                message = message.lines().next().unwrap_or_default();
            }
            let message = excerpt(message, MAX_ERROR_CHARS);
            let line = format!("{}: {message}", cause.kind.name());
            distinct.entry(evened_out(&line)).or_insert(line);
        }
    }
    distinct.into_values().take(SHOWN_ERRORS).collect()
}
