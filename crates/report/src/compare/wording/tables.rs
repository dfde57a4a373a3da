//! The tables that explain one pair, and the overview of several.

use repeval_core::{Usd, Word};

use crate::compare::pair::{Conclusion, Pair};
use crate::compare::paired;
use crate::compare::row::Row;
use crate::compare::usage::SideUsage;
use crate::figures::NO_VALUE;
use crate::statistics::Flag;
use crate::wording::numbers::{NO_FIGURE, cost_in_words, percent};
use crate::{Block, Cell, Document, Graded, Measure, Metric, Table};

const FIGURES: [&str; 3] = ["base", "new", "difference"];
const SHOWN_CHANGES: usize = 12;

/// The main metric of every pair, a line each.
pub(super) fn overview(pairs: &[Pair]) -> Table {
    let mut table = Table::new(["new side"]).figures(FIGURES).texts([""]);
    for pair in pairs {
        for contrast in pair.contrasts() {
            let row = contrast.all_trials;
            let conclusion = match contrast.conclusion() {
                Conclusion::Worse => "worse",
                Conclusion::Better => "better",
                Conclusion::OnlyErrors => "errors",
                Conclusion::NotShown => "",
            };
            let cells = row.cells().into_iter().chain([conclusion.into()]);
            table.row([paired::title(&pair.name, &row.by)], cells);
        }
    }
    table
}

pub(super) fn write_figures(pair: &Pair, metric: &Measure, document: &mut Document) {
    document.push(Block::Table(metrics(pair, metric)));
    document.paragraph(tasks_and_replies(pair));
    write_changes(pair, document);
}

pub(super) fn write_circumstances(pair: &Pair, document: &mut Document) {
    document.section("Cost and speed", usage(pair));

    let mut differences = [&pair.setup_differences[..], &pair.replies.back_end[..]].concat();
    if differences.is_empty() {
        differences.push("nothing that the record shows".to_owned());
    }
    document.heading("What differs between the set-ups");
    document.list(differences);
}

fn metrics(pair: &Pair, metric: &Measure) -> Table {
    let by = pair.rows.iter().take(1).flat_map(|row| row.by.keys());
    let mut table = Table::new(by)
        .texts(["metric"])
        .figures(FIGURES)
        .texts([""]);
    let contrasts = pair.contrasts();
    let mut contrasts = contrasts.iter().peekable();
    for of_part in pair.rows.chunk_by(|a, b| a.by == b.by) {
        let mut rows = telling_rows(of_part, metric);
        let contrast = contrasts.next_if(|contrast| contrast.all_trials.by == of_part[0].by);
        if let Some(contrast) = contrast.filter(|contrast| contrast.has_errors()) {
            rows.push(contrast.errors);
            rows.extend(contrast.among_replies);
        }
        for row in rows {
            let labels = row
                .by
                .values()
                .map(|one| one.as_deref().unwrap_or(NO_VALUE));
            let cells = [row.subject().into()].into_iter().chain(row.cells());
            table.row(labels, cells.chain([change(row).into()]));
        }
    }
    table
}

/// Where each label is a single value, partial credit would only repeat success four times.
fn telling_rows<'a>(rows: &'a [Row], metric: &Measure) -> Vec<&'a Row> {
    let values_of = |name: &str| {
        let row = rows.iter().find(|row| row.metric == name)?;
        Some([row.base.interval.rate, row.new.interval.rate])
    };
    let accuracy = values_of(Graded::FieldAccuracy.as_str());
    let has_partial_credit = accuracy != values_of(Metric::Success.as_str());
    let is_telling = |row: &&Row| match Graded::parse(&row.metric) {
        None | Some(Graded::Majority) => true,
        Some(graded) => has_partial_credit || *metric == Measure::Graded(graded),
    };
    rows.iter().filter(is_telling).collect()
}

fn change(row: &Row) -> &'static str {
    match row.change {
        Flag::Lower => "lower",
        Flag::Higher => "higher",
        Flag::NotShown => "",
    }
}

fn tasks_and_replies(pair: &Pair) -> String {
    let mut text = match pair.shared_tasks {
        1 => "Only the 1 shared task is used.".to_owned(),
        tasks if pair.only_in_base + pair.only_in_new == 0 => {
            format!("Both sides have the same {tasks} tasks.")
        }
        tasks => format!("Only the {tasks} shared tasks are used."),
    };
    if pair.only_in_base + pair.only_in_new > 0 {
        text += &format!(
            " Left out, as finished on one side only: {} of the base's and {} of the new.",
            pair.only_in_base, pair.only_in_new
        );
    }
    let replies = &pair.replies;
    if replies.n > 0 {
        text += &format!(
            " Identical to a reply of the base: {} of {} ({}%).",
            replies.identical,
            replies.n,
            percent(replies.identical as f64 / replies.n as f64)
        );
    }
    if replies.reused > 0 {
        text += &format!(" Reused, and so no new evidence: {}.", replies.reused);
    }
    text
}

fn write_changes(pair: &Pair, document: &mut Document) {
    let changes = pair.changes();
    let mut table = Table::new(["what"]).figures(FIGURES);
    for row in changes.iter().take(SHOWN_CHANGES) {
        table.row([row.subject()], row.cells());
    }
    let mut heading = "What changed beyond chance, among replies".to_owned();
    if changes.len() > SHOWN_CHANGES {
        heading += &format!(" (the surest {SHOWN_CHANGES} of {})", changes.len());
    }
    document.section(heading, table);
}

fn usage(pair: &Pair) -> Table {
    let mut table = Table::new([""]).figures(["base", "new", "change"]);
    let sides = [&pair.usage.base, &pair.usage.new];

    let costs = sides.map(SideUsage::cost_of_a_trial);
    let [base, new] =
        sides.map(|side| cost_in_words(side.least_cost_of_a_trial(), side.cost_usd.is_some()));
    let change = relative_change(costs.map(|cost| cost.map(Usd::to_f64)));
    table.row(["cost of a trial"], [base, new, change].map(Cell::from));

    let mut add = |name: &str, figure: fn(&SideUsage) -> Option<f64>| {
        let figures = sides.map(figure);
        if figures != [None, None] {
            let [base, new] =
                figures.map(|one| one.map_or(NO_FIGURE.into(), |one| format!("{one:.0}")));
            table.row(
                [name],
                [base, new, relative_change(figures)].map(Cell::from),
            );
        }
    };
    add("input tokens of a trial", |side| side.mean_input_tokens);
    add("output tokens of a trial", |side| side.mean_output_tokens);
    add("latency p50, ms", |side| {
        side.latency_p50_ms.map(|ms| ms as f64)
    });
    add("latency p95, ms", |side| {
        side.latency_p95_ms.map(|ms| ms as f64)
    });
    table
}

fn relative_change(figures: [Option<f64>; 2]) -> String {
    match figures {
        [Some(base), Some(new)] if base > 0.0 => format!("{:+.0}%", (new / base - 1.0) * 100.0),
        _ => NO_FIGURE.to_owned(),
    }
}
