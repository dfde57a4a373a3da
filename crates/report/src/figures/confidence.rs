//! How well a model's stated confidence matches its being right.

use repeval_core::Verdict;
use repeval_storage::Outcome;
use serde::Serialize;

use super::breakdown::Breakdown;
use super::failures::substance;
use super::share::{Passes, Share, TaskPasses};

/// Confidence from 0 to 1 is cut into so many equal ranges.
const BINS: usize = 5;

#[derive(Serialize)]
pub(crate) struct Confidence {
    /// Trials that state a confidence from 0 to 1, and whose substance was judged.
    pub(crate) n: usize,
    pub(crate) brier: f64,
    /// Only those that have trials.
    pub(crate) bins: Vec<Bin>,
}

#[derive(Serialize)]
pub(crate) struct Bin {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) mean_confidence: f64,
    pub(crate) right: Share,
}

#[derive(Default)]
pub(super) struct ConfidenceTally {
    forecasts: Vec<Forecast>,
}

/// One trial's stated confidence.
struct Forecast {
    task: u32,
    confidence: f64,
    was_right: bool,
}

impl ConfidenceTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let Some(confidence) = outcome.confidence else {
            return;
        };
        let was_right = match substance(&outcome.verdicts) {
            Verdict::Pass => true,
            Verdict::Fail => false,
            Verdict::Unscored | Verdict::NotApplicable => return,
        };
        self.forecasts.push(Forecast {
            task: outcome.task as u32,
            confidence,
            was_right,
        });
    }

    /// `None` where no judged trial stated a confidence.
    pub(super) fn sum_up(&self, breakdown: &Breakdown) -> Option<Confidence> {
        let n = self.forecasts.len();
        if n == 0 {
            return None;
        }
        let squared_errors: f64 = self.forecasts.iter().map(Forecast::squared_error).sum();
        let bins = (0..BINS).filter_map(|index| self.bin(index, breakdown));
        Some(Confidence {
            n,
            brier: squared_errors / n as f64,
            bins: bins.collect(),
        })
    }

    fn bin(&self, index: usize, breakdown: &Breakdown) -> Option<Bin> {
        let within = self
            .forecasts
            .iter()
            .filter(|forecast| forecast.bin() == index);
        let right = breakdown.share(within.clone().map(Forecast::passes));
        if right.n == 0 {
            return None;
        }
        let total_confidence: f64 = within.map(|forecast| forecast.confidence).sum();
        Some(Bin {
            from: index as f64 / BINS as f64,
            to: (index + 1) as f64 / BINS as f64,
            mean_confidence: total_confidence / right.n as f64,
            right,
        })
    }
}

impl Forecast {
    /// A confidence of 1 belongs to the last bin.
    fn bin(&self) -> usize {
        let index = (self.confidence * BINS as f64) as usize;
        index.min(BINS - 1)
    }

    fn squared_error(&self) -> f64 {
        let truth = if self.was_right { 1.0 } else { 0.0 };
        (self.confidence - truth).powi(2)
    }

    fn passes(&self) -> TaskPasses {
        TaskPasses {
            task: self.task,
            passes: Passes::of_one(self.was_right),
        }
    }
}
