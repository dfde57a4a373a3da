//! Scorings: a verifier, the labels, and a score for each finished trial.

use std::collections::BTreeSet;
use std::sync::Arc;

use repeval_core::{Basis, FrozenFile, Hasher, Layer, Score, Task, Verdict, Verifier, Word};
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use crate::columns::{Columns, Json};
use crate::error::InFile;
use crate::{Lock, Position, Result, RunFile, now};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoringId(pub(crate) i64);

impl ScoringId {
    pub const FROZEN: Self = Self(1);
}

#[derive(Clone, Debug)]
pub struct Scoring {
    pub id: ScoringId,
    pub name: String,
    pub hash: String,
    pub verifier_hash: String,
    pub labels_hash: String,
    pub scorer_version: u32,
    pub created_at: String,
    pub verifier: Verifier,
    pub basis: Basis,
}

impl Scoring {
    pub fn is_post_hoc(&self) -> bool {
        self.id != ScoringId::FROZEN
    }
}

#[derive(Clone, Copy)]
pub struct NewScoring<'a> {
    pub basis: &'a Basis,
    pub name: &'a str,
    pub verifier: &'a Verifier,
    pub files: &'a [(FrozenFile, Arc<[u8]>)],
    pub scorer_version: u32,
}

/// A scoring being added. Dropped before [`ScoringDraft::commit`], it leaves the run as it was.
pub struct ScoringDraft<'a> {
    run: &'a RunFile,
    transaction: Transaction<'a>,
    new: NewScoring<'a>,
    labels: LabelWriter,
}

impl RunFile {
    /// The frozen one first.
    pub fn scorings(&self) -> Result<Vec<Scoring>> {
        let sql = "SELECT id, name, hash, verifier_hash, labels_hash, scorer_version, created_at, verifier, basis
                   FROM scoring ORDER BY id";
        let scoring = |row: &mut Columns<'_>| {
            Ok(Scoring {
                id: ScoringId(row.get()?),
                name: row.get()?,
                hash: row.get()?,
                verifier_hash: row.get()?,
                labels_hash: row.get()?,
                scorer_version: row.get()?,
                created_at: row.get()?,
                verifier: row.json()?,
                basis: row.json()?,
            })
        };
        let scorings = self.all(sql, [], scoring)?;
        match scorings.first() {
            Some(first) if !first.is_post_hoc() => Ok(scorings),
            _ => Err(crate::Error::damaged(
                self.path(),
                "its frozen scoring is missing",
            )),
        }
    }

    pub fn draft_scoring<'a>(
        &'a self,
        _lock: &Lock,
        new: NewScoring<'a>,
    ) -> Result<ScoringDraft<'a>> {
        let begin = || {
            let transaction =
                Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;

            let id =
                transaction.query_row("SELECT max(id) + 1 FROM scoring", [], |row| row.get(0))?;
            Ok::<_, rusqlite::Error>(ScoringDraft {
                run: self,
                transaction,
                new,
                labels: LabelWriter::new(ScoringId(id)),
            })
        };
        begin().in_file(self.path())
    }
}

impl ScoringDraft<'_> {
    pub fn id(&self) -> ScoringId {
        self.labels.scoring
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

    /// Stores the scoring's identity, unless one of the run's scorings already has it: that one is returned.
    pub fn seal_labels(&self) -> Result<Option<Scoring>> {
        let identity = self.labels.identity(self.new);
        let twin = self
            .run
            .scorings()?
            .into_iter()
            .find(|scoring| scoring.hash == identity.hash);
        if twin.is_none() {
            insert_scoring(&self.transaction, self.id(), self.new, &identity)
                .in_file(self.run.path())?;
        }
        Ok(twin)
    }

    pub fn add_score(&self, trial: Position, score: &Score) -> Result<()> {
        insert_score(&self.transaction, self.id(), trial, score).in_file(self.run.path())
    }

    pub fn commit(self) -> Result<()> {
        self.transaction.commit().in_file(self.run.path())
    }
}

