//! From a pilot of two sides, how many tasks and repeats a difference needs, and what they cost.
//! The fields of the types here are the keys of `plan --format json`.

mod wording;

use repeval_core::Usd;
use repeval_core::text::count;
use serde::Serialize;

use crate::compare::{Counting, Matching, Paired, Part, Question, SideResults, Usage};
use crate::measure::Scale;
use crate::statistics::{FEW_CLUSTERS, Interval, Unit};
use crate::{Error, Measure, Side};

/// Beside the pilot's own.
const OFFERED_REPEATS: [u32; 3] = [1, 3, 5];

#[derive(Serialize)]
pub struct Plan {
    metric: Measure,
    /// The difference that is to be shown.
    detect: f64,
    warnings: Vec<String>,
    rows: Vec<PlanRow>,
}

/// One part of one pair.
#[derive(Serialize)]
struct PlanRow {
    base: String,
    new: String,
    pilot_tasks: usize,
    pilot_repeats: u32,
    /// What the pilot measured.
    diff: Interval,
    /// The smallest difference that the pilot's own design finds; `None` if it finds none.
    detectable: Option<f64>,
    /// What the pilot is clustered by.
    unit: String,
    designs: Vec<Design>,
    #[serde(skip)]
    scale: Scale,
    /// Whether the unit is more than a task.
    #[serde(skip)]
    has_clusters: bool,
}

/// A study that finds the difference four times in five.
#[derive(Serialize)]
struct Design {
    repeats: u32,
    tasks: u64,
    /// As large as the pilot's. These are the tasks themselves where each is its own.
    clusters: u64,
    /// Of both sides together, as is the cost.
    trials: u64,
    /// `None` if the pilot's is unknown.
    cost_usd: Option<Usd>,
}

impl Plan {
    pub fn compute(
        base: &Side<'_>,
        new: &Side<'_>,
        question: &Question,
        detect: f64,
    ) -> Result<Self, Error> {
        question.metric.check_margin(detect, "--detect")?;
        let base_results = SideResults::read(base, &question.metric, &[])?;
        let new_results = SideResults::read(new, &question.metric, &[])?;
        let matching = Matching::of(&base_results, &new_results, question)?;
        let mut plan = Self {
            metric: question.metric.clone(),
            detect,
            warnings: matching.warnings(),
            rows: Vec::new(),
        };
        let repeats = base.run.experiment.repeats.min(new.run.experiment.repeats);
        for paired in &matching.pairs {
            for part in paired.parts() {
                plan.add_row(paired, &part, repeats);
            }
        }
        if plan.rows.is_empty() {
            return Err(Error::PilotTooSmall(plan.metric));
        }
        Ok(plan)
    }

    /// Errors are left out, since a study is not planned around an outage.
    fn add_row(&mut self, paired: &Paired<'_>, part: &Part<'_>, pilot_repeats: u32) {
        let Some(counts) = paired.counts(part, &self.metric, Counting::Replies) else {
            return;
        };
        let Some((found, pilot)) = counts.difference().zip(counts.pilot()) else {
            return;
        };
        let new = part.title(&paired.new.title());
        if found.clusters < FEW_CLUSTERS {
            let clusters = count(found.clusters, "cluster");
            let warning = format!("the pilot of {new} has only {clusters}, so its plan is rough");
            self.warnings.push(warning);
        }

        let width = counts.scale.width();
        let pilot_tasks = counts.base.len();
        let mut designs = Vec::new();
        for repeats in self.repeats_to_offer(pilot_repeats) {
            let factor = f64::from(repeats) / f64::from(pilot_repeats);
            let tasks = pilot.tasks_needed(self.detect / width, factor);
            let clusters = tasks.saturating_mul(found.clusters as u64);
            let clusters = clusters.div_ceil(pilot_tasks as u64);
            designs.push(Design::of(paired, part, repeats, tasks, clusters));
        }
        self.rows.push(PlanRow {
            base: paired.base.title(),
            new,
            pilot_tasks,
            pilot_repeats,
            diff: found.interval,
            detectable: pilot.detectable().map(|fraction| fraction * width),
            unit: found.unit.name(paired.cluster()),
            designs,
            scale: counts.scale,
            has_clusters: found.unit == Unit::Cluster,
        });
    }

    /// Only passes and fails of several repeats show what a repeat is worth.
    fn repeats_to_offer(&self, of_pilot: u32) -> Vec<u32> {
        let mut repeats = vec![of_pilot];
        if of_pilot > 1 && matches!(self.metric, Measure::Rate(_)) {
            repeats.extend(OFFERED_REPEATS);
        }
        repeats.sort_unstable();
        repeats.dedup();
        repeats
    }
}

impl Design {
    fn of(paired: &Paired<'_>, part: &Part<'_>, repeats: u32, tasks: u64, clusters: u64) -> Self {
        let usage = Usage::of(part);
        let in_a_cell = tasks.saturating_mul(repeats.into());
        let base_trials = in_a_cell.saturating_mul(paired.base.cells.len() as u64);
        let new_trials = in_a_cell.saturating_mul(paired.new.cells.len() as u64);
        let costs = usage
            .base
            .cost_of_a_trial()
            .zip(usage.new.cost_of_a_trial());
        Self {
            repeats,
            tasks,
            clusters,
            trials: base_trials.saturating_add(new_trials),
            cost_usd: costs.map(|(base, new)| base.times(base_trials) + new.times(new_trials)),
        }
    }
}
