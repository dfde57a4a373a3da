//! One model's trials, started in the frozen order. Models have a lane each, so that none waits
//! behind another.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use repeval_provider::{Fault, FaultKind};
use repeval_storage::{
    LeftOutCell, Phase, Position, Result, RunFile, Select, StoredTrial, TrialReader,
};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::cut_offs::CutOffs;
use super::outage::{Release, Watch};
use super::rejections::{Rejections, Stage};
use super::scoring_queue::ScoringQueue;
use super::selection::Wanted;
use crate::calls::{Caller, unwind};
use crate::event::Notice;
use crate::trials::{self, Advanced, Ended, Finished, NextCall, Trials};

/// Each commit empties a reader's cache, so that a page of trials starts cold. A page therefore
/// lasts for several rounds of calls.
const ROUNDS_A_PAGE: usize = 8;
const LARGEST_PAGE: usize = 512;
/// Between the calls that test whether an outage is over.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub(crate) struct Lane {
    caller: Arc<Caller>,
    trials: Arc<Trials>,
    run: RunFile,
    reader: TrialReader,
    select: Select,
    /// `None` once every trial has been read.
    read_up_to: Option<Position>,
    queue: VecDeque<StoredTrial>,
    running: JoinSet<Advanced>,
    scoring: ScoringQueue,
    rejections: Rejections,
    cut_offs: CutOffs,
    watch: Watch,
}

impl Lane {
    pub(crate) fn new(
        caller: Arc<Caller>,
        trials: Arc<Trials>,
        run: RunFile,
        wanted: Wanted,
    ) -> Result<Self> {
        let cells = trials.experiment.cells_of(caller.index);
        // Whoever resumes has seen the replies so far, and wants the rest.
        let is_untried = !run.has_reply_from(caller.index)?;
        Ok(Self {
            cut_offs: CutOffs::new(is_untried && !caller.model.provider.is_application()),
            reader: trials.reader(),
            scoring: ScoringQueue::new(trials.clone(), caller.calls.clone()),
            rejections: Rejections::new(&caller.calls),
            select: wanted.select(cells, Phase::Measured),
            caller,
            trials,
            run,
            read_up_to: None,
            queue: VecDeque::new(),
            running: JoinSet::new(),
            watch: Watch::default(),
        })
    }

    pub(crate) async fn drive(mut self) {
        let outcome = self.run_phases().await;
        let calls = &self.caller.calls;
        calls.or_halt(outcome);
        // After a failed read, calls in flight are paid for, so their replies are still stored.
        self.running.join_all().await;
        calls.shares.give_up(self.caller.index);
        self.scoring.drain().await;
    }

    /// The preflight, if there is one, and then the trials of the cells that passed it.
    async fn run_phases(&mut self) -> Result<()> {
        if self.trials.experiment.preflight {
            self.run_trials(Phase::Preflight).await?;
            self.scoring.drain().await;
            for LeftOutCell { cell, evidence } in self.run.left_out()? {
                if self.select.cells.contains(&cell) {
                    self.caller.calls.notify(Notice::LeftOut { cell, evidence });
                }
            }
            // A preflight is short, and is there to spare the measured trials.
            if let Some(replies) = self.cut_offs.so_far() {
                self.caller.stop_as_cut_off(replies);
            }
        }
        self.run_trials(Phase::Measured).await
    }

    async fn run_trials(&mut self, phase: Phase) -> Result<()> {
        self.select.phase = phase;
        self.read_up_to = Some(Position::default());
        let mut share_changes = self.caller.calls.shares.changes();
        loop {
            self.release_held(self.watch.sees_outage())?;
            self.fill_share()?;
            let is_busy = !self.running.is_empty() || self.scoring.is_full();
            if is_busy {
                tokio::select! {
                    Some(advanced) = self.running.join_next() => self.take_in(unwind(advanced)),
                    Some(()) = self.scoring.next_stored() => {}
                    _ = share_changes.changed() => {}
                }
                continue;
            }
            if self.caller.is_stopped() {
                return Ok(());
            }
            if self.rejections.wants_settling() {
                self.settle_rejections(Stage::Midway)?;
                continue;
            }
            if let Some(replies) = self.cut_offs.too_many()
                && self.next_trial()?.is_some()
            {
                self.caller.stop_as_cut_off(replies);
                return Ok(());
            }
            let Some(fault) = self.outage() else { break };
            self.wait_out(fault).await?;
        }
        // Too few to be an outage, and no trial is left that could tell.
        while let Some(trial) = self.watch.take() {
            self.conclude(trial);
        }
        self.settle_rejections(Stage::End)
    }

    fn settle_rejections(&mut self, stage: Stage) -> Result<()> {
        let released = self
            .rejections
            .settle(stage, &self.run, &self.caller.calls)?;
        self.scoring.extend(released);
        self.select
            .cells
            .retain(|cell| !self.rejections.is_stopped(*cell));
        self.queue
            .retain(|trial| !self.rejections.is_stopped(trial.cell));
        Ok(())
    }

