//! Whether the two sides got the same replies, and whether the same back end gave them.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::paired::{Arm, Paired, SharedTask};
use super::record::{CellRecord, TaskRecord};
use crate::wording::first_names;

/// A date in a server's own prompt moves the count of tokens by less.
const LEAST_TOKEN_CHANGE: f64 = 0.02;

#[derive(Serialize)]
pub(crate) struct Replies {
    /// The new side's, to the tasks that got a reply on both sides.
    pub(crate) n: u64,
    /// Those that the base also gave to that task, byte for byte.
    pub(crate) identical: u64,
    /// Those that were taken over from an earlier run, and so are no new evidence.
    pub(crate) reused: u64,
    /// What changed of the provider's fingerprints, ids, hosts and counts of tokens.
    pub(crate) back_end: Vec<String>,
    /// Both sides asked for the same model, and yet something else seems to have answered.
    pub(crate) is_other_back_end: bool,
}

/// Something that a provider says of what answered.
struct Sign {
    name: &'static str,
    values: fn(&CellRecord) -> &BTreeSet<String>,
}

const SIGNS: [Sign; 3] = [
    Sign {
        name: "returned model id",
        values: |cell| &cell.returned_models,
    },
    Sign {
        name: "fingerprint",
        values: |cell| &cell.fingerprints,
    },
    Sign {
        name: "upstream host",
        values: |cell| &cell.upstreams,
    },
];

impl Replies {
    pub(super) fn of(paired: &Paired<'_>) -> Self {
        let mut replies = Self {
            n: 0,
            identical: 0,
            reused: 0,
            back_end: Vec::new(),
            is_other_back_end: false,
        };
        for task in paired.tasks.iter().filter(|task| task.has_replies()) {
            let of_base: HashSet<&i64> = answers(&task.base).collect();
            if of_base.is_empty() {
                // The base was imported with its verdicts alone.
                continue;
            }
            for answer in answers(&task.new) {
                replies.n += 1;
                replies.identical += u64::from(of_base.contains(answer));
            }
            replies.reused += reused(paired, task);
        }
        replies.note_back_end(paired);
        replies
    }

    fn note_back_end(&mut self, paired: &Paired<'_>) {
        let mut has_changed_whole = false;
        for sign in SIGNS {
            let before = sign.values_in(&paired.base);
            let after = sign.values_in(&paired.new);
            if before != after {
                let change = format!("{}: {} → {}", sign.name, list(&before), list(&after));
                self.back_end.push(change);
                let is_unrecorded = (before.is_empty() && paired.base.is_imported())
                    || (after.is_empty() && paired.new.is_imported());
                // A large provider answers from several machines at once, so an overlap is usual.
                has_changed_whole |= before.is_disjoint(&after) && !is_unrecorded;
            }
        }
        if let Some(change) = token_change(paired) {
            let percent = change * 100.0;
            let words = format!("input tokens: {percent:+.0}% for requests of the same size");
            self.back_end.push(words);
            has_changed_whole = true;
        }
        let is_same_model = requested_models(&paired.base) == requested_models(&paired.new);
        // A side without replies has no fingerprint, which is no change of it.
        self.is_other_back_end = is_same_model && has_changed_whole && self.n > 0;
    }
}

/// How many of the new side's replies to a task are no new evidence. Within one run, a reused reply
/// says as much of its cell as any other.
pub(super) fn reused(paired: &Paired<'_>, task: &SharedTask<'_>) -> u64 {
    let base = paired.base.results;
    let new = paired.new.results;
    if std::ptr::eq(base.side.run, new.side.run) {
        return 0;
    }
    let reused_in = |records: &[&TaskRecord]| -> u64 {
        let counts = records.iter().map(|record| u64::from(record.calls.reused));
        counts.sum()
    };
    let mut reused = reused_in(&task.new);
    if base.reused_runs.contains(&new.side.run.name()) {
        reused += reused_in(&task.base);
    }
    reused.min(answers(&task.new).count() as u64)
}

fn answers<'a>(records: &'a [&TaskRecord]) -> impl Iterator<Item = &'a i64> {
    records.iter().flat_map(|record| &record.answers)
}

impl Sign {
    fn values_in(&self, arm: &Arm<'_>) -> BTreeSet<String> {
        arm.records().flat_map(self.values).cloned().collect()
    }
}

fn list(names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    first_names(names)
}

fn requested_models<'a>(arm: &Arm<'a>) -> BTreeSet<&'a str> {
    let experiment = arm.results.experiment();
    let models = arm.cells.iter().map(|cell| experiment.model_of(*cell));
    models.map(|model| model.model.as_str()).collect()
}

/// Another tokenizer or chat template makes another count of the same request. `None` if there is
/// no such change, or the cells are pooled.
fn token_change(paired: &Paired<'_>) -> Option<f64> {
    let mut before = 0.0;
    let mut after = 0.0;
    for task in &paired.tasks {
        if let ([base], [new]) = (&task.base[..], &task.new[..])
            && let Some(base) = base.calls.opening
            && let Some(new) = new.calls.opening
            && base.bytes == new.bytes
        {
            before += base.tokens as f64;
            after += new.tokens as f64;
        }
    }
    if before == 0.0 || after == 0.0 {
        return None;
    }
    Some(after / before - 1.0).filter(|change| change.abs() >= LEAST_TOKEN_CHANGE)
}
