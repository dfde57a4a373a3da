//! The table of the tasks that flipped.

use repeval_core::text::{count, excerpt};
use repeval_core::{Cause, json};
use serde_json::Value;

use crate::compare::flips::{Flip, FlipExample};
use crate::figures::NO_VALUE;
use crate::measure::Amount;
use crate::{Cell, Document, Measure, Table};

const SHOWN_FLIPS: usize = 30;
const MAX_VALUE_CHARS: usize = 60;

pub(super) fn write(flips: &[Flip], metric: &Measure, document: &mut Document) {
    let table = flips_table(in_reading_order(flips).take(SHOWN_FLIPS), metric);
    let mut heading = flips_heading(flips);
    if flips.len() > SHOWN_FLIPS {
        heading += &format!("; {SHOWN_FLIPS} are shown, and --format json has all");
    }
    document.section(heading, table);
    if let Some(error) = first_target_error(flips) {
        document.paragraph(format!("One target_error reads: {error}"));
    }
}

/// The worse ones and then the better ones, and of each kind the largest first.
pub(super) fn in_reading_order(flips: &[Flip]) -> impl Iterator<Item = &Flip> {
    let (worse, better) = flips.split_at(count_worse(flips));
    worse.iter().chain(better.iter().rev())
}

pub(super) fn flips_heading(flips: &[Flip]) -> String {
    let tasks = count(flips.len(), "task");
    let worse = count_worse(flips);
    format!(
        "{tasks} flipped: {worse} worse, {} better",
        flips.len() - worse
    )
}

pub(super) fn flips_table<'a>(flips: impl Iterator<Item = &'a Flip>, metric: &Measure) -> Table {
    let mut table = Table::new(["task"]).figures(["base", "new"]).texts([
        "where",
        "label",
        "old value",
        "new value",
    ]);
    for flip in flips {
        let task = format!("{}/{}", flip.family, flip.task);
        let amounts = [flip.base, flip.new].map(|amount| amount_cell(amount, metric));
        table.row([task], amounts.into_iter().chain(example_cells(flip)));
    }
    table
}

/// The cause, and where in the output it is.
pub(super) fn place_of(example: &FlipExample) -> String {
    let cause = example.cause.as_deref().unwrap_or_default();
    let place = format!("{cause} {}", excerpt(&example.path, MAX_VALUE_CHARS));
    place.trim().to_owned()
}

fn count_worse(flips: &[Flip]) -> usize {
    flips.partition_point(|flip| flip.change < 0.0)
}

/// Such a trial has no value to show, so only its message says what broke.
fn first_target_error(flips: &[Flip]) -> Option<String> {
    const MAX_ERROR_CHARS: usize = 300;
    let cause = Cause::TargetError.to_string();
    let mut examples = flips.iter().flat_map(|flip| &flip.example);
    let example = examples.find(|example| example.cause.as_ref() == Some(&cause))?;
    let first_line = example.message.as_deref()?.lines().next()?;
    Some(excerpt(first_line, MAX_ERROR_CHARS).into_owned())
}

pub(super) fn amount_cell(amount: Amount, metric: &Measure) -> Cell {
    if metric.is_count() {
        return format!("{}/{}", amount.passed, amount.n).into();
    }
    format!("{:.3}", amount.passed / amount.n).into()
}

fn example_cells(flip: &Flip) -> [Cell; 4] {
    let Some(example) = &flip.example else {
        return Default::default();
    };
    let value = |value: &Option<Value>| match value {
        Some(value) => excerpt(&json::to_text(value), MAX_VALUE_CHARS).into(),
        None => Cell::from(NO_VALUE),
    };
    [
        place_of(example).into(),
        value(&example.label),
        value(&example.old),
        value(&example.new),
    ]
}
