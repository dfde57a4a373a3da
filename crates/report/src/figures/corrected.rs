//! Success as the reviewers would count it, estimated from a random sample of their reviews.

use std::collections::{BTreeMap, HashMap};

use repeval_core::{ReviewSample, Status};
use repeval_storage::{Outcome, RunFile};
use serde::Serialize;

use super::breakdown::Breakdown;
use super::{Metric, Passes, Report};
use crate::Error;
use crate::review::{Strata, Stratum};
use crate::statistics::{Counted, Interval, corrected_paired, estimate, product};

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Corrected {
    /// `None` while a verdict that occurs has no review.
    #[serde(flatten)]
    pub(crate) interval: Option<Interval>,
    /// By what the verifier and its judge said.
    pub(crate) of_passes: Checked,
    pub(crate) of_failures: Checked,
}

/// What reviewers made of the trials of one verdict.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Checked {
    pub(crate) trials: u64,
    /// Those of them that were drawn at random, and have a settled review.
    pub(crate) reviewed: u64,
    /// By the reviewers.
    pub(crate) passed: u64,
    /// Drawn, but disputed or left open.
    pub(crate) open: u64,
    /// How many cells or groups of the row have this verdict, and no review of it.
    pub(crate) lacking: u64,
}

/// One row's finished trials.
#[derive(Default)]
struct SampleTally {
    /// For each task, the trials that a review could make a success, among all.
    reviewable: BTreeMap<u32, Passes>,
    /// For each task, the verifier's passes among those.
    judged: BTreeMap<u32, Passes>,
    strata: HashMap<Stratum, u64>,
    drawn: Vec<DrawnTrial>,
}

struct DrawnTrial {
    task: u32,
    stratum: Stratum,
    /// `None` if it is disputed or left open.
    passes: Option<bool>,
}

/// What a drawn trial without a settled review is taken for.
#[derive(Clone, Copy)]
enum Open {
    Absent,
    Failed,
    Passed,
}

impl Report {
    /// Does nothing unless the scoring rests on a random sample of reviews.
    pub(super) fn correct_by_reviews(&mut self, run: &RunFile) -> Result<(), Error> {
        let Some(sample) = self.review_sample() else {
            return Ok(());
        };
        let strata = Strata::load(run, &self.scoring)?;
        let mut tallies: BTreeMap<usize, SampleTally> = BTreeMap::new();
        run.each_outcome(self.scoring.id, |outcome| {
            if outcome.status != Status::Pending {
                let row = self.row_of(outcome.cell, outcome.task);
                let tally = tallies.entry(row).or_default();
                tally.add(&outcome, strata.of(&outcome), sample);
            }
            Ok::<_, Error>(())
        })?;

        for (index, tally) in tallies {
            let row = &mut self.rows[index];
            let success = row.rates.get(&Metric::Success);
            let counted = success.and_then(|rate| rate.share.interval);
            row.corrected = Some(tally.sum_up(counted, &self.breakdown));
        }
        Ok(())
    }

    pub(crate) fn review_sample(&self) -> Option<&ReviewSample> {
        self.scoring.basis.review.as_ref()?.sample.as_ref()
    }
}

impl Corrected {
    /// Every trial that a review could change has one, so the counted rate needs no correction.
    pub(crate) fn is_census(&self) -> bool {
        let verdicts = [self.of_passes, self.of_failures];
        verdicts.iter().all(|of| of.reviewed == of.trials)
    }

    pub(crate) fn lacking(&self) -> u64 {
        self.of_passes.lacking + self.of_failures.lacking
    }
}

impl SampleTally {
    fn add(&mut self, outcome: &Outcome, stratum: Option<Stratum>, sample: &ReviewSample) {
        let task = outcome.task as u32;
        *self.reviewable.entry(task).or_default() += Passes::of_one(stratum.is_some());
        let Some(stratum) = stratum else {
            return;
        };
        *self.judged.entry(task).or_default() += Passes::of_one(stratum.has_passed);
        *self.strata.entry(stratum).or_default() += 1;
        if let Some(&passes) = sample.passes.get(&outcome.id) {
            self.drawn.push(DrawnTrial {
                task,
                stratum,
                passes,
            });
        }
    }

