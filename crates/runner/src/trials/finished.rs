//! A trial whose conversation is over, and its scoring.

use repeval_core::{Score, Split, Status, Task, Tries};
use repeval_storage::{Conclusion, Position, ScoringId, StoredTrial};

use super::shared::Trials;
use crate::calls::Calls;
use crate::error::Error;
use crate::event::Event;

/// It is not scored yet, and on record it is still as it was.
pub(crate) struct Finished {
    pub(super) trial: StoredTrial,
    pub(super) conclusion: Conclusion,
    pub(super) tries: Tries,
}

impl Finished {
    pub(crate) fn position(&self) -> Position {
        self.trial.position
    }

    /// It had ended once, and this was a second try.
    pub(crate) fn is_retry(&self) -> bool {
        self.trial.status != Status::Pending
    }

    /// Scores the trial under every scoring, and stores the scores with its status.
    pub(crate) async fn conclude(self, trials: &Trials, calls: &Calls) {
        let Some(scores) = calls.or_halt(self.scores(trials)) else {
            return;
        };
        let was = self.trial.status;
        let is = match self.conclusion {
            Conclusion::Replied { .. } => Status::Replied,
            Conclusion::Error { .. } => Status::Error,
        };
        let stored = calls
            .writer
            .end_trial(self.trial.position, self.conclusion, scores)
            .await;
        let is_stored = calls.or_halt(stored).is_some();
        if is_stored && self.trial.task.split != Split::Dev {
            calls.emit(Event::TrialEnded { was, is });
        }
    }

    fn scores(&self, trials: &Trials) -> Result<Vec<(ScoringId, Score)>, Error> {
        let trial = &self.trial;
        let terms = trials.terms(trial)?;
        let condition = trials.experiment.condition_of(trial.cell);
        let relabelled: Vec<_> = trial
            .other_labels
            .iter()
            .map(|labels| Task {
                labels: labels.clone(),
                ..trial.task.clone()
            })
            .collect();
        let tasks = std::iter::once(&trial.task).chain(&relabelled);
        let mut scores = Vec::new();
        for (scoring, task) in trials.scorings.iter().zip(tasks) {
            let case = terms.case(task);
            let score = scoring
                .verifying
                .score_tries(&trial.id, case, condition, &self.tries);
            scores.push((scoring.id, score));
        }
        Ok(scores)
    }
}
