//! Tells a trial that fails by itself from a provider that is down.
//!
//! A trial that ran out of tries is held. It becomes an error once the provider has answered a
//! call sent after the trial began to fail. If held trials pile up instead, that is an outage, and
//! they stay pending.

use std::collections::{HashMap, VecDeque};

use repeval_provider::{Fault, FaultKind};
use repeval_storage::Position;

use crate::calls::{Caller, Exhaustion, FAILURES_OF_AN_OUTAGE};
use crate::trials::Finished;

/// A trial that fails in outage after outage is taken to be their cause.
const MAX_RERUNS: u32 = 3;
/// Calls that time out may be charged in full.
const MAX_RERUNS_AFTER_TIMEOUTS: u32 = 1;

#[derive(Default)]
pub(super) struct Watch {
    held: VecDeque<Held>,
    /// How often each trial has been run again after an outage.
    reruns: HashMap<Position, u32>,
}

/// What to do with a held trial now that the provider is known to be up.
pub(super) enum Release {
    Conclude(Box<Finished>),
    RunAgain(Position),
}

struct Held {
    trial: Finished,
    exhaustion: Exhaustion,
}

impl Held {
    /// A failure to connect is never one trial's own.
    fn could_not_connect(&self) -> bool {
        self.exhaustion.fault.kind == FaultKind::Unreachable
    }
}

impl Watch {
    pub(super) fn hold(&mut self, trial: Finished, exhaustion: Exhaustion) {
        self.held.push_back(Held { trial, exhaustion });
    }

    /// Whether the provider seems to be down.
    pub(super) fn sees_outage(&self) -> bool {
        self.held.len() >= FAILURES_OF_AN_OUTAGE || self.held.iter().any(Held::could_not_connect)
    }

    pub(super) fn latest_fault(&self) -> Option<&Fault> {
        self.held.back().map(|held| &held.exhaustion.fault)
    }

    /// The trials whose failures the provider has outlived.
    pub(super) fn release(&mut self, caller: &Caller, after_outage: bool) -> Vec<Release> {
        let mut releases = Vec::new();
        for held in std::mem::take(&mut self.held) {
            if caller.has_outlived(&held.exhaustion) {
                releases.push(self.decide(held, after_outage));
            } else {
                self.held.push_back(held);
            }
        }
        releases
    }

    fn decide(&mut self, held: Held, after_outage: bool) -> Release {
        let position = held.trial.position();
        let reruns = self.reruns.get(&position).copied().unwrap_or(0);
        let most_reruns = match held.exhaustion.fault.kind {
            FaultKind::Timeout => MAX_RERUNS_AFTER_TIMEOUTS,
            _ => MAX_RERUNS,
        };
        let may_be_innocent = after_outage && reruns < most_reruns;
        if held.could_not_connect() || may_be_innocent {
            self.reruns.insert(position, reruns + 1);
            return Release::RunAgain(position);
        }
        Release::Conclude(held.trial.into())
    }

    /// The trial held longest.
    pub(super) fn take(&mut self) -> Option<Finished> {
        self.held.pop_front().map(|held| held.trial)
    }
}
