//! A history as a page: the answer, what changed, and each cell's figures over time.

use repeval_core::text::count;

use super::History;
use super::entry::Entry;
use super::wording::{by_cell, changes, day, legend, table};
use crate::page::plot::{Axis, Drawing, Plot, Point, Unit};
use crate::page::{Page, Piece};
use crate::wording::numbers::estimated_cell;
use crate::{Document, Measure};

/// The figures of further cells are folded away.
const OPEN_CELLS: usize = 4;
const NEWEST_CHANGES: usize = 5;
const TRIALS_PRICED: f64 = 1000.0;

pub(super) fn page(history: &History) -> Page {
    let mut page = Page {
        kind: "History",
        title: history.suite.clone(),
        about: format!(
            "{} of this suite, each held against the one before.",
            count(history.runs.len(), "run")
        ),
        answer: vec![history.answer.clone()],
        ..Page::default()
    };
    let mut newest = changes(&history.rows);
    let earlier = newest.split_off(newest.len().min(NEWEST_CHANGES));
    page.note("Changes, the newest first", listed(newest));
    let mut left_out = Document::default();
    for warning in &history.warnings {
        left_out.warning(format!("Left out: {warning}"));
    }
    page.note("What limits these figures", left_out);

    let guide = "Each dot is a run, and the oldest is on the left. A larger, red dot is a move \
                 beyond chance.";
    let mut pieces = vec![Piece::Guide(guide.to_owned())];
    for (number, entries) in by_cell(history).iter().enumerate() {
        let title = &entries[0].title;
        let figures = vec![
            Piece::Plots(plots(entries, &history.metric)),
            Piece::table(table(entries, &history.metric)),
        ];
        if number < OPEN_CELLS {
            pieces.push(Piece::heading(title));
            pieces.extend(figures);
        } else {
            pieces.push(Piece::folded(title, figures));
        }
    }
    pieces.push(Piece::Guide(legend(history)));
    page.section("Each cell over time", None, pieces);
    if !earlier.is_empty() {
        page.section(
            "Earlier changes",
            None,
            vec![Piece::Blocks(listed(earlier))],
        );
    }
    page
}

fn listed(lines: Vec<String>) -> Document {
    let mut document = Document::default();
    if !lines.is_empty() {
        document.list(lines);
    }
    document
}

fn plots(entries: &[&Entry], metric: &Measure) -> Vec<Drawing> {
    let cost =
        |entry: &Entry| Some(entry.figures.usage.cost_of_a_trial()?.to_f64() * TRIALS_PRICED);
    let latency = |entry: &Entry| Some(entry.figures.usage.latency_p50_ms? as f64);
    let plots = [
        of_metric(entries, metric),
        of_amount(entries, "cost of 1,000 trials", Unit::Dollars, cost),
        of_amount(entries, "median latency, ms", Unit::Plain, latency),
    ];
    plots.into_iter().flatten().collect()
}

fn of_metric(entries: &[&Entry], metric: &Measure) -> Option<Drawing> {
    let point = |(index, entry): (usize, &&Entry)| {
        let estimate = entry.figures.estimate;
        Some(Point {
            x: index as f64,
            y: estimate.value?,
            interval: Some([estimate.low?, estimate.high?]),
            label: String::new(),
            description: format!(
                "{}: {}",
                entry.run,
                estimated_cell(&estimate, metric).joined()
            ),
            is_flagged: entry.has_moved(),
        })
    };
    let points: Vec<Point> = entries.iter().enumerate().filter_map(point).collect();
    let y = Axis::of_metric(metric, &points);
    (!points.is_empty()).then(|| over_time(metric.to_string(), entries, y, points))
}

/// `None` where no run has the amount, or all have nothing.
fn of_amount(
    entries: &[&Entry],
    name: &str,
    unit: Unit,
    amount: impl Fn(&Entry) -> Option<f64>,
) -> Option<Drawing> {
    let point = |(index, entry): (usize, &&Entry)| {
        Some(Point {
            x: index as f64,
            y: amount(entry)?,
            description: entry.run.clone(),
            ..Point::default()
        })
    };
    let points: Vec<Point> = entries.iter().enumerate().filter_map(point).collect();
    let amounts: Vec<f64> = points.iter().map(|point| point.y).collect();
    let y = Axis::of_amounts(name, &amounts, unit);
    let is_telling = amounts.iter().any(|amount| *amount > 0.0);
    is_telling.then(|| over_time(name.to_owned(), entries, y, points))
}

fn over_time(title: String, entries: &[&Entry], y: Axis, points: Vec<Point>) -> Drawing {
    let last = entries.len() - 1;
    let mut dated = vec![0, last];
    dated.dedup();
    let tick = |index: usize| (index as f64, day(entries[index]).to_owned());
    let ticks = dated.into_iter().map(tick).collect();
    let plot = Plot {
        title,
        x: Axis::of_sequence("runs, in order", entries.len(), ticks),
        y,
        points,
        is_joined: true,
    };
    plot.draw()
}