    fn fill_share(&mut self) -> Result<()> {
        let share = self.caller.calls.shares.of(self.caller.index);
        while self.running.len() < share && self.may_start() {
            let Some(stored) = self.next_trial()? else {
                break;
            };
            self.start(stored, self.caller.calls.limits.retries);
        }
        Ok(())
    }

    fn may_start(&self) -> bool {
        let is_in_doubt = self.watch.sees_outage()
            || self.rejections.wants_settling()
            || self.cut_offs.too_many().is_some();
        !self.caller.is_stopped() && !self.scoring.is_full() && !is_in_doubt
    }

    fn next_trial(&mut self) -> Result<Option<StoredTrial>> {
        if self.queue.is_empty()
            && let Some(after) = self.read_up_to
        {
            let share = self.caller.calls.shares.of(self.caller.index);
            let size = (share * ROUNDS_A_PAGE).clamp(ROUNDS_A_PAGE, LARGEST_PAGE);
            self.queue = self
                .reader
                .page(&self.run, &self.select, after, size)?
                .into();
            self.read_up_to = self.queue.back().map(|stored| stored.position);
        }
        Ok(self.queue.pop_front())
    }

    fn start(&mut self, stored: StoredTrial, retries: u32) {
        let caller = self.caller.clone();
        let trials = self.trials.clone();
        // Boxed, so that the runtime moves a pointer about and not kilobytes.
        self.running.spawn(Box::pin(async move {
            trials::advance(&caller, &trials, stored, NextCall::Made { retries }).await
        }));
    }

    fn take_in(&mut self, advanced: Advanced) {
        let Advanced::Ended(ended) = advanced else {
            return;
        };
        let Ended { trial, exhaustion } = *ended;
        // A trial that was an error already has nothing to lose.
        let may_hold = !trial.is_retry() && self.caller.calls.limits.outage_s > 0.0;
        match exhaustion {
            Some(exhaustion) if may_hold => self.watch.hold(trial, exhaustion),
            _ => self.conclude(trial),
        }
    }

    fn conclude(&mut self, trial: Finished) {
        self.cut_offs.see(&trial, &self.trials.experiment);
        self.scoring.extend(self.rejections.screen(trial));
    }

    fn release_held(&mut self, after_outage: bool) -> Result<()> {
        for release in self.watch.release(&self.caller, after_outage) {
            match release {
                Release::Conclude(trial) => self.conclude(*trial),
                Release::RunAgain(position) => {
                    let stored = self.reader.trial(&self.run, position)?;
                    self.queue.push_front(stored);
                }
            }
        }
        Ok(())
    }

    /// The latest fault, if the provider seems to be down.
    fn outage(&self) -> Option<Fault> {
        // A preflight is too short to pile up failures, and must not drop a cell because its
        // provider is down.
        let is_preflight = matches!(self.select.phase, Phase::Preflight);
        let is_silent = is_preflight && self.caller.answers() == 0;
        if is_silent || self.watch.sees_outage() {
            return self.watch.latest_fault().cloned();
        }
        None
    }

    async fn wait_out(&mut self, fault: Fault) -> Result<()> {
        // An address that has never answered is more likely wrong than down.
        if self.caller.answers() == 0 && fault.kind == FaultKind::Unreachable {
            self.caller.stop_as_down(fault);
            return Ok(());
        }
        let model = self.caller.model.name.clone();
        self.caller.calls.notify(Notice::Outage {
            model: model.clone(),
            message: fault.message.clone(),
            patience: self.caller.calls.patience(),
        });
        if !self.recovers().await? {
            self.caller.stop_as_down(fault);
            return Ok(());
        }
        self.caller.calls.notify(Notice::Recovered { model });
        self.release_held(true)
    }

    /// Tries one call at a time, with growing pauses, until the provider answers or patience runs
    /// out.
    async fn recovers(&mut self) -> Result<bool> {
        let answered_before = self.caller.answers();
        let deadline = Instant::now() + self.caller.calls.patience();
        let mut pause = FIRST_PAUSE;
        while Instant::now() < deadline && !self.caller.is_stopped() {
            let left = deadline.saturating_duration_since(Instant::now());
            let caller = self.caller.clone();
            caller.pause(pause.min(left)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
            self.try_one().await?;
            if caller.answers() > answered_before && !caller.is_stopped() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A fresh trial is the better test: the held ones may each have a fault of their own.
    async fn try_one(&mut self) -> Result<()> {
        if let Some(fresh) = self.next_trial()? {
            self.start(fresh, 0);
        } else if let Some(held) = self.watch.take() {
            let stored = self.reader.trial(&self.run, held.position())?;
            self.start(stored, 0);
        }
        if let Some(advanced) = self.running.join_next().await {
            self.take_in(unwind(advanced));
        }
        Ok(())
    }
}
