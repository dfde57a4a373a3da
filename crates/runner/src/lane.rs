//! One model's trials, started in the frozen order. Models have a lane each, so that none waits behind another.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use repeval_core::Status;
use repeval_provider::{Fault, FaultKind};
use repeval_storage::{Job, JobReader, Position, Result, RunFile, Select};
use tokio::task::{JoinError, JoinSet};
use tokio::time::Instant;

use crate::caller::{Caller, Halt};
use crate::outage::{Release, Watch};
use crate::trial::{self, Finished};
use crate::{Event, Notice, Stopped};

const PAGE: usize = 64;
/// Scoring may lag behind the calls by this many trials before it holds them up.
const MAX_UNSCORED: usize = 256;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

type Ended = (Position, Status, std::result::Result<Finished, Halt>);

pub(crate) struct Lane {
    caller: Arc<Caller>,
    run: RunFile,
    reader: JobReader,
    select: Select,
    /// `None` once every trial has been read.
    read_up_to: Option<Position>,
    queue: VecDeque<Job>,
    running: JoinSet<Ended>,
    scoring: JoinSet<()>,
    watch: Watch,
}

impl Lane {
    pub(crate) fn new(caller: Caller, run: RunFile, select: Select) -> Self {
        Self {
            reader: JobReader::new(caller.shared.engine.scorings.iter().map(|(id, _)| *id).collect()),
            caller: caller.into(),
            run,
            select,
            read_up_to: Some(Position::default()),
            queue: VecDeque::new(),
            running: JoinSet::new(),
            scoring: JoinSet::new(),
            watch: Watch::default(),
        }
    }

    pub(crate) async fn drive(mut self) {
        let shared = self.caller.shared.clone();
        if let Err(error) = self.run_trials().await {
            shared.halt_on(error);
            // Calls in flight are paid for, so their replies are still stored.
            self.running.join_all().await;
        }
        shared.shares.give_up(self.caller.index);
        self.scoring.join_all().await;
    }

    async fn run_trials(&mut self) -> Result<()> {
        let shared = self.caller.shared.clone();
        let mut share_changes = shared.shares.changes();
        loop {
            self.release_held(false)?;
            let share = shared.shares.of(self.caller.index);
            while self.running.len() < share && self.may_start() {
                let Some(job) = self.next_job()? else { break };
                self.start(job, shared.limits.retries);
            }
            if self.running.is_empty() && self.scoring.len() < MAX_UNSCORED {
                match self.watch.outage().cloned() {
                    _ if self.caller.stop.is_cancelled() => return Ok(()),
                    Some(fault) => self.wait_out(fault).await?,
                    None => {
                        return std::iter::from_fn(|| self.watch.take())
                            .collect::<Vec<_>>()
                            .into_iter()
                            .try_for_each(|held| self.fail(held.position, &held.fault));
                    }
                }
                continue;
            }
            tokio::select! {
                Some(ended) = self.running.join_next() => self.take_in(ended)?,
                Some(scored) = self.scoring.join_next() => unwind(scored),
                _ = share_changes.changed() => {}
            }
        }
    }

    fn may_start(&self) -> bool {
        !self.caller.stop.is_cancelled() && self.scoring.len() < MAX_UNSCORED && self.watch.outage().is_none()
    }

    fn next_job(&mut self) -> Result<Option<Job>> {
        if let Some(after) = self.read_up_to.filter(|_| self.queue.is_empty()) {
            self.queue = self.reader.page(&self.run, &self.select, after, PAGE)?.into();
            self.read_up_to = self.queue.back().map(|job| job.position);
        }
        Ok(self.queue.pop_front())
    }

    fn start(&mut self, job: Job, retries: u32) {
        let caller = self.caller.clone();
        self.running.spawn(async move { (job.position, job.status, trial::converse(&caller, job, retries).await) });
    }

    fn take_in(&mut self, ended: std::result::Result<Ended, JoinError>) -> Result<()> {
        match unwind(ended) {
            (_, _, Ok(finished)) => self.conclude(finished),
            // A trial that was an error already has nothing to lose.
            (position, was, Err(Halt::Exhausted { fault, .. }))
                if was == Status::Error || self.caller.shared.limits.outage_s == 0.0 =>
            {
                self.fail(position, &fault)?;
            }
            (position, _, Err(Halt::Exhausted { fault, first_failure })) => {
                self.watch.hold(position, fault, first_failure)
            }
            (_, _, Err(_)) => {}
        }
        Ok(())
    }

    fn conclude(&mut self, finished: Finished) {
        let shared = self.caller.shared.clone();
        // A failure has stopped the run and is on its record.
        self.scoring.spawn(async move { drop(finished.conclude(&shared).await) });
    }

    fn fail(&mut self, position: Position, fault: &Fault) -> Result<()> {
        let job = self.reader.job(&self.run, position)?;
        self.conclude(Finished::failed(&self.caller.shared, job, fault));
        Ok(())
    }

    fn release_held(&mut self, after_outage: bool) -> Result<()> {
        let after_outage = after_outage || self.watch.outage().is_some();
        for release in self.watch.release(self.caller.last_answered(), after_outage) {
            match release {
                Release::Fail(held) => self.fail(held.position, &held.fault)?,
                Release::RunAgain(position) => self.queue.push_front(self.reader.job(&self.run, position)?),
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
                caller.stop.run_until_cancelled(tokio::time::sleep_until(deadline.min(Instant::now() + pause))).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
                self.try_one().await?;
                if caller.last_answered() > answered && !caller.stop.is_cancelled() {
                    caller.shared.emit(Event::Notice(Notice::Recovered { model }));
                    return self.release_held(true);
                }
            }
        }
        caller.stop_model(Stopped::Outage { model: caller.index, fault });
        Ok(())
    }

    /// A fresh trial is the better test: the held ones may each have a fault of their own.
    async fn try_one(&mut self) -> Result<()> {
        let job = match self.next_job()? {
            None => self.watch.take().map(|held| self.reader.job(&self.run, held.position)).transpose()?,
            fresh => fresh,
        };
        job.into_iter().for_each(|job| self.start(job, 0));
        match self.running.join_next().await {
            Some(ended) => self.take_in(ended),
            None => Ok(()),
        }
    }
}

/// Tasks are never aborted, so one that did not finish has panicked.
fn unwind<T>(joined: std::result::Result<T, JoinError>) -> T {
    joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
