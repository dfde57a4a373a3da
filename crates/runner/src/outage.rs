//! Tells a trial that fails by itself from a provider that is down.
//!
//! A trial that ran out of tries is held. It becomes an error once the provider has answered a call sent after
//! the trial began to fail. If held trials pile up instead, that is an outage, and they stay pending.

use std::collections::{HashMap, VecDeque};

use repeval_provider::{Fault, FaultKind};
use repeval_storage::Position;

/// So many failures in a row, with no answer between them, are not chance.
const HELD_FOR_AN_OUTAGE: usize = 8;

pub(crate) struct Held {
    pub(crate) position: Position,
    pub(crate) fault: Fault,
    first_failure: u64,
}

#[derive(Default)]
pub(crate) struct Watch {
    held: VecDeque<Held>,
    /// Trials that failed in an outage and were run again, with the number of their first failed call.
    second_chances: HashMap<Position, u64>,
}

/// What to do with a held trial now that the provider is known to be up.
pub(crate) enum Release {
    Fail(Held),
    RunAgain(Position),
}

impl Watch {
    pub(crate) fn hold(&mut self, position: Position, fault: Fault, first_failure: u64) {
        let earlier = self.second_chances.get(&position).filter(|_| fault.kind != FaultKind::Unreachable);
        self.held.push_back(Held { position, fault, first_failure: earlier.copied().unwrap_or(first_failure) });
    }

    /// The latest fault, if the provider seems to be down. A failure to connect is never one trial's own.
    pub(crate) fn outage(&self) -> Option<&Fault> {
        let is_down = self.held.len() >= HELD_FOR_AN_OUTAGE
            || self.held.iter().any(|held| held.fault.kind == FaultKind::Unreachable);
        self.held.back().map(|held| &held.fault).filter(|_| is_down)
    }

    /// The trials that began to fail before the call numbered `last_answered` was sent.
    pub(crate) fn release(&mut self, last_answered: u64, after_outage: bool) -> Vec<Release> {
        let (released, kept) = self.held.drain(..).partition(|held| held.first_failure < last_answered);
        self.held = kept;
        let decide = |held: Held| {
            let is_first_chance = !self.second_chances.contains_key(&held.position);
            if held.fault.kind != FaultKind::Unreachable && !(after_outage && is_first_chance) {
                return Release::Fail(held);
            }
            self.second_chances.insert(held.position, held.first_failure);
            Release::RunAgain(held.position)
        };
        VecDeque::into_iter(released).map(decide).collect()
    }

    /// The trial held longest.
    pub(crate) fn take(&mut self) -> Option<Held> {
        self.held.pop_front()
    }
}
