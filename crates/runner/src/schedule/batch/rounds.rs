//! The order of a batched run: collect what is open, submit what comes next, and again.

use std::sync::Arc;

use repeval_storage::{LeftOutCell, Phase, Result, RunFile};

use super::collect;
use super::store::Store;
use super::submit::Submitter;
use crate::calls::{Caller, Launch};
use crate::event::Notice;
use crate::schedule::selection::Wanted;
use crate::trials::Trials;

pub(crate) struct Rounds<'a> {
    callers: &'a [Arc<Caller>],
    store: Store<'a>,
    submitters: Vec<Submitter<'a>>,
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(
        run: &'a RunFile,
        launch: &'a Launch,
        trials: Arc<Trials>,
        wanted: Wanted,
    ) -> Self {
        Self {
            callers: &launch.callers,
            store: Store::new(run, &launch.calls, trials, wanted),
            submitters: launch.callers.iter().map(Submitter::new).collect(),
        }
    }

    pub(crate) async fn drive(mut self) {
        let outcome = self.run_phases().await;
        self.store.calls.or_halt(outcome);
    }

    async fn run_phases(&mut self) -> Result<()> {
        let run = self.store.run;
        if run.experiment.preflight {
            self.run_phase(Phase::Preflight).await?;
            for LeftOutCell { cell, evidence } in run.left_out()? {
                self.store.calls.notify(Notice::LeftOut { cell, evidence });
            }
        }
        self.run_phase(Phase::Measured).await
    }

    async fn run_phase(&mut self, phase: Phase) -> Result<()> {
        let calls = self.store.calls;
        while !calls.is_stopped() {
            collect::collect_open_batches(&mut self.store, self.callers).await?;
            if calls.is_stopped() {
                break;
            }
            self.store.settle_rejections().await?;
            for submitter in &mut self.submitters {
                submitter.heed(self.store.take_news(submitter.caller)).await;
            }
            let has_submitted = self.submit_round(phase).await?;
            if has_submitted {
                continue;
            }
            // Results free what was held for them, so the budget is spent only when nothing fits.
            if let Some(spent) = self.submitters.iter().find_map(Submitter::shortfall) {
                calls.halt(spent);
            }
            break;
        }
        Ok(())
    }

    /// Returns whether any call was put in a batch.
    async fn submit_round(&mut self, phase: Phase) -> Result<bool> {
        let mut has_submitted = false;
        for (served, submitter) in self.submitters.iter_mut().enumerate() {
            // Models share what is left, so that a run which stops at its budget has trials of
            // each.
            let unserved = (self.callers.len() - served) as u64;
            let share = self
                .store
                .calls
                .budget
                .left()
                .and_then(|left| left.per(unserved));
            has_submitted |= submitter
                .submit_next_calls(&mut self.store, phase, share)
                .await?;
        }
        Ok(has_submitted)
    }
}
