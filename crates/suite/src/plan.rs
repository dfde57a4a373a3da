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
    pub(crate) indexes: Vec<usize>,
    /// One for each of them under each condition.
    pub(crate) fingerprints: Vec<Fingerprint>,
}

pub(crate) fn trials<'a>(
    experiment: &'a Experiment,
    verifier: &Verifier,
    selection: &'a Selection,
    repeats: u32,
) -> impl Iterator<Item = PlannedTrial> + use<'a> {
    let Selection {
        indexes: tasks,
        fingerprints,
    } = selection;
    let (cells, repeats) = (cell_hashes(experiment, verifier), repeats as usize);
    shuffled(tasks.len() * cells.len() * repeats, experiment.seed)
        .into_iter()
        .map(move |number| {
            let number = number as usize;
            let (task, cell, repeat) = (
                number / repeats / cells.len(),
                number / repeats % cells.len(),
                number % repeats + 1,
            );
            let fingerprint =
                fingerprints[task * experiment.conditions.len() + experiment.cells[cell].condition];
            let hash = Hasher::default()
                .bytes(cells[cell])
                .bytes(fingerprint)
                .bytes((repeat as u64).to_le_bytes())
                .finish();
            PlannedTrial {
                id: hex(&hash[..8]),
                cell,
                task: tasks[task],
                repeat: repeat as u32,
            }
        })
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

/// Fisher-Yates on ChaCha's raw output, which unlike `rand`'s own shuffle is the same in every version.
fn shuffled(count: usize, seed: u64) -> Vec<u32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut order: Vec<u32> = (0..count as u32).collect();
    for last in (1..count).rev() {
        order.swap(last, (random.next_u64() % (last as u64 + 1)) as usize);
    }
    order
}
