//! Each row's calls, tokens, money and latency.

use repeval_core::Spending;

use crate::figures::Row;
use crate::wording::numbers::NO_FIGURE;
use crate::{Cell, Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let mut table = report
        .table()
        .figures(["calls", "tokens in", "out"])
        .figures(["known", "allowance", "a success"])
        .figures(["ms p50", "p95", "p99"]);
    for row in &report.rows {
        if row.spending.calls + row.reused.calls > 0 {
            let cells = [usage(row), money(row), latency(row)];
            table.row(row.labels(), cells.into_iter().flatten());
        }
    }
    table.may_leave_out("allowance");
    document.section("Cost and speed", table);
}

fn usage(row: &Row) -> [Cell; 3] {
    let figures = [
        Some(row.spending.calls),
        row.input_tokens,
        row.output_tokens,
    ];
    figures.map(|figure| figure.map_or("unknown".into(), Cell::from))
}

fn money(row: &Row) -> [Cell; 3] {
    let allowance = row.spending.allowance_usd.rounded();
    let per_success = match row.cost_per_success {
        Some(cost) => cost.rounded(),
        None => NO_FIGURE.to_owned(),
    };
    [known_cost(&row.spending), allowance, per_success].map(Cell::from)
}

/// Where no call has a known cost, $0 would mislead.
fn known_cost(spending: &Spending) -> String {
    if spending.calls > 0 && spending.unknown_calls == spending.calls {
        return "unknown".to_owned();
    }
    spending.known_usd.rounded()
}

fn latency(row: &Row) -> [Cell; 3] {
    let percentiles = match row.latency_ms {
        Some(latency) => [Some(latency.p50), latency.p95, latency.p99],
        None => [None; 3],
    };
    percentiles.map(|percentile| percentile.map_or(NO_FIGURE.into(), Cell::from))
}
