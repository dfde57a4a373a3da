//! Tells a trial that fails by itself from a provider that is down.
//!
//! A trial that ran out of tries is held. It becomes an error once the provider has answered a call sent after
//! the trial began to fail. If held trials pile up instead, that is an outage, and they stay pending.

use std::collections::{HashMap, VecDeque};

use repeval_provider::{Fault, FaultKind};
use repeval_storage::Position;

use crate::trial::{Exhaustion, Finished};

/// So many failures in a row, with no answer between them, are not chance.
pub(crate) const HELD_FOR_AN_OUTAGE: usize = 8;

/// A trial that fails in outage after outage is taken to be their cause.
const MAX_RERUNS: u32 = 3;

#[derive(Default)]
pub(crate) struct Watch {
    held: VecDeque<(Finished, Exhaustion)>,
    /// How often each trial has been run again after an outage.
    reruns: HashMap<Position, u32>,
}

/// What to do with a held trial now that the provider is known to be up.
pub(crate) enum Release {
    Conclude(Box<Finished>),
    RunAgain(Position),
}

impl Watch {
    pub(crate) fn hold(&mut self, trial: Finished, exhaustion: Exhaustion) {
        self.held.push_back((trial, exhaustion));
    }

    /// The latest fault, if the provider seems to be down.
    pub(crate) fn outage(&self) -> Option<&Fault> {
        let is_down = self.held.len() >= HELD_FOR_AN_OUTAGE
            || self
                .held
                .iter()
                .any(|(_, exhaustion)| is_unreachable(exhaustion));
        self.latest_fault().filter(|_| is_down)
    }

    pub(crate) fn latest_fault(&self) -> Option<&Fault> {
        self.held.back().map(|(_, exhaustion)| &exhaustion.fault)
    }

    /// The trials that began to fail before the call numbered `last_answered` was sent.
    pub(crate) fn release(&mut self, last_answered: u64, after_outage: bool) -> Vec<Release> {
        let (released, kept) = self
            .held
            .drain(..)
            .partition(|(_, exhaustion)| exhaustion.first_failure < last_answered);
        self.held = kept;
        let decide = |(trial, exhaustion): (Finished, Exhaustion)| {
            let reruns = self.reruns.get(&trial.position()).copied().unwrap_or(0);
            if !(is_unreachable(&exhaustion) || (after_outage && reruns < MAX_RERUNS)) {
                return Release::Conclude(trial.into());
            }
            self.reruns.insert(trial.position(), reruns + 1);
            Release::RunAgain(trial.position())
        };
        VecDeque::into_iter(released).map(decide).collect()
    }

    /// The trial held longest.
    pub(crate) fn take(&mut self) -> Option<Finished> {
        self.held.pop_front().map(|(trial, _)| trial)
    }
}

/// A failure to connect is never one trial's own.
fn is_unreachable(exhaustion: &Exhaustion) -> bool {
    exhaustion.fault.kind == FaultKind::Unreachable
}
