//! The trials of a suite: their identities, and their order.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use repeval_core::{Experiment, Family, Hasher, Layer, PlannedTrial, Prompt, Task, Verifier, hex};

pub(crate) const MAX_TRIALS: u64 = 50_000_000;

/// A hash of what one task sends under one condition, with its family and id.
pub(crate) type Fingerprint = [u8; 16];

/// What shapes a family's conversations after the first reply: the tools' workings and the limit on turns.
pub(crate) fn tooling(experiment: &Experiment, family: &Family) -> Vec<u8> {
    match experiment.tools_of(family).collect::<Vec<_>>() {
        none if none.is_empty() => Vec::new(),
        tools => Hasher::default()
            .json(&(tools, &family.deliver, experiment.max_turns))
            .finish()
            .into(),
    }
}

pub(crate) fn fingerprint(tooling: &[u8], task: &Task, prompt: &Prompt) -> Fingerprint {
    let setup = &prompt.setup;
    let mut documents: Vec<_> = task.documents.iter().collect();
    documents.sort_by_key(|(id, _)| *id);
    let hasher = Hasher::default()
        .bytes(&task.family)
        .bytes(&task.id)
        .json(&setup.preamble)
        .bytes(prompt.message.joined_text())
        .json(&task.extras.attachments);
    let hash = hasher
        .bytes(&setup.schema.hash)
        .json(&setup.tools)
        .json(&documents)
        .bytes(tooling);
    // A tool's authorization may read what the prompt does not show.
    let hash = if tooling.is_empty() {
        hash
    } else {
        hash.json(&task.input)
    }
    .finish();
    std::array::from_fn(|index| hash[index])
}

/// Some of a suite's tasks.
#[derive(Default)]
pub(crate) struct Selection {
    /// Their indexes in the suite.
    pub(crate) indexes: Vec<usize>,
    /// Task by task, one for each condition.
    pub(crate) fingerprints: Vec<Fingerprint>,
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
    cell_hashes: Vec<[u8; 32]>,
    repeats: usize,
}

impl Plan<'_> {
    fn trial_count(&self) -> usize {
        self.selection.indexes.len() * self.experiment.cells.len() * self.repeats
    }

    fn trial(&self, number: usize) -> PlannedTrial {
        let cells = &self.experiment.cells;
        let repeat = number % self.repeats + 1;
        let cell = number / self.repeats % cells.len();
        let task = number / self.repeats / cells.len();

        let first_of_task = task * self.experiment.conditions.len();
        let fingerprint = self.selection.fingerprints[first_of_task + cells[cell].condition];
        PlannedTrial {
            id: trial_id(self.cell_hashes[cell], fingerprint, repeat as u64),
            cell,
            task: self.selection.indexes[task],
            repeat: repeat as u32,
        }
    }
}

fn trial_id(cell_hash: [u8; 32], fingerprint: Fingerprint, repeat: u64) -> String {
    const ID_BYTES: usize = 8;
    let hash = Hasher::default()
        .bytes(cell_hash)
        .bytes(fingerprint)
        .bytes(repeat.to_le_bytes())
        .finish();
    hex(&hash[..ID_BYTES])
}

/// What each cell sends. Names, prices and rate limits are no part of it.
fn cell_hashes(experiment: &Experiment, verifier: &Verifier) -> Vec<[u8; 32]> {
    // A repair quotes the faults of structure, so what decides those is part of what is sent.
    let rules: Vec<_> = verifier
        .rules
        .iter()
        .filter(|rule| rule.layer == Layer::Structure)
        .collect();
    let branches: Vec<_> = experiment
        .families
        .iter()
        .map(|family| verifier.decisions_of(&family.name))
        .filter(|own| !own.is_empty())
        .collect();
    let faults = (&verifier.tolerate, rules, branches);
    let mut hashes = Vec::new();
    for cell in 0..experiment.cells.len() {
        let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
        let hasher = model
            .hash_settings(Hasher::default())
            .json(&(
                experiment.cells[cell].output,
                &condition.variant,
                &condition.vars,
            ))
            .json(&(condition.repairs > 0).then_some((
                condition.repairs,
                &condition.repair_prompt,
                &faults,
            )))
            .json(
                &experiment
                    .adapts_to(cell)
                    .map(|platform| (platform, repeval_schema::rules_date())),
            );
        let hash = hasher.clone().finish();
        // Two cells that send the same, as in a test of noise, differ only by their names.
        hashes.push(if hashes.contains(&hash) {
            hasher.bytes(&model.name).bytes(&condition.name).finish()
        } else {
            hash
        });
    }
    hashes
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
