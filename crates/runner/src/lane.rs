//! One model's trials, started in the frozen order. Models have a lane each, so that none waits behind another.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use repeval_provider::{Fault, FaultKind};
use repeval_storage::{Phase, Position, Result, RunFile, Select, StoredTrial, TrialReader};
use tokio::task::{JoinError, JoinSet};
use tokio::time::Instant;

use crate::caller::Caller;
use crate::outage::{Release, Watch};
use crate::trial::{self, Advanced, Ended, Finished, NextCall};
use crate::{Event, Notice, Stopped};

/// Each commit empties a reader's cache, so that a page of trials starts cold.
const PAGE: usize = 128;
/// Scoring may lag behind the calls by this many trials before it holds them up.
const MAX_UNSCORED: usize = 256;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub(crate) struct Lane {
    caller: Arc<Caller>,
    run: RunFile,
    reader: TrialReader,
    select: Select,
    /// `None` once every trial has been read.
    read_up_to: Option<Position>,
    queue: VecDeque<StoredTrial>,
    running: JoinSet<Option<Box<Ended>>>,
    scoring: JoinSet<()>,
    watch: Watch,
}

impl Lane {
    pub(crate) fn new(caller: Caller, run: RunFile, select: Select) -> Self {
        Self {
            reader: caller.shared.runner.trial_reader(),
            caller: caller.into(),
            run,
            select,
            read_up_to: None,
            queue: VecDeque::new(),
            running: JoinSet::new(),
            scoring: JoinSet::new(),
            watch: Watch::default(),
        }
    }

    pub(crate) async fn drive(mut self) {
        let shared = self.caller.shared.clone();
        if let Err(error) = self.run_phases().await {
            shared.halt_on(error);
            // Calls in flight are paid for, so their replies are still stored.
            self.running.join_all().await;
        }
        shared.shares.give_up(self.caller.index);
        self.scoring.join_all().await;
    }

    /// The preflight, if there is one, and then the trials of the cells that passed it.
    async fn run_phases(&mut self) -> Result<()> {
        let shared = self.caller.shared.clone();
        if shared.experiment.preflight {
            self.run_trials(Phase::Preflight).await?;
            std::mem::take(&mut self.scoring).join_all().await;
            for (cell, evidence) in self
                .run
                .left_out()?
                .into_iter()
                .filter(|(cell, _)| self.select.cells.contains(cell))
            {
                shared.emit(Event::Notice(Notice::LeftOut { cell, evidence }));
            }
        }
        self.run_trials(Phase::Measured).await
    }

    async fn run_trials(&mut self, phase: Phase) -> Result<()> {
        (self.select.phase, self.read_up_to) = (phase, Some(Position::default()));
        let shared = self.caller.shared.clone();
        let mut share_changes = shared.shares.changes();
        loop {
            self.release_held(false)?;
            let share = shared.shares.of(self.caller.index);
            while self.running.len() < share && self.may_start() {
                let Some(stored) = self.next_trial()? else {
                    break;
                };
                self.start(stored, shared.limits.retries);
            }
            if self.running.is_empty() && self.scoring.len() < MAX_UNSCORED {
                // A preflight is too short to pile up failures, and must not drop a cell because its provider is down.
                let is_silent =
                    matches!(phase, Phase::Preflight) && self.caller.last_answered() == 0;
                match self
                    .watch
                    .outage()
                    .or(self.watch.latest_fault().filter(|_| is_silent))
                    .cloned()
                {
                    _ if self.caller.stop.is_cancelled() => return Ok(()),
                    Some(fault) => self.wait_out(fault).await?,
                    None => break,
                }
                continue;
            }
            tokio::select! {
                Some(ended) = self.running.join_next() => self.take_in(unwind(ended)),
                Some(scored) = self.scoring.join_next() => unwind(scored),
                _ = share_changes.changed() => {}
            }
        }
        // Too few to be an outage, and no trial is left that could tell.
        while let Some(trial) = self.watch.take() {
            self.conclude(trial);
        }
        Ok(())
    }

