//! Conclusions from several differences at once, which must allow for having looked many times.

use repeval_core::word;

use super::counted::Counted;
use super::difference::{Difference, difference};

/// The chance of any false conclusion that is accepted.
const ALPHA: f64 = 0.05;

word! {
    /// What is shown of a difference, beyond chance.
    pub enum Flag { Lower, NotShown, Higher }
}

word! {
    /// Whether a loss beyond a margin is ruled out. These sort from the best to the worst.
    pub enum NoWorse { Pass, Undecided, Fail }
}

/// The best and the worst rank that a cell may have, where 1 is the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankRange {
    pub low: usize,
    pub high: usize,
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut smallest_first: Vec<usize> = (0..p_values.len()).collect();
    smallest_first.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));

    let mut adjusted = vec![1.0; p_values.len()];
    let mut highest = 0.0_f64;
    for (rank, index) in smallest_first.into_iter().enumerate() {
        let remaining = (p_values.len() - rank) as f64;
        highest = highest.max(remaining * p_values[index]);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

impl Flag {
    pub fn of(difference: f64, adjusted_p: f64) -> Self {
        if adjusted_p > ALPHA {
            Self::NotShown
        } else if difference > 0.0 {
            Self::Higher
        } else {
            Self::Lower
        }
    }
}

/// One for each row. They hold jointly.
pub fn flags(rows: &[Difference]) -> Vec<Flag> {
    let p_values: Vec<f64> = rows.iter().map(|row| row.p).collect();
    rows.iter()
        .zip(holm(&p_values))
        .map(|(row, adjusted_p)| Flag::of(row.interval.rate, adjusted_p))
        .collect()
}

/// One outcome for each row. The worst of them is the gate's.
pub fn no_worse(rows: &[Difference], margin: f64) -> Vec<NoWorse> {
    let outcome = |(row, flag): (&Difference, Flag)| {
        if row.interval.low >= -margin {
            NoWorse::Pass
        } else if flag == Flag::Lower {
            NoWorse::Fail
        } else {
            NoWorse::Undecided
        }
    };
    rows.iter().zip(flags(rows)).map(outcome).collect()
}

/// One for each cell, all of which list the same tasks in the same order. They hold jointly.
pub fn rank_ranges(cells: &[Vec<Counted>]) -> Vec<RankRange> {
    let mut pairs = Vec::new();
    let mut differences = Vec::new();
    for (later, of_later) in cells.iter().enumerate() {
        for (earlier, of_earlier) in cells[..later].iter().enumerate() {
            if let Some(found) = difference(of_later, of_earlier) {
                pairs.push((later, earlier));
                differences.push(found);
            }
        }
    }

    let anywhere = RankRange {
        low: 1,
        high: cells.len(),
    };
    let mut ranges = vec![anywhere; cells.len()];
    for ((later, earlier), flag) in pairs.into_iter().zip(flags(&differences)) {
        let (winner, loser) = match flag {
            Flag::Higher => (later, earlier),
            Flag::Lower => (earlier, later),
            Flag::NotShown => continue,
        };
        ranges[winner].high -= 1;
        ranges[loser].low += 1;
    }
    ranges
}
