//! What has been checked, what differs, and what could not be checked.

use std::collections::BTreeMap;
use std::fmt::Display;

use repeval_core::json;
use repeval_core::text::{count, excerpt, one_line};
use serde_json::Value;

use crate::Error;

const QUOTED_CHARACTERS: usize = 64;
/// How much is quoted before the place where two long values part.
const CHARACTERS_BEFORE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Files,
    Schemas,
    Settings,
    Tasks,
    Trials,
    Calls,
    Scorings,
    Scores,
}

#[derive(Default)]
pub struct Tally {
    pub checked: u64,
    pub differing: u64,
    /// The first of those that differ, each by its name.
    pub named: Vec<(String, Vec<Flaw>)>,
}

#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("{what} is stored as `{stored}`, but comes to `{fresh}`")]
    Differs {
        what: String,
        stored: String,
        fresh: String,
    },
    #[error("{0} is missing")]
    Missing(&'static str),
    #[error("it has a score, though it is pending")]
    ScoredWhilePending,
    #[error("its calls do not end as it is said to have")]
    OtherEnding,
    #[error("it has the repeats {repeats:?}, and the plan has {}", count(*planned, "trial"))]
    OtherRepeats { repeats: Vec<u32>, planned: u32 },
    #[error("the suite's files have no such task")]
    NotInSuite,
    #[error("it is not defined as the run's format has it")]
    Redefined,
    #[error("it cannot be read ({0})")]
    Unreadable(String),
}

/// Why something could not be checked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// What only the files of an import could bear out.
    ImportedRecords,
    /// The frozen files do not load, for this reason.
    SuiteUnreadable(String),
    /// A call to a judge that only a calibration used, and whose settings are thus not stored.
    UnknownJudge,
    /// A cost that rests on a price which the run does not hold.
    OtherPrice,
    /// A stream whose events were not kept, since they spelled out a secret.
    EventsWithheld,
    /// A failed call whose response is whole.
    WholeButFailed,
    /// A score under the scoring of this name, whose verifier cannot be set to work.
    NotJudged(String),
    /// A score that rests on a review which a later sheet has replaced.
    ReviewReplaced,
    /// A score of another version of the scorer, whose verdicts hold, but not all its details.
    OtherDetails,
}

pub(super) struct Ledger {
    most_named: usize,
    pub(super) tallies: BTreeMap<Part, Tally>,
    pub(super) gaps: BTreeMap<Gap, u64>,
}

impl Flaw {
    /// `None` if the two read the same.
    pub(super) fn between(what: &str, stored: impl Display, fresh: impl Display) -> Option<Self> {
        let (stored, fresh) = (stored.to_string(), fresh.to_string());
        if stored == fresh {
            return None;
        }
        let pairs = stored.chars().zip(fresh.chars());
        let shared = pairs.take_while(|(a, b)| a == b).count();
        Some(Self::Differs {
            what: what.to_owned(),
            stored: quote(&stored, shared),
            fresh: quote(&fresh, shared),
        })
    }

    /// One for each named value that differs.
    pub(super) fn among<const N: usize>(
        stored: [(&str, Value); N],
        fresh: [(&str, Value); N],
    ) -> Vec<Self> {
        let pairs = stored.into_iter().zip(fresh);
        pairs
            .filter(|(stored, fresh)| stored != fresh)
            .filter_map(|((name, stored), (_, fresh))| {
                Self::between(name, json::plain(&stored), json::plain(&fresh))
            })
            .collect()
    }

    /// Damage is a difference like any other. Other errors end the command.
    pub(super) fn of_damage(error: Error) -> Result<Self, Error> {
        use repeval_runner::Error::{DamagedSchema, MissingFamily};
        match error {
            Error::Storage(repeval_storage::Error::Damaged { detail, .. }) => {
                Ok(Self::Unreadable(detail))
            }
            Error::Runner(damage @ (MissingFamily { .. } | DamagedSchema { .. })) => {
                Ok(Self::Unreadable(damage.to_string()))
            }
            other => Err(other),
        }
    }
}

/// The part of `text` around the end of its first `shared` characters.
fn quote(text: &str, shared: usize) -> String {
    if shared + CHARACTERS_BEFORE <= QUOTED_CHARACTERS {
        return one_line(&excerpt(text, QUOTED_CHARACTERS));
    }
    let rest: String = text.chars().skip(shared - CHARACTERS_BEFORE).collect();
    format!("…{}", one_line(&excerpt(&rest, QUOTED_CHARACTERS)))
}

impl Ledger {
    pub(super) fn new(most_named: usize) -> Self {
        Self {
            most_named,
            tallies: BTreeMap::new(),
            gaps: BTreeMap::new(),
        }
    }

    /// One thing that has been checked.
    pub(super) fn enter(
        &mut self,
        part: Part,
        name: impl Display,
        flaws: impl IntoIterator<Item = Flaw>,
    ) {
        let tally = self.tallies.entry(part).or_default();
        tally.checked += 1;
        let flaws = Vec::from_iter(flaws);
        if flaws.is_empty() {
            return;
        }
        tally.differing += 1;
        if tally.named.len() < self.most_named {
            tally.named.push((one_line(&name.to_string()), flaws));
        }
    }

    pub(super) fn pass_over(&mut self, gap: Gap) {
        *self.gaps.entry(gap).or_default() += 1;
    }

    /// Damage that ends one check does not keep the others from being made.
    pub(super) fn attempt(
        &mut self,
        part: Part,
        check: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Err(error) = check(self) {
            self.enter(part, "the next row", [Flaw::of_damage(error)?]);
        }
        Ok(())
    }
}
