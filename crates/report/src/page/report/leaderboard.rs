//! The main table: each row's rank and rates, which lead to the trials behind them.

use super::{Line, MAX_LINES, Part, table_of_lines};
use crate::document::Picture;
use crate::figures::{Contest, Entry, Estimated, Leaderboard, Metric};
use crate::page::explorer::link::{Filter, to_trials};
use crate::page::{Page, Piece};
use crate::sections::leaderboard::{self, HEADING, RANK};
use crate::sections::{corrected, rates};
use crate::wording::legend;
use crate::wording::numbers::{estimated_cell, metric_cell, ranks_cell};
use crate::{Cell, Document, Measure, Report, Table};

const TERMS: [(&str, &str); 3] = [
    (
        "trial",
        "One task, sent once to one cell. A cell is a model under a condition.",
    ),
    (
        "interval",
        "The range in brackets, and the band around each dot. On more tasks like these, the rate \
         would very likely lie within it.",
    ),
    (
        RANK,
        "The places that a row could hold. 2–4 means that one row is shown to be better, and that \
         it could be as low as fourth. Only 1–1 is a winner.",
    ),
];

/// The rows in the order that every table of the page has them.
pub(super) fn parts(report: &Report) -> Vec<Part<'_>> {
    let Some(board) = leaderboard::in_main_table(report) else {
        return vec![unranked(report)];
    };
    let mut room = MAX_LINES;
    let mut parts = Vec::new();
    for contest in board.most_telling_first() {
        let mut part = ranked(contest, board, report);
        part.lines.truncate(room);
        room -= part.lines.len();
        if !part.lines.is_empty() {
            parts.push(part);
        }
    }
    parts
}

fn unranked(report: &Report) -> Part<'_> {
    let rows = report.rows.iter().enumerate();
    let measured = rows.filter(|(_, row)| row.counts.total() > 0);
    let lines = measured.take(MAX_LINES).map(|(index, row)| Line {
        labels: row.labels(),
        row,
        index,
        entry: None,
    });
    Part {
        title: None,
        is_level: false,
        lines: lines.collect(),
    }
}

fn ranked<'a>(contest: &'a Contest, board: &Leaderboard, report: &'a Report) -> Part<'a> {
    let has_rivals = board.rivals > 1;
    let line = |entry: &'a Entry| {
        let index = report.index_of_entry(entry)?;
        let row = &report.rows[index];
        let labels = if has_rivals {
            board.rival(entry, &report.experiment)
        } else {
            row.labels()
        };
        Some(Line {
            labels,
            row,
            index,
            entry: Some(entry),
        })
    };
    Part {
        title: board
            .title_of(contest, &report.experiment)
            .filter(|_| has_rivals),
        is_level: contest.is_level(),
        lines: contest.entries.iter().filter_map(line).collect(),
    }
}

pub(super) fn write(report: &Report, parts: &[Part<'_>], page: &mut Page) {
    if leaderboard::is_apart(report) {
        let mut apart = Document::default();
        leaderboard::write_without_heading(report, &mut apart);
        page.section(HEADING, Some(HEADING), vec![Piece::Blocks(apart)]);
    }
    let board = leaderboard::in_main_table(report);
    let has_ranks = board.is_some_and(Leaderboard::has_ranks);
    let mut pieces = vec![Piece::table(table(report, parts, board))];

    let mut guide = vec!["Choose a rate to see the trials that did not pass.".to_owned()];
    guide.push(legend::of_rates(report));
    guide.extend(
        board
            .into_iter()
            .flat_map(|board| legend::of_leaderboard(board, report)),
    );
    if report.measured_rows().nth(MAX_LINES).is_some() {
        guide.push(format!(
            "These are the first {MAX_LINES} rows; `repeval export` has all."
        ));
    }
    pieces.push(Piece::Guide(guide.join(" ")));
    let terms = TERMS
        .into_iter()
        .filter(|(term, _)| has_ranks || *term != RANK);
    let terms = terms.map(|(term, meaning)| (term.to_owned(), meaning.to_owned()));
    pieces.push(Piece::Terms(terms.collect()));

    let mut beside = Document::default();
    corrected::write(report, &mut beside);
    pieces.push(Piece::Blocks(beside));
    pieces.extend(super::graded::pieces(report, parts));
    let title = if has_ranks { HEADING } else { "Rates" };
    page.section(title, Some(title), pieces);
}

fn table(report: &Report, parts: &[Part<'_>], board: Option<&Leaderboard>) -> Table {
    let mut table = table_of_lines(report);
    for part in parts {
        part.add_to(&mut table, |_| Vec::new());
    }
    let lines = || parts.iter().flat_map(|part| &part.lines);
    let entries = || lines().filter_map(|line| line.entry);

    if board.is_some_and(Leaderboard::has_ranks) {
        table.push_figures(RANK, entries().map(|entry| ranks_cell(entry.ranks)));
    }
    if let Some(board) = board
        && let Some(title) = rates::title_of_ranked_figure(board)
    {
        let cells = entries().map(|entry| ranked_cell(&entry.figure, &board.metric));
        table.push_figures(&title, cells);
        table.explain_last("what the rows are sorted by");
    }
    for metric in report.metrics() {
        table.push_figures(
            rates::title(metric),
            lines().map(|line| rate_cell(line, metric)),
        );
        table.explain_last(meaning(metric));
    }
    table.push_figures("errors", lines().map(errors_cell));
    table.explain_last("no reply");
    table.push_figures(
        "cost",
        lines().map(|line| line.row.spending.summary().into()),
    );
    table
}

fn meaning(metric: Metric) -> &'static str {
    match metric {
        Metric::Success => "passes every check",
        Metric::SuccessRepaired => "passes after repair",
        Metric::Structure => "valid form",
        Metric::Semantics => "right content",
        Metric::Decision => "right choice",
        Metric::Protocol => "right use of tools",
        Metric::Judge => "the judge's verdict",
    }
}

fn ranked_cell(figure: &Estimated, metric: &Measure) -> Cell {
    let cell = estimated_cell(figure, metric);
    match (metric, figure.low, figure.value, figure.high) {
        (Measure::Own(_), ..) => cell,
        (_, Some(low), Some(value), Some(high)) => cell.with(Picture::range(low, value, high)),
        _ => cell,
    }
}

fn rate_cell(line: &Line<'_>, metric: Metric) -> Cell {
    let cell = metric_cell(line.row, metric);
    let share = line.row.rates.get(&metric).map(|rate| &rate.share);
    let Some(interval) = share.and_then(|share| share.interval) else {
        return cell;
    };
    let mut filters = vec![Filter::Row(line.index)];
    if interval.rate < 1.0 {
        filters.push(Filter::NotPassed(metric));
    }
    let cell = cell.linked_to(to_trials(&filters));
    if metric != Metric::Success {
        return cell;
    }
    cell.with(Picture::range(interval.low, interval.rate, interval.high))
}

fn errors_cell(line: &Line<'_>) -> Cell {
    match line.row.counts.errors {
        0 => 0.into(),
        errors => {
            Cell::from(errors).linked_to(to_trials(&[Filter::Row(line.index), Filter::Error]))
        }
    }
}
