//! Notices a model that spends its whole cap on reasoning, so that no reply has an answer in it.
//!
//! Such replies are paid for, so they are stored and scored as any other. Only the trials that have
//! not started are spared.

use repeval_core::{Experiment, Reply, Stop};

use crate::trials::Finished;

const REPLIES_TO_STOP: usize = 8;

pub(super) struct CutOffs {
    /// `None` once there is nothing to watch for.
    empty_replies: Option<usize>,
}

impl CutOffs {
    pub(super) fn new(is_watching: bool) -> Self {
        Self {
            empty_replies: is_watching.then_some(0),
        }
    }

    pub(super) fn see(&mut self, trial: &Finished, experiment: &Experiment) {
        let Some(count) = self.empty_replies else {
            return;
        };
        let Some(reply) = trial.first_reply() else {
            return;
        };
        // A condition with a cap of its own may be there to measure cut-offs.
        let condition = experiment.condition_of(trial.cell());
        let is_exempt = condition.sampling.max_output_tokens.is_some();
        if !is_cut_off_with_nothing(reply) {
            self.empty_replies = None;
        } else if !is_exempt {
            self.empty_replies = Some(count + 1);
        }
    }

    /// How many replies there have been, if all were empty.
    pub(super) fn so_far(&self) -> Option<usize> {
        self.empty_replies.filter(|count| *count > 0)
    }

    /// The same, once it is enough to stop the model. A call in flight may still bring an answer.
    pub(super) fn too_many(&self) -> Option<usize> {
        self.so_far().filter(|count| *count >= REPLIES_TO_STOP)
    }
}

fn is_cut_off_with_nothing(reply: &Reply) -> bool {
    reply.stop == Stop::Truncated && reply.text.trim().is_empty() && reply.tool_calls.is_empty()
}
