//! The sentence that a history opens with.

use indexmap::IndexSet;
use repeval_core::text::count;

use super::History;
use super::changes::{Kind, from_and_to};
use super::entry::Entry;
use super::wording::day;
use crate::wording::some_names;

const NAMED_RUNS: usize = 2;

/// What the sentence says of each kind of change but a move, before the runs that have it.
const CIRCUMSTANCES: [(Kind, &str); 6] = [
    (Kind::Outage, "many trials got no reply in"),
    (Kind::BackEnd, "the back end changed in"),
    (Kind::Replies, "most replies changed in"),
    (Kind::Setup, "the set-up changed in"),
    (Kind::Reused, "replies were reused in"),
    (Kind::Incomplete, "results are incomplete in"),
];

pub(super) fn sentence(history: &History) -> String {
    let mut clauses = vec![result(history)];
    for (kind, words) in CIRCUMSTANCES {
        let newest_first = history.rows.iter().rev();
        let having = newest_first.filter(|entry| entry.has(kind));
        let runs: IndexSet<&str> = having.map(|entry| entry.run.as_str()).collect();
        if !runs.is_empty() {
            let runs = some_names(&Vec::from_iter(runs), NAMED_RUNS);
            clauses.push(format!("{words} {runs}"));
        }
    }
    if !history.warnings.is_empty() {
        let runs = count(history.warnings.len(), "run");
        clauses.push(format!("{runs} could not be used"));
    }
    let is_untouched = history.rows.iter().all(|entry| entry.changes.is_empty());
    if is_untouched && is_compared(history) {
        clauses.push("no other change is flagged".to_owned());
    }
    format!("{}, {}.", span(history), clauses.join("; "))
}

fn span(history: &History) -> String {
    let runs = count(history.runs.len(), "run");
    let opening = format!("In {runs} of {}", history.suite);
    let (Some(first), Some(last)) = (history.rows.first(), history.rows.last()) else {
        return opening;
    };
    if day(first) == day(last) {
        return format!("{opening} on {}", day(last));
    }
    format!("{opening} from {} to {}", day(first), day(last))
}

/// Names the latest move.
fn result(history: &History) -> String {
    let metric = &history.metric;
    if !is_compared(history) {
        return format!(
            "no model and condition has been measured twice for {metric}, so there is \
            nothing to compare yet"
        );
    }
    let entries = history.rows.iter();
    let moves: Vec<&Entry> = entries.filter(|entry| entry.has_moved()).collect();
    let Some(latest) = moves.last() else {
        let has_errors = history.rows.iter().any(|entry| entry.figures.errors > 0);
        let among = if has_errors { " among replies" } else { "" };
        return format!("{metric}{among} never moved beyond chance from one run to the next");
    };
    let kind = if latest.has(Kind::Fell) {
        Kind::Fell
    } else {
        Kind::Rose
    };
    let mut text = format!(
        "{metric} {kind} {} for {} in {}",
        from_and_to(latest, metric).unwrap_or_default(),
        latest.title,
        latest.run,
    );
    if moves.len() > 1 {
        let falls = moves.iter().filter(|entry| entry.has(Kind::Fell)).count();
        let rises = count(moves.len() - falls, "rise");
        text += &format!(", the latest of {} and {rises}", count(falls, "fall"));
    }
    text
}

fn is_compared(history: &History) -> bool {
    let mut entries = history.rows.iter();
    entries.any(|entry| entry.among_replies().is_some())
}