    /// `counted` is the row's rate of success, with each reviewed trial as its reviewers say.
    fn sum_up(&self, counted: Option<Interval>, breakdown: &Breakdown) -> Corrected {
        let mut corrected = Corrected {
            interval: None,
            of_passes: self.checked(true),
            of_failures: self.checked(false),
        };
        if corrected.is_census() {
            corrected.interval = counted;
        } else if corrected.lacking() == 0 {
            corrected.interval = self.interval(breakdown);
        }
        corrected
    }

    fn checked(&self, has_passed: bool) -> Checked {
        let mut checked = Checked::default();
        for trial in self.drawn_of(has_passed) {
            match trial.passes {
                Some(passes) => {
                    checked.reviewed += 1;
                    checked.passed += u64::from(passes);
                }
                None => checked.open += 1,
            }
        }
        let reviewed = self.reviews_by_stratum(has_passed, Open::Absent);
        for (stratum, trials) in &self.strata {
            if stratum.has_passed == has_passed {
                checked.trials += trials;
                checked.lacking += u64::from(!reviewed.contains_key(stratum));
            }
        }
        checked
    }

    /// Trials are seldom left open by chance, so each end takes them at their worst.
    fn interval(&self, breakdown: &Breakdown) -> Option<Interval> {
        let judged = by_task(&self.judged, breakdown);
        let with = |open| {
            let of_passes = self.reviews(true, open, breakdown);
            let of_failures = self.reviews(false, open, breakdown);
            corrected_paired(&judged, &of_passes, &of_failures)
        };
        let settled = with(Open::Absent)?;
        let among_reviewable = Interval {
            rate: settled.rate,
            low: with(Open::Failed)?.low.min(settled.low),
            high: with(Open::Passed)?.high.max(settled.high),
        };

        let reviewable = estimate(&by_task(&self.reviewable, breakdown))?.interval;
        if reviewable.rate == 1.0 {
            return Some(among_reviewable);
        }
        Some(product(among_reviewable, reviewable))
    }

    /// The reviewers' passes for each task. A review weighs as much as the trials that it stands
    /// for, since a row may pool strata of which unequal shares were drawn.
    fn reviews(&self, has_passed: bool, open: Open, breakdown: &Breakdown) -> Vec<Counted> {
        let reviews = self.reviews_by_stratum(has_passed, open);
        let all_reviews: u64 = reviews.values().sum();
        let all_trials: u64 = reviews.keys().map(|stratum| self.strata[stratum]).sum();

        let unreviewed = |task: &u32| (*task, breakdown.counted(*task, Passes::default()));
        let mut tasks: BTreeMap<_, _> = self.judged.keys().map(unreviewed).collect();
        for trial in self.drawn_of(has_passed) {
            let Some(passes) = trial.verdict(open) else {
                continue;
            };
            let stands_for = self.strata[&trial.stratum] as f64 / reviews[&trial.stratum] as f64;
            let weight = stands_for * all_reviews as f64 / all_trials as f64;
            let counted = tasks.entry(trial.task).or_default();
            counted.n += weight;
            if passes {
                counted.passed += weight;
            }
        }
        tasks.into_values().collect()
    }

    fn reviews_by_stratum(&self, has_passed: bool, open: Open) -> HashMap<Stratum, u64> {
        let mut reviews = HashMap::new();
        for trial in self.drawn_of(has_passed) {
            if trial.verdict(open).is_some() {
                *reviews.entry(trial.stratum).or_default() += 1;
            }
        }
        reviews
    }

    fn drawn_of(&self, has_passed: bool) -> impl Iterator<Item = &DrawnTrial> {
        let drawn = self.drawn.iter();
        drawn.filter(move |trial| trial.stratum.has_passed == has_passed)
    }
}

impl DrawnTrial {
    fn verdict(&self, open: Open) -> Option<bool> {
        self.passes.or(match open {
            Open::Absent => None,
            Open::Failed => Some(false),
            Open::Passed => Some(true),
        })
    }
}

fn by_task(tasks: &BTreeMap<u32, Passes>, breakdown: &Breakdown) -> Vec<Counted> {
    let counted = tasks
        .iter()
        .map(|(task, passes)| breakdown.counted(*task, *passes));
    counted.collect()
}
