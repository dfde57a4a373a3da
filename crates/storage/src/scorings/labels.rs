//! Stores a scoring's labels, and works out the hashes that identify the scoring.

use std::collections::BTreeSet;

use repeval_core::{Hasher, Layer, Task, Verifier};
use rusqlite::{Connection, named_params};

use crate::columns::{Json, Statements};
use crate::{NewScoring, ScoringId};

pub(crate) struct Identity {
    pub(super) hash: String,
    pub(super) verifier_hash: String,
    pub(super) labels_hash: String,
}

/// Hashes the labels as they pass, so that they need not all be held.
pub(crate) struct LabelWriter {
    scoring: ScoringId,
    hasher: Hasher,
}

impl LabelWriter {
    pub(crate) fn new(scoring: ScoringId) -> Self {
        Self {
            scoring,
            hasher: Hasher::default(),
        }
    }

    pub(crate) fn add(
        &mut self,
        connection: &Connection,
        index: usize,
        task: &Task,
        layers: &BTreeSet<Layer>,
    ) -> rusqlite::Result<()> {
        self.hash_labels(task);
        let layer_bits: u8 = layers.iter().copied().map(layer_bit).sum();
        connection.change(
            "INSERT INTO label (scoring, task, layers, decision, expect)
             VALUES (:scoring, :task, :layers, :decision, :expect)",
            named_params! {
                ":scoring": self.scoring,
                ":task": index,
                ":layers": layer_bits,
                ":decision": task.labels.decision,
                ":expect": task.labels.expect.as_ref().map(Json),
            },
        )
    }

    /// The order of a label's keys is no part of the hash.
    fn hash_labels(&mut self, task: &Task) {
        let mut expect = task.labels.expect.clone().unwrap_or_default();
        expect.sort_all_objects();
        let hashed = (&task.family, &task.id, expect, &task.labels.decision);
        self.hasher = std::mem::take(&mut self.hasher).json(&hashed);
    }

    /// A verifier's name is no part of it, and its commands carry the hashes of their files.
    pub(crate) fn identity(&self, new: NewScoring<'_>) -> Identity {
        let nameless = Verifier {
            name: String::new(),
            ..new.verifier.clone()
        };
        let verifier_hash = Hasher::default().json(&nameless).hex();
        let labels_hash = self.hasher.clone().hex();
        let hashed = (&verifier_hash, &labels_hash, new.scorer_version, new.basis);
        let hash = Hasher::default().json(&hashed).hex();
        Identity {
            hash,
            verifier_hash,
            labels_hash,
        }
    }
}

/// A layer's bit in `label.layers`. The views test the same numbers.
pub(crate) fn layer_bit(layer: Layer) -> u8 {
    match layer {
        Layer::Structure => 1,
        Layer::Semantics => 2,
        Layer::Decision => 4,
        Layer::Protocol => 8,
    }
}
