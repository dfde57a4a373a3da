//! Adds a scoring to a run, whole or not at all.

use std::collections::BTreeSet;

use repeval_core::{Layer, Score, Task};

use super::{LabelWriter, NewScoring, Scoring, insert_score, insert_scoring};
use crate::database::Transaction;
use crate::error::InFile;
use crate::{Lock, Position, Result, RunFile, ScoringId};

/// A scoring being added: give it the labels, seal them, give it the scores, and commit. Dropped
/// before that, it leaves the run as it was.
pub struct ScoringDraft<'a> {
    run: &'a RunFile,
    transaction: Transaction<'a>,
    id: ScoringId,
    new: NewScoring<'a>,
    labels: LabelWriter,
}

impl RunFile {
    pub fn draft_scoring<'a>(
        &'a self,
        lock: &Lock,
        new: NewScoring<'a>,
    ) -> Result<ScoringDraft<'a>> {
        let transaction = self.database.begin(lock)?;
        let sql = "SELECT max(id) + 1 FROM scoring";
        let id = self.database.one(sql, [], |row| row.get())?;
        Ok(ScoringDraft {
            run: self,
            transaction,
            id,
            new,
            labels: LabelWriter::new(id),
        })
    }
}

impl ScoringDraft<'_> {
    pub fn id(&self) -> ScoringId {
        self.id
    }

    /// Call once for each task, in order.
    pub fn add_labels(
        &mut self,
        index: usize,
        task: &Task,
        layers: &BTreeSet<Layer>,
    ) -> Result<()> {
        self.labels
            .add(&self.transaction, index, task, layers)
            .in_file(self.run.path())
    }

    /// Stores the scoring's identity. If one of the run's scorings already has it, that one is
    /// returned instead, and the draft should be dropped.
    pub fn seal_labels(&self) -> Result<Option<Scoring>> {
        let identity = self.labels.identity(self.new);
        for scoring in self.run.scorings()? {
            if scoring.hash == identity.hash {
                return Ok(Some(scoring));
            }
        }
        insert_scoring(&self.transaction, self.id, self.new, &identity).in_file(self.run.path())?;
        Ok(None)
    }

    pub fn add_score(&self, trial: Position, score: &Score) -> Result<()> {
        insert_score(&self.transaction, self.id, trial, score).in_file(self.run.path())
    }

    pub fn commit(self) -> Result<()> {
        self.transaction.commit().in_file(self.run.path())
    }
}
