//! Reads trials: with all that is needed to run them on or judge them again, or only how they came
//! out.

mod finished;
mod history;
mod imported;
mod outcomes;
mod reader;
mod record;
mod summary;
mod totals;

use std::sync::Arc;

use repeval_core::{
    Ending, Experiment, Family, Imported, Labels, OutputMode, Prompt, ReplyForm, Schema, Status,
    Task,
};

pub use self::history::{History, StoredReply};
pub use self::outcomes::{Detail, Outcome};
pub use self::reader::{Phase, Select, TrialReader};
pub use self::record::TrialRecord;
pub use self::summary::TrialSummary;
pub use self::totals::CallTotals;
use crate::{CallId, Position, Result, RunFile};

/// One trial, as far as it has come.
#[derive(Debug)]
pub struct StoredTrial {
    pub position: Position,
    pub id: String,
    pub cell: usize,
    pub repeat: u32,
    pub status: Status,
    /// The run that made its calls, if this one took them over.
    pub reused_from: Option<String>,
    /// With the labels of the reader's first scoring.
    pub task: Task,
    /// Those of its other scorings.
    pub other_labels: Vec<Labels>,
    pub prompt: Prompt,
    /// What is sent in place of the prompt's schema.
    pub adapted_schema: Option<Arc<Schema>>,
    pub history: History,
    pub imported: Option<Box<Imported>>,
    /// `None` while the trial is pending.
    ending: Option<StoredEnding>,
}

#[derive(Debug)]
enum StoredEnding {
    Reply {
        call: CallId,
        repaired_call: Option<CallId>,
    },
    Error(Ending),
}

impl StoredTrial {
    /// The one by which its reply is judged.
    pub fn mode(&self, experiment: &Experiment) -> OutputMode {
        match &self.imported {
            Some(imported) => imported.mode(),
            None => experiment.cells[self.cell].output,
        }
    }

    /// `family` is its task's.
    pub fn form<'a>(&self, family: &'a Family, experiment: &Experiment) -> ReplyForm<'a> {
        match &self.imported {
            Some(imported) => imported.form(),
            None => family.form_under(experiment.condition_of(self.cell)),
        }
    }
}

impl RunFile {
    /// The trials of the task `name` or `FAMILY/name`, or else those whose id starts with `name`.
    pub fn find_trials(&self, name: &str) -> Result<Vec<Position>> {
        let by_task = "
            SELECT position FROM trial
            WHERE task IN (SELECT id FROM task WHERE ?1 IN (name, family || '/' || name))
            ORDER BY task, cell, repeat";
        let found = self.database.all(by_task, [name], |row| row.get())?;
        if !found.is_empty() {
            return Ok(found);
        }
        let by_id = "SELECT position FROM trial WHERE substr(id, 1, length(?1)) = ?1";
        self.database.all(by_id, [name], |row| row.get())
    }
}
