//! What a trial gave at the verifier's `vote`, and what the repeats of a task come to.

use std::collections::HashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vote {
    /// The same for values that the verifier takes for the same. `None` for a trial without a
    /// valid output, which casts no vote.
    pub value: Option<i64>,
    pub is_right: bool,
}

#[derive(Default)]
struct Candidate {
    votes: u32,
    right: u32,
}

impl Vote {
    /// The credit, from 0 to 1, of the most common value among one task's repeats in one cell.
    /// Values that tie share it, and no vote at all earns none.
    pub fn majority(votes: impl IntoIterator<Item = Self>) -> f64 {
        let mut candidates: HashMap<i64, Candidate> = HashMap::new();
        for vote in votes {
            if let Some(value) = vote.value {
                let candidate = candidates.entry(value).or_default();
                candidate.votes += 1;
                candidate.right += u32::from(vote.is_right);
            }
        }
        let Some(most) = candidates.values().map(|candidate| candidate.votes).max() else {
            return 0.0;
        };
        candidates.retain(|_, candidate| candidate.votes == most);
        let right: u32 = candidates.values().map(|winner| winner.right).sum();
        f64::from(right) / (f64::from(most) * candidates.len() as f64)
    }
}