pub(crate) struct Identity {
    hash: String,
    verifier_hash: String,
    labels_hash: String,
}

/// Stores a scoring's labels, and hashes them as they pass.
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
        let labels = &task.labels;
        let mut sorted = labels.expect.clone().unwrap_or_default();
        sorted.sort_all_objects();
        self.hasher = std::mem::take(&mut self.hasher).json(&(
            &task.family,
            &task.id,
            sorted,
            &labels.decision,
        ));
        let mask: u8 = layers.iter().map(|layer| layer_bit(*layer)).sum();
        let sql =
            "INSERT INTO label (scoring, task, layers, decision, expect) VALUES (?, ?, ?, ?, ?)";
        let row = params![
            self.scoring.0,
            index,
            mask,
            labels.decision,
            labels.expect.as_ref().map(Json)
        ];
        connection.prepare_cached(sql)?.execute(row).map(drop)
    }

    /// A verifier's name is no part of it, and its commands carry the hashes of their files.
    pub(crate) fn identity(&self, new: NewScoring<'_>) -> Identity {
        let NewScoring {
            verifier,
            basis,
            scorer_version,
            ..
        } = new;
        let verifier_hash = Hasher::default()
            .json(&Verifier {
                name: String::new(),
                ..verifier.clone()
            })
            .hex();
        let labels_hash = self.hasher.clone().hex();
        let hash = Hasher::default()
            .json(&(&verifier_hash, &labels_hash, scorer_version, basis))
            .hex();
        Identity {
            hash,
            verifier_hash,
            labels_hash,
        }
    }
}

pub(crate) fn layer_bit(layer: Layer) -> u8 {
    match layer {
        Layer::Structure => 1,
        Layer::Semantics => 2,
        Layer::Decision => 4,
        Layer::Protocol => 8,
    }
}

pub(crate) fn insert_scoring(
    connection: &Connection,
    id: ScoringId,
    new: NewScoring<'_>,
    identity: &Identity,
) -> rusqlite::Result<()> {
    let NewScoring {
        name,
        verifier,
        basis,
        files,
        scorer_version,
    } = new;
    connection.execute(
        "INSERT INTO scoring (id, name, hash, verifier_hash, labels_hash, scorer_version, created_at, verifier, basis)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            id.0,
            name,
            identity.hash,
            identity.verifier_hash,
            identity.labels_hash,
            scorer_version,
            now(),
            Json(verifier),
            Json(basis)
        ],
    )?;
    for (file, bytes) in files {
        connection.execute(
            "INSERT OR IGNORE INTO blob (sha256, bytes) VALUES (?, ?)",
            params![file.sha256, &bytes[..]],
        )?;
        connection.execute(
            "INSERT INTO file (scoring, path, sha256) VALUES (?, ?, ?)",
            params![id.0, file.path, file.sha256],
        )?;
    }
    Ok(())
}

/// Replaces the score of a trial that was an error and has been tried again.
pub(crate) fn insert_score(
    connection: &Connection,
    scoring: ScoringId,
    trial: Position,
    score: &Score,
) -> rusqlite::Result<()> {
    let sql = "INSERT OR REPLACE INTO score
                 (scoring, trial, structure, semantics, decision, protocol, success, stated_decision, findings, fields,
                  success_repaired, confidence, judged, output)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?12, ?13, ?14, ?11)";
    let verdicts = &score.verdicts;
    let row = params![
        scoring.0,
        trial.0,
        verdicts.structure.as_str(),
        verdicts.semantics.as_str(),
        verdicts.decision.as_str(),
        verdicts.protocol.as_str(),
        verdicts.success(),
        score.stated_decision,
        Json(&score.findings),
        Json(&score.fields),
        score
            .output
            .as_ref()
            .map(|output| if score.output_is_reply { "" } else { output }),
        score.success_repaired,
        score.confidence,
        (score.judged != Verdict::NotApplicable).then(|| score.judged.as_str())
    ];
    connection.prepare_cached(sql)?.execute(row).map(drop)
}
