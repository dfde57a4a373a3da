//! Tells a request that is refused for its own sake from a cell whose set-up is refused.
//!
//! While a cell has had no reply, its rejected trials are held. A reply, or a rejection in other
//! words, makes them errors. If task after task gets one and the same rejection instead, the cell
//! is stopped, and they stay pending.

use std::collections::{BTreeMap, HashSet};

use repeval_provider::{Fault, FaultKind};
use repeval_storage::{Result, RunFile};

use crate::calls::Calls;
use crate::trials::Finished;

/// Fewer tasks may each have a fault of their own.
const TASKS_TO_STOP_A_CELL: usize = 3;
/// So many must be held before a cell with trials still to run is stopped.
const TRIALS_TO_STOP_EARLY: usize = 8;
/// Many prompts of a sound cell may be too long. But all are, where the output cap alone is.
const TRIALS_TO_STOP_EARLY_FOR_PROMPTS: usize = 64;

pub(super) struct Rejections {
    /// The user wants every rejection counted, so nothing is held.
    are_counted: bool,
    doubted: BTreeMap<usize, Doubt>,
    /// Cells whose rejections are known to be their trials' own.
    trusted: HashSet<usize>,
    stopped: HashSet<usize>,
}

struct Doubt {
    fault: Fault,
    held: Vec<Finished>,
    /// Each as its family and its id.
    tasks: HashSet<(String, String)>,
}

/// Whether more trials of the doubted cells may yet end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Midway,
    End,
}

impl Rejections {
    pub(super) fn new(calls: &Calls) -> Self {
        Self {
            are_counted: calls.limits.count_rejections,
            doubted: BTreeMap::new(),
            trusted: HashSet::new(),
            stopped: HashSet::new(),
        }
    }

    pub(super) fn is_stopped(&self, cell: usize) -> bool {
        self.stopped.contains(&cell)
    }

    /// A rejection comes sooner than a reply, so the calls in flight must end before `settle`.
    pub(super) fn wants_settling(&self) -> bool {
        self.doubted.values().any(Doubt::is_grave)
    }

    /// Returns the trials that can be concluded now.
    pub(super) fn screen(&mut self, trial: Finished) -> Vec<Finished> {
        let cell = trial.cell();
        // A preflight has its own way to leave a cell out.
        let is_exempt = self.are_counted || trial.is_preflight() || trial.is_retry();
        if is_exempt || self.trusted.contains(&cell) {
            return vec![trial];
        }
        if trial.has_reply() {
            return self.trust(cell, trial);
        }
        let Some(fault) = trial.rejection() else {
            return vec![trial];
        };
        let doubt = self.doubted.entry(cell).or_insert_with(|| Doubt {
            fault: fault.clone(),
            held: Vec::new(),
            tasks: HashSet::new(),
        });
        if !are_alike(&doubt.fault.message, &fault.message) {
            return self.trust(cell, trial);
        }
        let task = trial.task();
        doubt.tasks.insert((task.family.clone(), task.id.clone()));
        doubt.held.push(trial);
        Vec::new()
    }

    /// With no call in flight, stops the cells that are refused. Returns the trials that can be
    /// concluded now.
    pub(super) fn settle(
        &mut self,
        stage: Stage,
        run: &RunFile,
        calls: &Calls,
    ) -> Result<Vec<Finished>> {
        let mut released = Vec::new();
        for (cell, mut doubt) in std::mem::take(&mut self.doubted) {
            if stage == Stage::Midway && !doubt.is_grave() {
                self.doubted.insert(cell, doubt);
            } else if doubt.tasks.len() < TASKS_TO_STOP_A_CELL {
                // The doubt stays, since a further round of batches may bring more tasks.
                released.append(&mut doubt.held);
                self.doubted.insert(cell, doubt);
            } else if run.has_reply_in(cell)? {
                self.trusted.insert(cell);
                released.extend(doubt.held);
            } else {
                self.stopped.insert(cell);
                calls.stop_cell(cell, doubt.fault);
            }
        }
        Ok(released)
    }

    fn trust(&mut self, cell: usize, latest: Finished) -> Vec<Finished> {
        self.trusted.insert(cell);
        let mut released = match self.doubted.remove(&cell) {
            Some(doubt) => doubt.held,
            None => Vec::new(),
        };
        released.push(latest);
        released
    }
}

impl Doubt {
    fn is_grave(&self) -> bool {
        let enough = match self.fault.kind {
            FaultKind::PromptRejected => TRIALS_TO_STOP_EARLY_FOR_PROMPTS,
            _ => TRIALS_TO_STOP_EARLY,
        };
        self.held.len() >= enough && self.tasks.len() >= TASKS_TO_STOP_A_CELL
    }
}

/// Words with a digit are passed over, since a message may carry the request's id or its time.
fn are_alike(one: &str, other: &str) -> bool {
    fn wording(message: &str) -> impl Iterator<Item = &str> {
        let words = message.split_whitespace();
        words.filter(|word| !word.contains(|character: char| character.is_ascii_digit()))
    }
    wording(one).eq(wording(other))
}
