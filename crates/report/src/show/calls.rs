//! The calls that were made for one trial.

use repeval_core::Word;
use repeval_storage::CallRecord;

use super::write_verbatim;
use crate::wording::numbers::NO_FIGURE;
use crate::{Cell, Document, Table};

pub(super) fn table(calls: &[CallRecord]) -> Table {
    let mut table = Table::new(["purpose", "turn", "attempt"])
        .figures(["status", "ms", "tokens in", "out", "cost"])
        .texts(["outcome"]);
    for call in calls {
        let labels = [
            call.purpose.to_string(),
            call.turn.to_string(),
            call.attempt.to_string(),
        ];
        let cells = [
            or_dash(call.http_status.map(u64::from)),
            or_dash(call.latency_ms),
            or_dash(call.input_tokens),
            or_dash(call.output_tokens),
            cost(call),
            outcome(call).into(),
        ];
        table.row(labels, cells);
    }
    table
}

pub(super) fn write_bodies(calls: Vec<CallRecord>, document: &mut Document) {
    for call in calls {
        let which = format!("turn {}, attempt {}", call.turn, call.attempt);
        write_verbatim(document, format!("Request, {which}"), call.request);
        if let Some(response) = call.response {
            write_verbatim(document, format!("Response, {which}"), response);
        }
    }
}

fn or_dash(figure: Option<u64>) -> Cell {
    match figure {
        Some(figure) => figure.into(),
        None => NO_FIGURE.into(),
    }
}

fn cost(call: &CallRecord) -> Cell {
    match call.cost_usd {
        Some(cost) => format!("${cost}").into(),
        None => "unknown".into(),
    }
}

/// What went wrong, or else which model answered, or else how far the call came.
fn outcome(call: &CallRecord) -> &str {
    call.error
        .as_deref()
        .or(call.returned_model.as_deref())
        .unwrap_or(call.state.as_str())
}
