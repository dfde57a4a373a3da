//! Reads whole trials, one at a time or by the page.

use std::sync::{Arc, LazyLock};

use repeval_core::{Ending, Experiment, Labels, Message, Prompt, Schema, Status};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, named_params, params};

use super::history::read_history;
use super::imported::add_import;
use super::{StoredEnding, StoredTrial};
use crate::columns::{Columns, Statements};
use crate::differences::Difference;
use crate::scan::Stretch;
use crate::tasks::{LABEL_COLUMNS, Setups, TASK_COLUMNS, read_labels, read_task};
use crate::{Position, Result, RunFile, ScoringId};

/// A page ends early once its inputs and replies add up to this.
const PAGE_BYTES: usize = 4 << 20;

/// Which trials to read.
#[derive(Clone, Debug)]
pub struct Select {
    pub cells: Vec<usize>,
    /// Errors include the trials whose repair got no reply.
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
    /// Those whose labels are read.
    scorings: Vec<ScoringId>,
    setups: Setups,
    reads_prompts: bool,
    /// The base of the latest prompt, which the next one most likely shares.
    base: Option<Base>,
}

struct Base {
    id: i64,
    bytes: Vec<u8>,
}

impl TrialReader {
    pub fn new(scorings: Vec<ScoringId>) -> Self {
        Self {
            scorings,
            setups: Setups::default(),
            reads_prompts: true,
            base: None,
        }
    }

    /// For those who need no more than the setup: each prompt's last message is left empty.
    pub fn without_prompts(scoring: ScoringId) -> Self {
        Self {
            reads_prompts: false,
            ..Self::new(vec![scoring])
        }
    }

    /// Up to `limit` trials after `after`. Empty at the end.
    ///
    /// A page holds one read lock and none is held between pages, so that the log can be folded in.
    pub fn page(
        &mut self,
        run: &RunFile,
        select: &Select,
        after: Position,
        limit: usize,
    ) -> Result<Vec<StoredTrial>> {
        let rest = Stretch {
            after: after.0,
            last: i64::MAX,
        };
        self.page_in(run, select, rest, limit)
    }

    pub(super) fn page_in(
        &mut self,
        run: &RunFile,
        select: &Select,
        stretch: Stretch,
        limit: usize,
    ) -> Result<Vec<StoredTrial>> {
        run.database.read(|connection| {
            let mut statement = connection.prepare_cached(&page_query(select))?;
            let mut rows = statement.query(named_params! {
                ":scoring": self.first_scoring(),
                ":after": stretch.after,
                ":last": stretch.last,
                ":limit": limit,
            })?;
            let mut trials = Vec::new();
            let mut bytes = 0;
            while bytes <= PAGE_BYTES
                && let Some(row) = rows.next()?
            {
                let mut row = Columns::of(row);
                let trial = self.read_trial(connection, &run.experiment, &mut row)?;
                let input_bytes: usize = row.get()?;
                bytes += input_bytes + trial.history.reply_bytes();
                trials.push(trial);
            }
            Ok(trials)
        })
    }

    pub fn trial(&mut self, run: &RunFile, position: Position) -> Result<StoredTrial> {
        static SQL: LazyLock<String> =
            LazyLock::new(|| trials_query("trial") + " WHERE position = :position");
        let parameters = named_params! { ":scoring": self.first_scoring(), ":position": position };
        run.database.read(|connection| {
            connection.one(&SQL, parameters, |row| {
                self.read_trial(connection, &run.experiment, row)
            })
        })
    }

    fn first_scoring(&self) -> ScoringId {
        self.scorings.first().copied().unwrap_or(ScoringId::FROZEN)
    }

    /// Reads a row of [`trials_query`], but for its last column.
    fn read_trial(
        &mut self,
        connection: &Connection,
        experiment: &Experiment,
        row: &mut Columns<'_>,
    ) -> rusqlite::Result<StoredTrial> {
        let task_index = row.get()?;
        let task = read_task(row)?;
        let position = row.get()?;
        let cell = row.index(experiment.cells.len())?;
        let setup = self.setups.get(connection, row.get()?)?;
        let text = self.read_message(connection, row)?;
        let message = Message::with_files(&task.extras.attachments, text);
        let mut trial = StoredTrial {
            id: row.get()?,
            repeat: row.get()?,
            status: row.word()?,
            reused_from: row.get()?,
            ending: read_ending(row)?,
            adapted_schema: adapted_schema(connection, experiment, cell, &setup.schema)?,
            other_labels: self.other_labels(connection, task_index)?,
            history: read_history(connection, experiment, position)?,
            prompt: Prompt { setup, message },
            imported: None,
            position,
            cell,
            task,
        };
        if let Some(import) = &experiment.import {
            add_import(connection, import, &mut self.setups, &mut trial)?;
        }
        Ok(trial)
    }

