//! What leads, and whether that is beyond chance.

use repeval_core::text::count;

use crate::Report;
use crate::figures::{Contest, Entry, Leaderboard, Row};
use crate::wording::numbers::{estimated_cell, percent};
use crate::wording::some_names;

/// More rows or contests than this are summed up, and not told one by one.
const MOST_TOLD: usize = 4;
const NAMED_RIVALS: usize = 3;

pub(super) fn sentences(report: &Report) -> Vec<String> {
    let board = report.leaderboard.as_ref();
    match board.filter(|board| board.rivals > 1 && board.tasks > 0) {
        Some(board) if board.contests.len() > MOST_TOLD => vec![of_many_contests(board, report)],
        Some(board) => {
            let tell = |contest| of_contest(contest, board, report);
            board
                .most_telling_first()
                .into_iter()
                .filter_map(tell)
                .collect()
        }
        None => without_rivals(report),
    }
}

/// `None` where no entry has a figure.
fn of_contest(contest: &Contest, board: &Leaderboard, report: &Report) -> Option<String> {
    let experiment = &report.experiment;
    let name = |entry: &Entry| board.rival(entry, experiment).join(" × ");
    let figure = |entry: &Entry| {
        estimated_cell(&entry.figure, &board.metric)
            .first_piece()
            .joined()
    };
    let names = |entries: &[&Entry]| {
        let names: Vec<String> = entries.iter().map(|entry| name(entry)).collect();
        some_names(&names, NAMED_RIVALS)
    };

    let entries = contest.entries.iter();
    let judged: Vec<&Entry> = entries
        .filter(|entry| entry.figure.value.is_some())
        .collect();
    let best = *judged.first()?;
    let level = judged
        .iter()
        .filter(|entry| entry.figure.value == best.figure.value);
    let (top, rest) = judged.split_at(level.count());
    let highest = format!("the highest {}, {}", board.metric, figure(best));
    let could_be_best = |entry: &&Entry| entry.ranks.is_some_and(|ranks| ranks.low == 1);
    let contenders: Vec<&Entry> = rest.iter().copied().filter(could_be_best).collect();

    let mut text = match (top, rest) {
        ([_], []) => format!(
            "Only {} has a {}: {}.",
            name(best),
            board.metric,
            figure(best)
        ),
        (_, []) => format!(
            "All {} are level, with {} at {}.",
            top.len(),
            board.metric,
            figure(best)
        ),
        ([_], [next, ..]) if contest.winner().is_some() => format!(
            "{} has {highest}, and its lead is beyond chance. Next is {}, with {}.",
            name(best),
            name(next),
            figure(next)
        ),
        ([_], _) => format!("{} has {highest}, but its lead may be chance.", name(best)),
        _ => format!("{} share {highest}.", names(top)),
    };
    match contenders[..] {
        [] => {}
        [only] => {
            text += &format!(
                " The best could also be {}, with {}.",
                name(only),
                figure(only)
            )
        }
        _ => text += &format!(" The best could also be any of {}.", names(&contenders)),
    }
    Some(match board.title_of(contest, experiment) {
        Some(title) => format!("In {title}: {text}"),
        None => text,
    })
}

fn of_many_contests(board: &Leaderboard, report: &Report) -> String {
    let winners: Vec<&Entry> = board.contests.iter().filter_map(Contest::winner).collect();
    let rankings = count(board.contests.len(), "ranking");
    if winners.is_empty() {
        return format!("In none of the {rankings} below is a lead beyond chance.");
    }
    let name = |entry: &&Entry| board.rival(entry, &report.experiment).join(" × ");
    let mut names: Vec<String> = winners.iter().map(name).collect();
    names.sort();
    names.dedup();
    format!(
        "In {} of the {rankings} below, a lead is beyond chance. Those are led by {}.",
        winners.len(),
        some_names(&names, NAMED_RIVALS)
    )
}

fn without_rivals(report: &Report) -> Vec<String> {
    let told: Vec<String> = report
        .rows
        .iter()
        .filter_map(of_row)
        .take(MOST_TOLD + 1)
        .collect();
    if told.is_empty() {
        return vec!["No trial has finished yet.".to_owned()];
    }
    if told.len() <= MOST_TOLD {
        return told;
    }
    let shares = || report.rows.iter().filter_map(Row::success);
    let passed: u64 = shares().map(|share| share.passed).sum();
    let trials = count(shares().map(|share| share.n).sum::<u64>(), "trial");
    let faultless = shares().filter(|share| share.passed == share.n).count();
    vec![format!(
        "{passed} of {trials} succeeded, and {faultless} of the {} rows had no failure.",
        shares().count()
    )]
}

fn of_row(row: &Row) -> Option<String> {
    let share = row.success()?;
    let interval = share.interval?;
    Some(format!(
        "{} succeeded in {} of {}, or {}%. On more tasks like these, its rate would very \
         likely lie between {}% and {}%.",
        row.title(),
        share.passed,
        count(share.n, "trial"),
        percent(interval.rate),
        percent(interval.low),
        percent(interval.high),
    ))
}
