//! Tells whether a sheet that comes back was drawn at random.
//!
//! An export writes nothing to the run, which may be read-only. The draw is repeated here instead,
//! and the sheet's trials are held against it.

use std::collections::{HashMap, HashSet};
use std::fmt;

use repeval_core::Ruling;
use repeval_storage::{RunFile, Scoring};

use super::draw::{Lot, leaders_of_strata, lots};
use crate::{Error, Reviews};

/// A sheet may have lost one row in so many. With more, it looks like a choice.
const ROWS_FOR_EACH_DROPPED: usize = 10;

const MARK_PREFIX: &str = "d-";
const FILTERED_MARK: &str = "d-x";

/// What a sheet's column `draw` says. It tells a reviewer nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawMark {
    Seed(u64),
    /// By cause or by dispute.
    Filtered,
}

/// A sheet as it came back.
pub struct Returned {
    pub mark: Option<DrawMark>,
    /// The ids of its trials, with or without a verdict.
    pub trials: HashSet<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Origin {
    /// With the ids of the trials that it adds to the random sample.
    Random(Vec<String>),
    /// By cause or by dispute.
    Filtered,
    /// Its rows are not those of any draw.
    Unknown,
    /// The reviewer passed over more rows than they filled in.
    MostlyOpen,
}

/// The part of a draw that a sheet's verdicts reach.
#[derive(Default)]
struct Reach {
    trials: Vec<String>,
    /// On the sheet, but without a review.
    open: usize,
    /// Neither on the sheet nor reviewed.
    dropped: usize,
}

impl DrawMark {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        if text == FILTERED_MARK {
            return Some(Self::Filtered);
        }
        let seed = text.strip_prefix(MARK_PREFIX)?;
        seed.parse().ok().map(Self::Seed)
    }
}

impl fmt::Display for DrawMark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seed(seed) => write!(formatter, "{MARK_PREFIX}{seed}"),
            Self::Filtered => formatter.write_str(FILTERED_MARK),
        }
    }
}

impl Returned {
    /// `reviews` already has this sheet's verdicts.
    pub fn origin(&self, run: &RunFile, reviews: &Reviews) -> Result<Origin, Error> {
        let seed = match self.mark {
            Some(DrawMark::Filtered) => return Ok(Origin::Filtered),
            Some(DrawMark::Seed(seed)) => seed,
            None => run.experiment.seed,
        };
        let reach = self.closest_reach(run, seed, reviews)?;
        let rows = reach.trials.len();
        if reach.dropped * ROWS_FOR_EACH_DROPPED > rows {
            return Ok(Origin::Unknown);
        }
        if (reach.open + reach.dropped) * 2 > rows {
            return Ok(Origin::MostlyOpen);
        }
        Ok(Origin::Random(reach.trials))
    }

    /// The sheet may have been spread over the verdicts of any of the run's scorings.
    fn closest_reach(&self, run: &RunFile, seed: u64, reviews: &Reviews) -> Result<Reach, Error> {
        let rulings = reviews.rulings();
        let mut scorings = run.scorings()?;
        scorings.dedup_by(|a, b| have_same_strata(a, b));

        let mut reaches = Vec::new();
        for scoring in &scorings {
            let lots = lots(run, scoring, seed, |trial| !reviews.was_drawn(&trial.id))?;
            let reach = self.reach(lots, &rulings);
            if reach.dropped == 0 {
                return Ok(reach);
            }
            reaches.push(reach);
        }
        let closest = reaches.into_iter().min_by_key(|reach| reach.dropped);
        Ok(closest.unwrap_or_default())
    }

    /// Rows after the last verdict are no part of it: the sheet is shuffled, so a reviewer who
    /// stops early has filled in a smaller sample.
    fn reach(&self, lots: Vec<Lot>, rulings: &HashMap<String, Ruling>) -> Reach {
        let has_verdict =
            |lot: &Lot| self.trials.contains(&lot.trial) && rulings.contains_key(&lot.trial);
        let leaders = leaders_of_strata(&lots, HashSet::new());
        let mut followers = (0..lots.len()).filter(|index| !leaders.contains(index));
        let last = followers.rfind(|index| has_verdict(&lots[*index]));

        let mut reach = Reach::default();
        for (index, lot) in lots.into_iter().enumerate() {
            let is_reached = last.is_some_and(|last| index <= last);
            if !is_reached && !has_verdict(&lot) {
                continue;
            }
            if !rulings.contains_key(&lot.trial) {
                if self.trials.contains(&lot.trial) {
                    reach.open += 1;
                } else {
                    reach.dropped += 1;
                }
            }
            reach.trials.push(lot.trial);
        }
        reach
    }
}

fn have_same_strata(a: &Scoring, b: &Scoring) -> bool {
    a.verifier_hash == b.verifier_hash
        && a.labels_hash == b.labels_hash
        && a.scorer_version == b.scorer_version
        && a.basis.judge == b.basis.judge
}
