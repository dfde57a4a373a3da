//! Reads finished trials with what they are judged on, to judge them again.

use std::sync::mpsc::{self, SyncSender};
use std::thread;

use repeval_core::{Ending, Status, Transcript, Tries};

use super::{Phase, Select, StoredEnding, StoredTrial, TrialReader};
use crate::{CallId, Error, Position, Result, RunFile, ScoringId};

const TRIALS_A_PAGE: usize = 512;
/// Trials are shuffled, so their tasks are read from all over the file. SQLite counts in KiB here.
const LARGER_CACHE: &str = "PRAGMA cache_size = -12288";
/// Later than any turn, so that a transcript keeps all of a trial's tool calls.
const LAST_TURN: u32 = u32::MAX;

struct Finished {
    trial: StoredTrial,
    tries: Tries,
}

impl RunFile {
    /// Each finished trial that rates are made of, with the labels of `scoring` and what it is
    /// judged on.
    pub fn each_finished<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(StoredTrial, Tries) -> Result<(), E>,
    ) -> Result<(), E> {
        // Reading takes about as long as judging, so it has a thread and a connection of its own.
        let run = self.reopen()?;
        let (sender, pages) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            let reading = scope.spawn(move || run.send_finished(scoring, &sender));
            for Finished { trial, tries } in pages.into_iter().flatten() {
                visit(trial, tries)?;
            }
            match reading.join() {
                Ok(result) => Ok(result?),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        })
    }

    /// What a finished trial is judged on. `None` if it is pending, or its reply is missing.
    pub fn tries(&self, trial: &StoredTrial) -> Option<Tries> {
        match trial.ending.as_ref()? {
            StoredEnding::Reply {
                call,
                repaired_call,
            } => Some(Tries {
                first: self.transcript_up_to(trial, *call)?,
                repaired: repaired_call.and_then(|call| self.transcript_up_to(trial, call)),
            }),
            StoredEnding::Error(error) => Some(Tries {
                first: self.transcript(trial, LAST_TURN, error.clone()),
                repaired: None,
            }),
        }
    }

    /// The raw response that ended the trial's first try. `None` if that was no reply.
    pub fn final_response(&self, trial: &StoredTrial) -> Result<Option<String>> {
        let Some(StoredEnding::Reply { call, .. }) = &trial.ending else {
            return Ok(None);
        };
        let sql = "SELECT CAST(response AS TEXT) FROM call WHERE id = ?";
        self.database.one(sql, [call], |row| row.lossy_text())
    }

    fn transcript_up_to(&self, trial: &StoredTrial, last_call: CallId) -> Option<Transcript> {
        for (turn, stored) in (1..).zip(&trial.history.replies) {
            if stored.call == last_call {
                let ending = Ending::Reply(stored.reply.clone().into());
                return Some(self.transcript(trial, turn, ending));
            }
        }
        None
    }

    fn transcript(&self, trial: &StoredTrial, last_turn: u32, ending: Ending) -> Transcript {
        if let Some(imported) = trial.imported.as_deref() {
            return Transcript::of_import(ending, imported.clone());
        }
        let mode = self.experiment.cells[trial.cell].output;
        Transcript::up_to(last_turn, mode, ending, &trial.history.tool_calls)
    }

    fn send_finished(&self, scoring: ScoringId, pages: &SyncSender<Vec<Finished>>) -> Result<()> {
        let select = Select {
            cells: (0..self.experiment.cells.len()).collect(),
            statuses: vec![Status::Replied, Status::Error],
            phase: Phase::Measured,
        };
        self.database
            .read(|connection| connection.execute_batch(LARGER_CACHE))?;
        let mut reader = TrialReader::without_prompts(scoring);
        let mut after = Position::default();
        loop {
            let trials = reader.page(self, &select, after, TRIALS_A_PAGE)?;
            let Some(last) = trials.last() else {
                return Ok(());
            };
            after = last.position;
            let page = trials
                .into_iter()
                .map(|trial| self.with_tries(trial))
                .collect::<Result<_>>()?;
            if pages.send(page).is_err() {
                // The visitor has failed, and reports that itself.
                return Ok(());
            }
        }
    }

    fn with_tries(&self, trial: StoredTrial) -> Result<Finished> {
        let Some(tries) = self.tries(&trial) else {
            let problem = format!("the reply of trial {} is missing", trial.id);
            return Err(Error::damaged(self.path(), problem));
        };
        Ok(Finished { trial, tries })
    }
}
