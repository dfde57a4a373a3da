//! The trials of a suite, in the order of running.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use repeval_core::identity::{CellHash, Fingerprint, cell_hashes, trial_id};
use repeval_core::{Experiment, PlannedTrial, Verifier};

use crate::subset::Candidate;

const MAX_TRIALS: u64 = 50_000_000;

#[derive(Debug, thiserror::Error)]
#[error("the plan has {0} trials, and a run holds {MAX_TRIALS}; lower `repeats`")]
pub struct TooManyTrials(u64);

/// Some of a suite's tasks.
#[derive(Default)]
pub(crate) struct Selection {
    /// Their indexes in the suite.
    pub(crate) indexes: Vec<usize>,
    /// Task by task, one for each condition. Where there are applications, each task then has as
    /// many again for those.
    pub(crate) fingerprints: Vec<Fingerprint>,
    /// One for each task if the suite is to be narrowed, and otherwise none.
    pub(crate) candidates: Vec<Candidate>,
}

impl Selection {
    /// `index` is the task's in the suite.
    pub(crate) fn has(&self, index: usize) -> bool {
        self.indexes.binary_search(&index).is_ok()
    }

    /// Keeps only the tasks at `places`, which are in order.
    pub(crate) fn keep(&mut self, places: &[usize]) {
        let of_each_task = self.fingerprints.len() / self.indexes.len().max(1);
        let mut kept = Self::default();
        for &place in places {
            kept.indexes.push(self.indexes[place]);
            kept.fingerprints
                .extend(&self.fingerprints[place * of_each_task..][..of_each_task]);
            kept.candidates.push(self.candidates[place].clone());
        }
        *self = kept;
    }
}

pub(crate) fn check_size(trials: u64) -> Result<(), TooManyTrials> {
    if trials > MAX_TRIALS {
        return Err(TooManyTrials(trials));
    }
    Ok(())
}

/// Each task of `selection` in each cell, `repeats` times, in the order that the seed gives.
pub(crate) fn trials<'a>(
    experiment: &'a Experiment,
    verifier: &Verifier,
    selection: &'a Selection,
    repeats: u32,
) -> impl Iterator<Item = PlannedTrial> + use<'a> {
    let plan = Plan {
        experiment,
        selection,
        cell_hashes: cell_hashes(experiment, verifier),
        repeats: repeats as usize,
    };
    let order = shuffled(plan.trial_count(), experiment.seed);
    order
        .into_iter()
        .map(move |number| plan.trial(number as usize))
}

/// Trials by number: task by task, within a task cell by cell, and within a cell repeat by repeat.
/// Only the numbers are shuffled, so that a large plan takes little memory.
struct Plan<'a> {
    experiment: &'a Experiment,
    selection: &'a Selection,
    cell_hashes: Vec<CellHash>,
    repeats: usize,
}

impl Plan<'_> {
    fn trial_count(&self) -> usize {
        self.selection.indexes.len() * self.experiment.cells.len() * self.repeats
    }

    fn trial(&self, number: usize) -> PlannedTrial {
        let cells = &self.experiment.cells;
        let repeat = (number % self.repeats + 1) as u32;
        let cell = number / self.repeats % cells.len();
        let task = number / self.repeats / cells.len();

        let fingerprints = &self.selection.fingerprints;
        let of_each_task = fingerprints.len() / self.selection.indexes.len();
        let mut place = task * of_each_task + cells[cell].condition;
        if self.experiment.model_of(cell).provider.is_application() {
            place += self.experiment.conditions.len();
        }
        let fingerprint = fingerprints[place];
        PlannedTrial {
            id: trial_id(self.cell_hashes[cell], fingerprint, repeat),
            cell,
            task: self.selection.indexes[task],
            repeat,
        }
    }
}

/// The numbers below `count`, shuffled by Fisher-Yates on ChaCha's raw output. Unlike `rand`'s own
/// shuffle, that is the same in every version.
fn shuffled(count: usize, seed: u64) -> Vec<u32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<u32> = (0..count as u32).collect();
    for last in (1..count).rev() {
        let other = random.next_u64() % (last as u64 + 1);
        order.swap(last, other as usize);
    }
    order
}
