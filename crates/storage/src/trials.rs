//! Reads trials with all that is needed to run them on, or to judge them again.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use repeval_core::{Ending, Labels, Message, Prompt, Schema, Setup, Status, Task};
use rusqlite::params;

use crate::columns::Columns;
use crate::differences::Difference;
use crate::error::InFile;
use crate::history::{StoredEnding, history};
use crate::tasks::{TASK_COLUMNS, labels, task};
use crate::{CallId, History, Result, RunFile, ScoringId};

/// A page ends early once its inputs and replies add up to this.
const PAGE_BYTES: usize = 4 << 20;
/// Keeps memory flat when every task has a setup of its own.
const CACHED_SETUPS: usize = 256;

/// A trial's place in the order of running, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub(crate) i64);

/// One trial, as far as it has come.
#[derive(Debug)]
pub struct StoredTrial {
    pub position: Position,
    pub id: String,
    pub cell: usize,
    pub repeat: u32,
    pub status: Status,
    pub reused_from: Option<String>,
    /// With the labels of the reader's first scoring.
    pub task: Task,
    /// Those of its other scorings.
    pub other_labels: Vec<Labels>,
    pub prompt: Prompt,
    /// What is sent in place of the prompt's schema.
    pub adapted_schema: Option<Arc<Schema>>,
    pub history: History,
    /// `None` while the trial is pending.
    pub(crate) ending: Option<StoredEnding>,
}

/// Which trials to read.
#[derive(Clone, Debug)]
pub struct Select {
    pub cells: Vec<usize>,
    pub statuses: Vec<Status>,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Preflight,
    /// The trials that rates are made of.
    Measured,
}

/// Reads trials of one run.
pub struct TrialReader {
    scorings: Vec<ScoringId>,
    setups: Setups,
    reads_prompts: bool,
}

impl TrialReader {
    pub fn new(scorings: Vec<ScoringId>) -> Self {
        Self {
            scorings,
            setups: Setups::default(),
            reads_prompts: true,
        }
    }

    /// For judging and exporting, which need no more than the setup: each prompt's last message is left empty.
    pub fn without_prompts(scoring: ScoringId) -> Self {
        Self {
            reads_prompts: false,
            ..Self::new(vec![scoring])
        }
    }

