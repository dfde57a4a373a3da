//! Reads finished trials with what they are judged on, to judge them again.

use repeval_core::{Ending, Status, Transcript, Tries};

use super::{Phase, Select, StoredEnding, StoredTrial, TrialReader};
use crate::scan::{Emit, Over, Stretch};
use crate::{CallId, Error, Result, RunFile, ScoringId};

const TRIALS_A_PAGE: usize = 64;
/// Later than any turn, so that a transcript keeps all of a trial's tool calls.
const LAST_TURN: u32 = u32::MAX;

impl RunFile {
    /// Gives `judge` each finished trial that rates are made of, with the labels of `scoring` and
    /// what it is judged on. It may run on several threads. `visit` gets its results in order.
    pub fn each_finished<T: Send, E: From<Error> + Send>(
        &self,
        scoring: ScoringId,
        judge: impl Fn(StoredTrial, Tries) -> Result<T, E> + Sync,
        visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let select = Select {
            cells: (0..self.experiment.cells.len()).collect(),
            statuses: vec![Status::Replied, Status::Error],
            phase: Phase::Measured,
        };
        let read = |run: &Self, mut rest: Stretch, emit: Emit<'_, T, E>| {
            let mut reader = TrialReader::without_prompts(scoring);
            loop {
                let page = reader.page_in(run, &select, rest, TRIALS_A_PAGE)?;
                let Some(last) = page.last() else {
                    return Ok(());
                };
                rest.after = last.position.0;
                for trial in page {
                    let bytes = trial.history.reply_bytes();
                    let tries = run.tries(&trial).ok_or_else(|| run.missing_reply(&trial))?;
                    emit(judge(trial, tries)?, bytes)?;
                }
            }
        };
        self.scan(Over::TrialsWithTasks, read, visit)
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

    fn missing_reply(&self, trial: &StoredTrial) -> Error {
        let problem = format!("the reply of trial {} is missing", trial.id);
        Error::damaged(self.path(), problem)
    }
}
