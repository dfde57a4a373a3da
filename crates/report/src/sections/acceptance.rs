//! The share of requests that were accepted, and the messages of those that were not.

use std::cmp::Reverse;

use indexmap::IndexMap;
use repeval_core::text::count;

use crate::wording::numbers::share_cell;
use crate::wording::{short_trial_id, some_names};
use crate::{Document, Report};

const SHOWN_MESSAGES: usize = 10;
const NAMED_ROWS: usize = 3;

/// One message, over all rows.
struct Rejected<'a> {
    trials: u64,
    example: &'a str,
    rows: Vec<String>,
}

pub(super) fn write(report: &Report, document: &mut Document) {
    if report.rows.iter().all(|row| row.rejections.is_empty()) {
        return;
    }
    let mut table = report.table().figures(["accepted", "rejected"]);
    for row in report.rows.iter().filter(|row| row.accepted.n > 0) {
        let rejected = row.accepted.n - row.accepted.passed;
        table.row(row.labels(), [share_cell(&row.accepted), rejected.into()]);
    }
    let heading = "Requests accepted, among the trials that got a reply or a rejection";
    document.section(heading, table);
    document.list(messages(report));
}

fn messages(report: &Report) -> Vec<String> {
    let mut by_message = IndexMap::new();
    for row in &report.rows {
        for rejection in &row.rejections {
            let rejected = by_message.entry(&rejection.message).or_insert(Rejected {
                trials: 0,
                example: &rejection.example,
                rows: Vec::new(),
            });
            rejected.trials += rejection.trials;
            rejected.rows.push(row.title());
        }
    }
    by_message.sort_by_key(|_, rejected| Reverse(rejected.trials));

    let mut lines = Vec::new();
    for (message, rejected) in by_message.iter().take(SHOWN_MESSAGES) {
        lines.push(format!(
            "{} of {}, such as {}: {message}",
            count(rejected.trials, "trial"),
            some_names(&rejected.rows, NAMED_ROWS),
            short_trial_id(rejected.example)
        ));
    }
    if by_message.len() > SHOWN_MESSAGES {
        let more = count(by_message.len() - SHOWN_MESSAGES, "rarer message");
        lines.push(format!("The JSON report has {more}."));
    }
    lines
}