    /// Up to `limit` trials after `after`. Empty at the end.
    pub fn page(
        &mut self,
        run: &RunFile,
        select: &Select,
        after: Position,
        limit: usize,
    ) -> Result<Vec<StoredTrial>> {
        let (trials, only) = match select.phase {
            Phase::Preflight => ("trial INDEXED BY trial_in_preflight", "AND preflight"),
            Phase::Measured => ("measured_trial AS trial", ""),
        };
        let sql = format!(
            "{} WHERE position > ?2 AND (status IN ({statuses}) {unanswered}) AND +trial.cell IN ({cells}) {only}
             ORDER BY position LIMIT ?3",
            query(trials),
            statuses = select.statuses.iter().map(|status| format!("'{status}'")).collect::<Vec<_>>().join(", "),
            unanswered = if select.statuses.contains(&Status::Error) { "OR error_message IS NOT NULL" } else { "" },
            cells = select.cells.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
        );
        // The page holds one read lock, and none is held between pages, so that the log can be folded in.
        let mut read = || {
            let mut statement = run.connection.prepare_cached(&sql)?;
            let mut rows = statement.query(params![self.scoring().0, after.0, limit])?;
            let (mut trials, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next()?.filter(|_| bytes <= PAGE_BYTES) {
                let mut row = Columns::of(row);
                let trial = self.read(run, &mut row)?;
                let input_bytes: usize = row.get()?;
                bytes += input_bytes
                    + trial
                        .history
                        .replies
                        .iter()
                        .map(|(_, reply)| reply.text.len())
                        .sum::<usize>();
                trials.push(trial);
            }
            Ok::<_, rusqlite::Error>(trials)
        };
        read().in_file(run.path())
    }

    pub fn trial(&mut self, run: &RunFile, position: Position) -> Result<StoredTrial> {
        static SQL: LazyLock<String> = LazyLock::new(|| query("trial") + " WHERE position = ?2");
        run.one(&SQL, [self.scoring().0, position.0], |row| {
            self.read(run, row)
        })
        .in_file(run.path())
    }

    fn scoring(&self) -> ScoringId {
        self.scorings.first().copied().unwrap_or(ScoringId::FROZEN)
    }

    /// From a row of [`query`], but for its last column.
    fn read(&mut self, run: &RunFile, row: &mut Columns<'_>) -> rusqlite::Result<StoredTrial> {
        let (task_index, task): (i64, _) = (row.get()?, task(row)?);
        let (position, cell) = (Position(row.get()?), row.index(run.experiment.cells.len())?);
        let setup = self.setups.get(run, row.get()?)?;
        let text = Difference {
            base: row.get()?,
            head: row.get()?,
            middle: row.raw()?.as_str()?,
            tail: row.get()?,
        };
        let text = if self.reads_prompts {
            whole_text(run, &text)?
        } else {
            String::new()
        };
        let other_labels = |scoring: &ScoringId| {
            run.one(
                "SELECT expect, decision FROM label WHERE scoring = ? AND task = ?",
                [scoring.0, task_index],
                labels,
            )
        };
        let adapted = |_| {
            let sql = "SELECT text FROM adaptation JOIN schema ON hash = sent_hash WHERE cell = ? AND schema_hash = ?";
            run.one(sql, params![cell, setup.schema.hash], |row| {
                Ok(Schema::new(row.json()?).into())
            })
        };
        Ok(StoredTrial {
            id: row.get()?,
            repeat: row.get()?,
            status: row.word()?,
            reused_from: row.get()?,
            ending: ending(row)?,
            adapted_schema: run.experiment.adapts_to(cell).map(adapted).transpose()?,
            other_labels: self
                .scorings
                .iter()
                .skip(1)
                .map(other_labels)
                .collect::<rusqlite::Result<_>>()?,
            history: history(run, position)?,
            prompt: Prompt {
                setup,
                message: Message::with_files(&task.extras.attachments, text),
            },
            position,
            cell,
            task,
        })
    }
}

/// With the scoring as its first parameter.
fn query(trials: &str) -> String {
    format!(
        "SELECT task.id, {TASK_COLUMNS}, position, cell, setup, prompt.base, head, middle, tail,
                trial.id, repeat, status, reused_from, final_call, repaired_call, error_cause, error_message,
                octet_length(input) + octet_length(documents)
         FROM {trials}
         CROSS JOIN cell ON cell.id = trial.cell
         CROSS JOIN task ON task.id = trial.task
         CROSS JOIN prompt ON prompt.task = task.id AND prompt.condition = cell.condition
         CROSS JOIN label ON label.task = task.id AND label.scoring = ?1"
    )
}

fn ending(row: &mut Columns<'_>) -> rusqlite::Result<Option<StoredEnding>> {
    let [call, repaired_call] = [row.get::<Option<_>>()?, row.get()?].map(|id| id.map(CallId));
    let error = row
        .maybe_word()?
        .zip(row.get()?)
        .map(|(cause, message)| Ending::Error { cause, message });
    Ok(call
        .map(|call| StoredEnding::Reply {
            call,
            repaired_call,
        })
        .or(error.map(StoredEnding::Error)))
}

fn whole_text(run: &RunFile, stored: &Difference<'_>) -> rusqlite::Result<String> {
    let sql = "SELECT bytes FROM base WHERE id = ?";
    let text = run.one(sql, [stored.base], |base| {
        Ok(stored.apply(base.raw()?.as_bytes()?))
    })?;
    text.and_then(|text| String::from_utf8(text).ok())
        .ok_or(rusqlite::types::FromSqlError::InvalidType.into())
}

/// The setups that were read lately, which trials share.
#[derive(Default)]
pub(crate) struct Setups(HashMap<i64, Arc<Setup>>);

impl Setups {
    pub(crate) fn get(&mut self, run: &RunFile, id: i64) -> rusqlite::Result<Arc<Setup>> {
        if let Some(setup) = self.0.get(&id) {
            return Ok(setup.clone());
        }
        if self.0.len() == CACHED_SETUPS {
            self.0.clear();
        }
        let sql = "SELECT preamble, text, tools FROM setup JOIN schema ON hash = schema_hash WHERE id = ?";
        let setup = Arc::new(run.one(sql, [id], |row| {
            Ok(Setup {
                preamble: row.json()?,
                schema: Schema::new(row.json()?).into(),
                tools: row.json()?,
            })
        })?);
        self.0.insert(id, setup.clone());
        Ok(setup)
    }
}