    /// The text of the prompt's last message.
    fn read_message(
        &mut self,
        connection: &Connection,
        row: &mut Columns<'_>,
    ) -> rusqlite::Result<String> {
        let stored = Difference {
            base: row.get()?,
            head: row.get()?,
            middle: row.text()?,
            tail: row.get()?,
        };
        if !self.reads_prompts {
            return Ok(String::new());
        }
        let base = match self.base.take() {
            Some(latest) if latest.id == stored.base => latest,
            _ => read_base(connection, stored.base)?,
        };
        let text = stored.apply(&base.bytes).ok_or(FromSqlError::InvalidType)?;
        self.base = Some(base);
        Ok(text)
    }

    fn other_labels(&self, connection: &Connection, task: i64) -> rusqlite::Result<Vec<Labels>> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!("SELECT {LABEL_COLUMNS} FROM label WHERE scoring = ? AND task = ?")
        });
        let other_scorings = self.scorings.iter().skip(1);
        other_scorings
            .map(|scoring| connection.one(&SQL, params![scoring, task], read_labels))
            .collect()
    }
}

/// `CROSS JOIN` fixes the order of the loops, with the trials outermost.
fn trials_query(trials: &str) -> String {
    format!(
        "SELECT task.id, {TASK_COLUMNS}, position, cell, setup,
                prompt.base, head, middle, tail,
                trial.id, repeat, status, reused_from,
                final_call, repaired_call, error_cause, error_message,
                octet_length(input) + octet_length(documents)
         FROM {trials} AS trial
         CROSS JOIN cell ON cell.id = trial.cell
         CROSS JOIN task ON task.id = trial.task
         CROSS JOIN prompt ON prompt.task = task.id AND prompt.condition = cell.condition
         CROSS JOIN label ON label.task = task.id AND label.scoring = :scoring"
    )
}

fn page_query(select: &Select) -> String {
    let trials = trials_query(match select.phase {
        // They are few, so the index spares a walk through all trials.
        Phase::Preflight => {
            "(SELECT * FROM trial WHERE position IN (
                SELECT position FROM main.trial INDEXED BY trial_in_preflight WHERE preflight
              ))"
        }
        Phase::Measured => "measured_trial",
    });
    let statuses = comma_separated(select.statuses.iter().map(|status| format!("'{status}'")));
    let or_unanswered_repair = if select.statuses.contains(&Status::Error) {
        "OR error_message IS NOT NULL"
    } else {
        ""
    };
    let cells = comma_separated(select.cells.iter().map(usize::to_string));
    // The `+` keeps SQLite from going by cell, and then sorting.
    format!(
        "{trials}
         WHERE position > :after AND position <= :last
           AND (status IN ({statuses}) {or_unanswered_repair})
           AND +trial.cell IN ({cells})
         ORDER BY position LIMIT :limit"
    )
}

fn comma_separated(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn read_base(connection: &Connection, id: i64) -> rusqlite::Result<Base> {
    connection.one("SELECT bytes FROM base WHERE id = ?", [id], |row| {
        let bytes = row.raw()?.as_bytes()?.to_vec();
        Ok(Base { id, bytes })
    })
}

fn read_ending(row: &mut Columns<'_>) -> rusqlite::Result<Option<StoredEnding>> {
    let final_call = row.get()?;
    let repaired_call = row.get()?;
    let error_cause = row.maybe_word()?;
    let error_message = row.get()?;
    if let Some(call) = final_call {
        return Ok(Some(StoredEnding::Reply {
            call,
            repaired_call,
        }));
    }
    if let Some(cause) = error_cause
        && let Some(message) = error_message
    {
        return Ok(Some(StoredEnding::Error(Ending::Error { cause, message })));
    }
    Ok(None)
}

/// What `cell` sends in place of `contract`, if it adapts its schemas.
fn adapted_schema(
    connection: &Connection,
    experiment: &Experiment,
    cell: usize,
    contract: &Schema,
) -> rusqlite::Result<Option<Arc<Schema>>> {
    if experiment.adapts_to(cell).is_none() {
        return Ok(None);
    }
    let sql = "
        SELECT text FROM adaptation JOIN schema ON hash = sent_hash
        WHERE cell = ? AND schema_hash = ?";
    let sent = connection.one(sql, params![cell, contract.hash], |row| row.json())?;
    Ok(Some(Arc::new(Schema::new(sent))))
}