    fn may_start(&self) -> bool {
        !self.caller.stop.is_cancelled()
            && self.scoring.len() < MAX_UNSCORED
            && self.watch.outage().is_none()
    }

    fn next_trial(&mut self) -> Result<Option<StoredTrial>> {
        if let Some(after) = self.read_up_to.filter(|_| self.queue.is_empty()) {
            self.queue = self
                .reader
                .page(&self.run, &self.select, after, PAGE)?
                .into();
            self.read_up_to = self.queue.back().map(|stored| stored.position);
        }
        Ok(self.queue.pop_front())
    }

    fn start(&mut self, stored: StoredTrial, retries: u32) {
        let caller = self.caller.clone();
        // Boxed, so that the runtime moves a pointer about and not kilobytes.
        self.running.spawn(Box::pin(async move {
            match trial::converse(&caller, stored, NextCall::Made { retries }).await? {
                Advanced::Ended(ended) => Some(ended),
                Advanced::Waits(_) => None,
            }
        }));
    }

    fn take_in(&mut self, ended: Option<Box<Ended>>) {
        match ended.map(|ended| *ended) {
            // A trial that was an error already has nothing to lose.
            Some((trial, Some(exhaustion)))
                if !trial.is_retry() && self.caller.shared.limits.outage_s > 0.0 =>
            {
                self.watch.hold(trial, exhaustion);
            }
            Some((trial, _)) => self.conclude(trial),
            None => {}
        }
    }

    fn conclude(&mut self, trial: Finished) {
        let shared = self.caller.shared.clone();
        self.scoring
            .spawn(Box::pin(async move { trial.conclude(&shared).await }));
    }

    fn release_held(&mut self, after_outage: bool) -> Result<()> {
        let after_outage = after_outage || self.watch.outage().is_some();
        for release in self
            .watch
            .release(self.caller.last_answered(), after_outage)
        {
            match release {
                Release::Conclude(trial) => self.conclude(*trial),
                Release::RunAgain(position) => self
                    .queue
                    .push_front(self.reader.trial(&self.run, position)?),
            }
        }
        Ok(())
    }

    /// Tries one call at a time, with growing pauses, until the provider answers or patience runs out.
    async fn wait_out(&mut self, fault: Fault) -> Result<()> {
        let caller = self.caller.clone();
        let (model, answered) = (caller.model().name.clone(), caller.last_answered());
        // An address that has never answered is more likely wrong than down.
        if answered > 0 || fault.kind != FaultKind::Unreachable {
            let patience = Duration::from_secs_f64(caller.shared.limits.outage_s);
            caller.shared.emit(Event::Notice(Notice::Outage {
                model: model.clone(),
                message: fault.message.clone(),
                patience,
            }));
            let (deadline, mut pause) = (Instant::now() + patience, FIRST_PAUSE);
            while Instant::now() < deadline && !caller.stop.is_cancelled() {
                caller
                    .stop
                    .run_until_cancelled(tokio::time::sleep_until(
                        deadline.min(Instant::now() + pause),
                    ))
                    .await;
                pause = (pause * 2).min(LONGEST_PAUSE);
                self.try_one().await?;
                if caller.last_answered() > answered && !caller.stop.is_cancelled() {
                    caller
                        .shared
                        .emit(Event::Notice(Notice::Recovered { model }));
                    return self.release_held(true);
                }
            }
        }
        caller.stop_model(Stopped::Outage {
            model: caller.index,
            fault,
        });
        Ok(())
    }

    /// A fresh trial is the better test: the held ones may each have a fault of their own.
    async fn try_one(&mut self) -> Result<()> {
        let stored = match self.next_trial()? {
            None => self
                .watch
                .take()
                .map(|trial| self.reader.trial(&self.run, trial.position()))
                .transpose()?,
            fresh => fresh,
        };
        stored.into_iter().for_each(|stored| self.start(stored, 0));
        let ended = self.running.join_next().await.and_then(unwind);
        self.take_in(ended);
        Ok(())
    }
}

/// Tasks are never aborted, so one that did not finish has panicked.
pub(crate) fn unwind<T>(joined: std::result::Result<T, JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
