//! Words how to read the rates and the ranks, and what their intervals rest on.

use std::collections::BTreeSet;

use repeval_core::Cluster;
use repeval_core::text::count;

use super::{some_names, standing};
use crate::figures::{Contest, Dimension, Leaderboard, MAX_RIVALS, Metric, Report, Row, labels};
use crate::statistics::{FEW_CLUSTERS, Unit};

const NAMED_WINNERS: usize = 3;

pub(crate) fn of_rates(report: &Report) -> String {
    of_rates_with("Each rate", report)
}

/// `subject` is what has counts and an interval in the table.
pub(crate) fn of_rates_with(subject: &str, report: &Report) -> String {
    let cluster = &report.experiment.cluster;
    let units = units(report);
    let mut sentences = vec![format!(
        "{subject} is given with passed/trials and, in brackets, its 95% interval{}. A trial that \
         got no reply counts as not passed.",
        clustered_by(&units, cluster)
    )];
    sentences.extend(of_narrow_rows(&units, cluster));
    if report.metrics().contains(&Metric::SuccessRepaired) {
        let repaired = "`repaired` is success after repair; every other rate is the first try's.";
        sentences.push(repaired.to_owned());
    }
    sentences.extend(of_scoring(report));
    sentences.join(" ")
}

/// What the verdicts rest on, where that is more than labels.
pub(crate) fn of_scoring(report: &Report) -> Vec<String> {
    let mut sentences = Vec::from_iter(standing::of_judge(&report.scoring));
    if report.scoring.basis.review.is_some() {
        sentences.push(standing::of_labels(&report.scoring, report.counts.total()));
    }
    sentences
}

/// Those that some row is clustered by.
pub(crate) fn units(report: &Report) -> BTreeSet<Unit> {
    report.rows.iter().filter_map(|row| row.unit).collect()
}

/// Names the coarsest unit, as a clause. [`of_narrow_rows`] has the others.
pub(crate) fn clustered_by(units: &BTreeSet<Unit>, cluster: &Cluster) -> String {
    match units.last() {
        None => String::new(),
        Some(Unit::Trial) => ", over the trials of one task".to_owned(),
        Some(unit) => format!(", clustered by {}", unit.name(cluster)),
    }
}

/// Of the rows that have only one of the suite's clusters.
pub(crate) fn of_narrow_rows(units: &BTreeSet<Unit>, cluster: &Cluster) -> Vec<String> {
    let mut sentences = Vec::new();
    if units.contains(&Unit::Task) && *cluster != Cluster::Task {
        let (one, that) = match cluster {
            Cluster::Tag(_) => (format!("value of {cluster}"), "value"),
            Cluster::Task | Cluster::Family => ("family".to_owned(), "family"),
        };
        sentences.push(format!(
            "A row of one {one} is clustered by task, and describes that {that} alone."
        ));
    }
    if units.contains(&Unit::Trial) {
        sentences.push("A row of one task describes that task alone.".to_owned());
    }
    sentences
}

/// `12 families`, `1 task` or `3 values of tags.source`.
pub(crate) fn clusters(clusters: usize, unit: Option<Unit>, cluster: &Cluster) -> String {
    match (unit, cluster) {
        (Some(Unit::Cluster), Cluster::Family) => count(clusters, "family"),
        (Some(Unit::Cluster), Cluster::Tag(_)) => format!("{clusters} values of {cluster}"),
        _ => count(clusters, "task"),
    }
}

/// `None` where every row has enough clusters.
pub(super) fn few_clusters(report: &Report) -> Option<String> {
    // The legend says that such a row describes its task alone.
    if report.breakdown.by.contains(&Dimension::Task) {
        return None;
    }
    let rates: Vec<_> = report.rows.iter().filter_map(Row::success).collect();
    let fewest = rates.iter().min_by_key(|rate| rate.clusters)?;
    if fewest.clusters >= FEW_CLUSTERS {
        return None;
    }
    let few = clusters(fewest.clusters, fewest.unit, &report.experiment.cluster);
    let is_as_few = rates.iter().all(|rate| rate.clusters == fewest.clusters);
    let subject = if is_as_few {
        "The rates rest on only"
    } else {
        "Some rates rest on as few as"
    };
    Some(format!(
        "{subject} {few}. With fewer than {FEW_CLUSTERS} clusters, intervals are rough."
    ))
}

/// Who is best, and how to read the ranks. Empty where there is nothing to say.
pub(crate) fn of_leaderboard(board: &Leaderboard, report: &Report) -> Vec<String> {
    let mut sentences = Vec::new();
    if board.has_ranks() {
        sentences.push(winners(board));
        sentences.push(format!(
            "A rank is the range of places that a row could hold by {}, with 95% confidence for \
             all rows together{}.",
            board.metric,
            within(board, report)
        ));
    }
    if board.rivals > MAX_RIVALS {
        sentences.push(format!(
            "More than {MAX_RIVALS} rows are sorted but not ranked; pool some with --by."
        ));
    }
    sentences.extend(tasks_left_out(board));
    sentences
}

fn winners(board: &Leaderboard) -> String {
    let winners = board.contests.iter().filter_map(Contest::winner);
    let names: Vec<_> = winners.map(|one| labels(&one.key).join(" × ")).collect();
    if names.is_empty() {
        return "No row is best beyond chance.".to_owned();
    }
    format!("Best beyond chance: {}.", some_names(&names, NAMED_WINNERS))
}

/// A clause such as `, within each group`. It is empty for one contest.
pub(crate) fn within(board: &Leaderboard, report: &Report) -> String {
    if board.contests.len() <= 1 {
        return String::new();
    }
    let of_tasks = board
        .by
        .iter()
        .filter(|by| !by.is_of_cells(&report.experiment));
    let names: Vec<String> = of_tasks.map(ToString::to_string).collect();
    format!(", within each {}", names.join(" and "))
}

fn tasks_left_out(board: &Leaderboard) -> Option<String> {
    if board.tasks_left_out == 0 {
        return None;
    }
    if board.tasks == 0 {
        return Some("No task is finished in every cell, so nothing is ranked.".to_owned());
    }
    Some(format!(
        "The ranking covers the {} that every cell finished, and leaves out {}.",
        count(board.tasks, "task"),
        board.tasks_left_out
    ))
}
