//! Picks the trials that reviewers get.
//!
//! A seed gives each trial a lot. A sample takes the lowest lots, and the lowest of each stratum.

use std::collections::HashSet;

use repeval_core::{Cause, Hasher, Ruling, Status};
use repeval_storage::{Outcome, Position, RunFile, Scoring};

use super::DrawMark;
use super::strata::{Strata, Stratum};
use crate::{Error, Reviews};

/// Which trials a sheet has.
pub struct Draw {
    /// Any of these; empty for every trial that has a reply.
    pub causes: Vec<Cause>,
    pub only_disputes: bool,
    /// Leaves out the trials that were drawn at random before, and have a review.
    pub only_new: bool,
    pub sample: Option<usize>,
    pub seed: u64,
}

pub struct Drawn {
    /// Shuffled.
    pub trials: Vec<Position>,
    /// The size that a random sample needs for each verdict to get a review, if this is smaller.
    pub size_needed: Option<usize>,
}

pub(super) struct Lot {
    number: [u8; 32],
    position: Position,
    /// The trial's id.
    pub(super) trial: String,
    pub(super) stratum: Option<Stratum>,
}

impl Draw {
    pub fn trials(&self, run: &RunFile, scoring: &Scoring) -> Result<Drawn, Error> {
        let reviews = Reviews::load(run)?;
        let rulings = reviews.rulings();
        let mut lots = lots(run, scoring, self.seed, |outcome| {
            self.admits(outcome, rulings.get(&outcome.id))
        })?;

        let mut covered = HashSet::new();
        if self.only_new {
            lots.retain(|lot| {
                let ruling = rulings.get(&lot.trial);
                let is_done = ruling.is_some() && reviews.was_drawn(&lot.trial);
                if is_done && ruling != Some(&Ruling::Disputed) {
                    covered.extend(lot.stratum);
                }
                !is_done
            });
        }

        let size = self.sample.unwrap_or(usize::MAX);
        let mut leaders = HashSet::new();
        if self.is_random() {
            leaders = leaders_of_strata(&lots, covered);
        }
        let size_needed = Some(leaders.len()).filter(|needed| *needed > size);
        if size_needed.is_some() && !self.only_new {
            leaders.clear();
        }
        Ok(Drawn {
            trials: take(&lots, &leaders, size),
            size_needed,
        })
    }

    /// `None` for a random draw by the suite's seed, which an import takes for granted.
    pub fn mark(&self, run: &RunFile) -> Option<DrawMark> {
        if !self.is_random() {
            return Some(DrawMark::Filtered);
        }
        (self.seed != run.experiment.seed).then_some(DrawMark::Seed(self.seed))
    }

    fn is_random(&self) -> bool {
        self.causes.is_empty() && !self.only_disputes
    }

    fn admits(&self, outcome: &Outcome, ruling: Option<&Ruling>) -> bool {
        if self.only_disputes && ruling != Some(&Ruling::Disputed) {
            return false;
        }
        let mut causes = outcome.findings.iter().map(|finding| finding.cause);
        self.causes.is_empty() || causes.any(|cause| self.causes.contains(&cause))
    }
}

/// Of the trials that have a reply and are admitted, the lowest first.
pub(super) fn lots(
    run: &RunFile,
    scoring: &Scoring,
    seed: u64,
    admits: impl Fn(&Outcome) -> bool,
) -> Result<Vec<Lot>, Error> {
    let strata = Strata::load(run, scoring)?;
    let mut lots = Vec::new();
    run.each_outcome(scoring.id, |outcome| {
        if outcome.status == Status::Replied && admits(&outcome) {
            let seeded = Hasher::default().bytes(seed.to_le_bytes());
            lots.push(Lot {
                number: seeded.bytes(&outcome.id).finish(),
                position: outcome.position,
                stratum: strata.of(&outcome),
                trial: outcome.id,
            });
        }
        Ok::<_, Error>(())
    })?;
    lots.sort_unstable_by_key(|lot| (lot.number, lot.position));
    Ok(lots)
}

/// The index of the first lot of each stratum that is not yet `covered`.
pub(super) fn leaders_of_strata(lots: &[Lot], mut covered: HashSet<Stratum>) -> HashSet<usize> {
    let mut leaders = HashSet::new();
    for (index, lot) in lots.iter().enumerate() {
        if lot.stratum.is_some_and(|stratum| covered.insert(stratum)) {
            leaders.insert(index);
        }
    }
    leaders
}

/// The leaders and then the lowest others, in the order of their lots.
fn take(lots: &[Lot], leaders: &HashSet<usize>, size: usize) -> Vec<Position> {
    let mut indices: Vec<usize> = (0..lots.len()).collect();
    indices.sort_by_key(|index| !leaders.contains(index));
    indices.truncate(size);
    indices.sort_unstable();
    indices.iter().map(|index| lots[*index].position).collect()
}
