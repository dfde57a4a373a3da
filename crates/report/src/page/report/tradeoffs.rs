//! Each cell's quality against its cost, and against its latency.

use repeval_core::Usd;

use super::{Line, Part, table_of_lines};
use crate::figures::Row;
use crate::page::plot::{Axis, Drawing, Plot, Point, Unit};
use crate::page::{Page, Piece};
use crate::sections::leaderboard;
use crate::wording::numbers::{NO_FIGURE, cost_in_words, estimated_cell};
use crate::{Cell, Measure, Report};

/// The plots of further parts are folded away.
const OPEN_PARTS: usize = 2;
const MOST_PARTS: usize = 12;
const TRIALS_PRICED: u64 = 1000;
const COST: &str = "cost of 1,000 trials";
const LATENCY: &str = "median latency, ms";

pub(super) fn write(report: &Report, parts: &[Part<'_>], page: &mut Page) {
    let board = leaderboard::in_main_table(report);
    let Some(board) = board.filter(|board| board.rivals > 1) else {
        return;
    };
    let mut pieces = Vec::new();
    for (number, part) in parts.iter().enumerate().take(MOST_PARTS) {
        let of_part = of_part(part, &board.metric, report);
        match &part.title {
            _ if of_part.is_empty() => {}
            Some(title) if number >= OPEN_PARTS || (number > 0 && part.is_level) => {
                pieces.push(Piece::folded(title, of_part))
            }
            title => pieces.extend(title.iter().map(Piece::heading).chain(of_part)),
        }
    }
    if pieces.is_empty() {
        return;
    }
    let guide = "Higher and further left is better. Each dot is a cell, with its number in the key \
                 and a line for its 95% interval. A cell whose cost or latency is unknown is not \
                 in that plot. A cost after ≥ leaves out some calls whose cost is unknown, such \
                 as failed ones.";
    pieces.insert(0, Piece::Guide(guide.to_owned()));
    page.section("Quality against cost and speed", Some("Cost"), pieces);
}

/// Empty where there is nothing to plot.
fn of_part(part: &Part<'_>, metric: &Measure, report: &Report) -> Vec<Piece> {
    let dollars = |row: &Row| cost(row).map(Usd::to_f64);
    let milliseconds = |row: &Row| row.latency_ms.map(|latency| latency.p50 as f64);
    let plots = [
        plot(part, metric, (COST, Unit::Dollars), dollars),
        plot(part, metric, (LATENCY, Unit::Plain), milliseconds),
    ];
    let plots: Vec<Drawing> = plots.into_iter().flatten().collect();
    if plots.is_empty() {
        return Vec::new();
    }

    let mut key = table_of_lines(report).figures(["dot", &metric.to_string(), COST, LATENCY]);
    for (line, number) in part.lines.iter().zip(1..) {
        let figure = line
            .entry
            .map(|entry| estimated_cell(&entry.figure, metric).first_piece());
        let latency = line.row.latency_ms.map(|latency| latency.p50.into());
        let cells: [Cell; 4] = [
            number.into(),
            figure.unwrap_or_default(),
            cost_in_words(cost(line.row), is_whole(line.row)).into(),
            latency.unwrap_or(NO_FIGURE.into()),
        ];
        key.row(&line.labels, cells);
    }
    vec![Piece::Plots(plots), Piece::table(key)]
}

/// `None` unless two cells have the amount, and not all have nothing.
fn plot(
    part: &Part<'_>,
    metric: &Measure,
    (name, unit): (&str, Unit),
    amount: impl Fn(&Row) -> Option<f64>,
) -> Option<Drawing> {
    let numbered = part.lines.iter().zip(1..);
    let points: Vec<Point> = numbered
        .filter_map(|(line, number)| point(line, number, amount(line.row)?))
        .collect();
    let amounts: Vec<f64> = points.iter().map(|point| point.x).collect();
    if points.len() < 2 || amounts.iter().all(|amount| *amount == 0.0) {
        return None;
    }
    let plot = Plot {
        title: format!("{metric} against {name}"),
        x: Axis::of_amounts(name, &amounts, unit),
        y: Axis::of_metric(metric, &points),
        points,
        is_joined: false,
    };
    Some(plot.draw())
}

fn point(line: &Line<'_>, number: usize, x: f64) -> Option<Point> {
    let figure = line.entry?.figure;
    Some(Point {
        x,
        y: figure.value?,
        interval: Some([figure.low?, figure.high?]),
        label: number.to_string(),
        description: line.labels.join(" × "),
        is_flagged: false,
    })
}

/// Reused calls count, since they show what the cell costs.
fn cost(row: &Row) -> Option<Usd> {
    let mut spending = row.spending;
    spending += row.reused;
    spending
        .least_cost(row.counts.replied)?
        .times(TRIALS_PRICED)
        .per(row.finished_trials())
}

fn is_whole(row: &Row) -> bool {
    row.spending.unknown_calls + row.reused.unknown_calls == 0
}
