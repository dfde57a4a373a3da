//! Each row's calls, tokens, money and latency.

use repeval_core::Spending;

use crate::figures::Row;
use crate::{Cell, Document, Report};

const NO_FIGURE: &str = "-";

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
    document.section("Cost and speed", table);
}

fn usage(row: &Row) -> [Cell; 3] {
    [row.spending.calls, row.input_tokens, row.output_tokens].map(Cell::from)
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
    match row.latency_ms {
        Some(latency) => [latency.p50, latency.p95, latency.p99].map(Cell::from),
        None => [NO_FIGURE; 3].map(Cell::from),
    }
}
