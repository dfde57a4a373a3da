//! Flags what changed in each entry, in plain words.

use repeval_core::text::count;
use repeval_core::word;
use serde::Serialize;

use super::entry::Entry;
use crate::Measure;
use crate::compare::Step;
use crate::statistics::{Flag, holm};
use crate::wording::numbers::percent;

/// Replies count as changed where the share of identical ones falls from the first to the second.
const STEADY_SHARE: f64 = 0.9;
const CHANGED_SHARE: f64 = 0.5;
const LEAST_REPLIES: u64 = 10;

word! {
    /// What matters most comes first.
    pub(super) enum Kind { Fell, Rose, Outage, BackEnd, Replies, Setup, Reused, Incomplete }
}

#[derive(Serialize)]
pub(super) struct Change {
    pub(super) kind: Kind,
    pub(super) text: String,
}

impl Kind {
    fn change(self, text: String) -> Change {
        Change { kind: self, text }
    }
}

pub(super) fn flag(entries: &mut [Entry], metric: &Measure) {
    adjust_p_values(entries);
    for index in 0..entries.len() {
        let entry = &entries[index];
        let earlier = entry.earlier.map(|earlier| &entries[earlier]);
        let found = [
            moved(entry, metric),
            outage(entry, earlier),
            entry.step.as_ref().and_then(back_end),
            earlier.and_then(|earlier| other_replies(entry, earlier)),
            earlier.and_then(|earlier| setup(entry, earlier)),
            reused(entry),
            incomplete(entry),
        ];
        entries[index].changes = found.into_iter().flatten().collect();
    }
}

/// Across the whole table, so that a long history does not bring false alarms.
fn adjust_p_values(entries: &mut [Entry]) {
    let moves = entries.iter().filter_map(Entry::among_replies);
    let p_values: Vec<f64> = moves.map(|moved| moved.difference.p).collect();
    let tested = entries
        .iter_mut()
        .filter(|one| one.among_replies().is_some());
    for (entry, adjusted) in tested.zip(holm(&p_values)) {
        if let Some(against) = &mut entry.against {
            against.p_adjusted = Some(adjusted);
        }
    }
}

fn moved(entry: &Entry, metric: &Measure) -> Option<Change> {
    let against = entry.against.as_ref()?;
    let difference = entry.among_replies()?.difference.interval;
    let kind = match Flag::of(difference.rate, against.p_adjusted?) {
        Flag::Lower => Kind::Fell,
        Flag::Higher => Kind::Rose,
        Flag::NotShown => return None,
    };
    let (factor, digits, unit) = match metric {
        Measure::Own(_) => (1.0, 3, ""),
        _ => (100.0, 1, " points"),
    };
    let signed = |number: f64| format!("{:+.digits$}", number * factor);
    Some(kind.change(format!(
        "{metric} among replies {kind} {} against {}, a difference of {}{unit} (95% interval {} \
         to {})",
        from_and_to(entry, metric)?,
        against.run,
        signed(difference.rate),
        signed(difference.low),
        signed(difference.high),
    )))
}

/// `from 100% to 45.0%`, on the tasks that got a reply in both runs.
pub(super) fn from_and_to(entry: &Entry, metric: &Measure) -> Option<String> {
    let moved = entry.among_replies()?;
    let value = |number: f64| match metric {
        Measure::Own(_) => format!("{number:.3}"),
        _ => format!("{}%", percent(number)),
    };
    Some(format!("from {} to {}", value(moved.from), value(moved.to)))
}

fn outage(entry: &Entry, earlier: Option<&Entry>) -> Option<Change> {
    let trials = count(entry.figures.usage.trials, "trial");
    let text = format!(
        "{} of {trials} got no reply, as in an outage, and count as not passed",
        entry.figures.errors
    );
    entry.is_outage(earlier).then(|| Kind::Outage.change(text))
}

fn back_end(step: &Step) -> Option<Change> {
    let replies = &step.replies;
    // A run without replies has no fingerprint, which is no change of it.
    if replies.back_end.is_empty() || replies.n == 0 {
        return None;
    }
    let opening = if replies.is_other_back_end {
        "another back end seems to have answered"
    } else {
        "the provider's word on what answered changed"
    };
    let text = format!("{opening} ({})", replies.back_end.join("; "));
    Some(Kind::BackEnd.change(text))
}

/// A model can be swapped without any word from its provider.
fn other_replies(entry: &Entry, earlier: &Entry) -> Option<Change> {
    let step = entry.step.as_ref()?;
    let before = earlier.identical_share()?;
    let was_steady = before >= STEADY_SHARE && earlier.figures.reused == 0;
    let has_changed = entry.identical_share()? <= CHANGED_SHARE && step.replies.n >= LEAST_REPLIES;
    if !was_steady || !has_changed || !step.setup_differences.is_empty() {
        return None;
    }
    Some(Kind::Replies.change(format!(
        "only {} of {} replies are the same as before, where {}% had stayed the same",
        step.replies.identical,
        step.replies.n,
        percent(before),
    )))
}

fn setup(entry: &Entry, earlier: &Entry) -> Option<Change> {
    let mut lines = Vec::new();
    if let Some(step) = &entry.step {
        lines.clone_from(&step.setup_differences);
    }
    // The tasks that a part of a run lacks have not left the suite.
    if entry.gaps.is_empty() && earlier.gaps.is_empty() {
        lines.extend(changed_tasks(entry.step.as_ref()));
    }
    if lines.is_empty() {
        return None;
    }
    Some(Kind::Setup.change(format!(
        "the set-up changed, so a difference need not be the model's ({})",
        lines.join("; ")
    )))
}

fn changed_tasks(step: Option<&Step>) -> Vec<String> {
    let Some(step) = step else {
        return vec!["every task is new".to_owned()];
    };
    let mut lines = Vec::new();
    if step.tasks_added > 0 {
        lines.push(format!("{} added", count(step.tasks_added, "task")));
    }
    if step.tasks_gone > 0 {
        lines.push(format!("{} removed", count(step.tasks_gone, "task")));
    }
    lines
}

fn reused(entry: &Entry) -> Option<Change> {
    let replies = entry.replies();
    let reused = entry.figures.reused.min(replies);
    let text = format!(
        "{reused} of {} were reused from an earlier run, and are no new evidence",
        count(replies, "reply")
    );
    (reused > 0).then(|| Kind::Reused.change(text))
}

fn incomplete(entry: &Entry) -> Option<Change> {
    (!entry.gaps.is_empty()).then(|| Kind::Incomplete.change(entry.gaps.join("; ")))
}
