//! Stores a scoring's labels, and works out the hashes that identify the scoring.

use std::collections::BTreeSet;

use repeval_core::identity::{LabelsHasher, scoring_hash, verifier_hash};
use repeval_core::{Layer, Task};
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
    hasher: LabelsHasher,
}

impl LabelWriter {
    pub(crate) fn new(scoring: ScoringId) -> Self {
        Self {
            scoring,
            hasher: LabelsHasher::default(),
        }
    }

    pub(crate) fn add(
        &mut self,
        connection: &Connection,
        index: usize,
        task: &Task,
        layers: &BTreeSet<Layer>,
    ) -> rusqlite::Result<()> {
        self.hasher.add(task);
        let layer_bits: u8 = layers.iter().copied().map(layer_bit).sum();
        connection.change(
            "INSERT INTO label (scoring, task, layers, decision, expect, draft)
             VALUES (:scoring, :task, :layers, :decision, :expect, :draft)",
            named_params! {
                ":scoring": self.scoring,
                ":task": index,
                ":layers": layer_bits,
                ":decision": task.labels.decision,
                ":expect": task.labels.expect.as_ref().map(Json),
                ":draft": task.labels.draft.as_ref().map(ToString::to_string),
            },
        )
    }

    pub(crate) fn identity(&self, new: NewScoring<'_>) -> Identity {
        let verifier_hash = verifier_hash(new.verifier);
        let labels_hash = self.hasher.hex();
        Identity {
            hash: scoring_hash(&verifier_hash, &labels_hash, new.scorer_version, new.basis),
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
