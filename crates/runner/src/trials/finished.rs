//! A trial whose conversation is over, and its scoring.

use std::sync::Arc;

use repeval_core::{Cause, Ending, Reply, Score, Split, Status, Task, Tries};
use repeval_provider::Fault;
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
    /// Why it got no reply, if it got none.
    pub(super) fault: Option<Fault>,
}

impl Finished {
    pub(crate) fn position(&self) -> Position {
        self.trial.position
    }

    pub(crate) fn cell(&self) -> usize {
        self.trial.cell
    }

    pub(crate) fn task(&self) -> &Task {
        &self.trial.task
    }

    pub(crate) fn is_preflight(&self) -> bool {
        self.trial.task.split == Split::Dev
    }

    pub(crate) fn has_reply(&self) -> bool {
        self.fault.is_none()
    }

    /// The reply that ended its first try.
    pub(crate) fn first_reply(&self) -> Option<&Reply> {
        match &self.tries.first.ending {
            Ending::Reply(reply) => Some(reply),
            Ending::Error { .. } => None,
        }
    }

    /// The provider's refusal of its request, if that is why it got no reply.
    pub(crate) fn rejection(&self) -> Option<&Fault> {
        self.fault
            .as_ref()
            .filter(|fault| fault.kind.cause() == Cause::RequestRejected)
    }

    /// It had ended once, and this was a second try.
    pub(crate) fn is_retry(&self) -> bool {
        self.trial.status != Status::Pending
    }

    /// Scores the trial under every scoring, and stores the scores with its status.
    pub(crate) async fn conclude(self, trials: Arc<Trials>, calls: Arc<Calls>) {
        let was = self.trial.status;
        let is = if self.has_reply() {
            Status::Replied
        } else {
            Status::Error
        };
        let position = self.position();
        let is_measured = !self.is_preflight();
        let shared = trials.clone();
        let scoring = move || (self.scores(&shared), self.conclusion);
        let (scores, conclusion) = trials.workers.run(scoring).await;
        let Some(scores) = calls.or_halt(scores) else {
            return;
        };
        let stored = calls.writer.end_trial(position, conclusion, scores).await;
        let is_stored = calls.or_halt(stored).is_some();
        if is_stored && is_measured {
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
