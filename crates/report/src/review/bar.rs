//! Holds a calibration against the verifier's bar, and works out what it lacks.

use repeval_core::{Bar, ByLabel, Calibration, Confirmed};

use crate::statistics::of_independent;

/// A judge that would need more labels than this is too near the bar for labels to help.
const MAX_LABELS: u64 = 2_000;

/// A rate that the bar is put on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    WrongCaught,
    RightPassed,
    Agreement,
}

pub(super) struct Requirement {
    pub(super) part: Part,
    /// `None` without a label of this kind.
    pub(super) found: Option<Confirmed>,
    /// For the lower end of the interval.
    pub(super) least: f64,
}

pub fn meets_bar(calibration: &Calibration, bar: Bar) -> bool {
    let requirements = requirements(calibration, bar);
    meets_kappa(calibration, bar) && requirements.iter().all(Requirement::is_met)
}

pub(super) fn meets_kappa(calibration: &Calibration, bar: Bar) -> bool {
    let kappa = calibration.agreement.kappa;
    kappa.is_some_and(|kappa| kappa >= bar.kappa)
}

pub(super) fn requirements(calibration: &Calibration, bar: Bar) -> [Requirement; 3] {
    let by_label = by_label_of(calibration);
    let agreement = &calibration.agreement;
    let of_all = Confirmed {
        agreed: agreement.agreed,
        n: agreement.n,
        rate: agreement.rate,
        low: agreement.low,
        high: agreement.high,
    };
    [
        Requirement {
            part: Part::WrongCaught,
            found: by_label.wrong_caught,
            least: bar.least_wrong_caught(),
        },
        Requirement {
            part: Part::RightPassed,
            found: by_label.right_passed,
            least: bar.least_right_passed(),
        },
        Requirement {
            part: Part::Agreement,
            found: Some(of_all),
            least: bar.agreement,
        },
    ]
}

/// A calibration of format 1 has only its counts, so each output stands for an input of its own.
pub(crate) fn by_label_of(calibration: &Calibration) -> ByLabel {
    if let Some(by_label) = calibration.by_label {
        return by_label;
    }
    let [right, wrong] = calibration.agreement.confusion;
    let [passed, ..] = right;
    let [_, caught, _] = wrong;
    ByLabel {
        wrong_caught: of_counts(caught, wrong),
        right_passed: of_counts(passed, right),
    }
}

fn of_counts(agreed: u64, verdicts: [u64; 3]) -> Option<Confirmed> {
    let n = verdicts.into_iter().fold(0, u64::saturating_add);
    if n == 0 {
        return None;
    }
    let interval = of_independent(agreed as f64 / n as f64, n as f64);
    Some(interval.of_labels(agreed, n))
}

impl Requirement {
    pub(super) fn is_met(&self) -> bool {
        self.found.is_some_and(|found| found.low >= self.least)
    }

    /// How many further labels, each for a new input, would meet it if the judge kept its rate.
    /// Where it has none yet, it is taken to make no mistake. `None` if labels would not help.
    pub(super) fn labels_lacking(&self) -> Option<u64> {
        let Some(found) = self.found else {
            return labels_to_reach(self.least, 1.0);
        };
        let needed = labels_to_reach(self.least, found.rate)?;
        // Labels that share an input are worth fewer than their number.
        let worth = labels_to_reach(found.low, found.rate)?.min(found.n);
        Some(needed.saturating_sub(worth).max(1))
    }
}

fn labels_to_reach(low: f64, rate: f64) -> Option<u64> {
    (1..=MAX_LABELS).find(|labels| of_independent(rate, *labels as f64).low >= low)
}
