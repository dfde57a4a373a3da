//! Picks the trials that reviewers get.

use std::collections::HashMap;

use repeval_core::{Cause, Hasher, Ruling, Status};
use repeval_storage::{Outcome, Position, RunFile, Scoring};

use crate::{Error, Reviews};

/// Which trials a sheet has.
pub struct Draw {
    /// Any of these; empty for every trial that has a reply.
    pub causes: Vec<Cause>,
    pub only_disputes: bool,
    pub sample: Option<usize>,
    pub seed: u64,
}

/// Sorting these shuffles the trials.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Lot {
    number: [u8; 32],
    position: Position,
}

impl Draw {
    /// Shuffled. With one seed, a larger sample holds a smaller one.
    pub fn trials(&self, run: &RunFile, scoring: &Scoring) -> Result<Vec<Position>, Error> {
        let rulings = Reviews::load(run)?.rulings();
        let mut lots = Vec::new();
        run.each_outcome(scoring.id, |outcome| {
            if self.admits(&outcome, &rulings) {
                lots.push(self.lot(&outcome));
            }
            Ok::<_, Error>(())
        })?;
        lots.sort_unstable();
        if let Some(size) = self.sample {
            lots.truncate(size);
        }
        Ok(lots.into_iter().map(|lot| lot.position).collect())
    }

    fn admits(&self, outcome: &Outcome, rulings: &HashMap<String, Ruling>) -> bool {
        if outcome.status != Status::Replied {
            return false;
        }
        if self.only_disputes && rulings.get(&outcome.id) != Some(&Ruling::Disputed) {
            return false;
        }
        let mut causes = outcome.findings.iter().map(|finding| finding.cause);
        self.causes.is_empty() || causes.any(|cause| self.causes.contains(&cause))
    }

    fn lot(&self, outcome: &Outcome) -> Lot {
        let number = Hasher::default()
            .bytes(self.seed.to_le_bytes())
            .bytes(&outcome.id)
            .finish();
        Lot {
            number,
            position: outcome.position,
        }
    }
}
