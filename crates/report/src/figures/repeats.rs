//! What the repeats of each task show.

use serde::Serialize;
use serde::ser::SerializeMap;

use super::Estimated;
use super::breakdown::Breakdown;
use super::share::{Passes, Share, TaskPasses};
use crate::statistics::{Counted, estimate_mean};

/// The highest k of the JSON's `pass_k`, and of its `by_k`.
const MAX_BARE_K: usize = 10;
const MAX_LISTED_K: usize = 100;

/// Over the tasks of a row whose repeats are all finished. Where a row pools cells, a task counts
/// in each of them, but is one cluster.
#[derive(Serialize)]
pub(crate) struct Repeats {
    /// This is pass^k for k = repeats.
    pub(crate) pass_all: Share,
    pub(crate) pass_some: u64,
    pub(crate) pass_none: u64,
    /// Among the tasks that got a reply each time.
    pub(crate) same_output: Share,
    #[serde(flatten)]
    pub(crate) draws: Draws,
    /// This is pass@k for k = repeats.
    pub(crate) pass_any: Share,
}

/// A task whose repeats in one cell are all finished.
pub(super) struct RepeatedTask {
    pub(super) task: u32,
    pub(super) successes: u32,
    pub(super) has_every_answer: bool,
    pub(super) answers_differ: bool,
}

/// What k repeats would show, drawn from a task's without replacement. There can be a million
/// values of k, so the figures are made when they are asked for.
pub(crate) struct Draws {
    repeats: u32,
    /// Those of one task stand together.
    urns: Vec<Urn>,
}

/// The repeats of one task in one cell.
#[derive(Clone, Copy)]
struct Urn {
    task: u32,
    cluster: Option<u32>,
    successes: u32,
}

/// An urn from which some repeats have been drawn.
struct Drawn {
    urn: Urn,
    all_pass: f64,
    all_fail: f64,
}

/// Both are means over tasks, and without bias.
#[derive(Serialize)]
pub(crate) struct AtK {
    pub(crate) k: u32,
    /// pass^k: the chance that k repeats of a task all pass.
    pub(crate) pass_all: Estimated,
    /// pass@k: the chance that at least one does.
    pub(crate) pass_any: Estimated,
}

impl Repeats {
    /// `tasks` are sorted by task. `None` without any.
    pub(super) fn of(tasks: &[RepeatedTask], repeats: u32, breakdown: &Breakdown) -> Option<Self> {
        if tasks.is_empty() {
            return None;
        }
        let share_that = |holds: &dyn Fn(&RepeatedTask) -> bool| {
            breakdown.share(tasks.iter().map(|task| task.as_pass(holds(task))))
        };
        let pass_all = share_that(&|task| task.successes == repeats);
        let pass_any = share_that(&|task| task.successes > 0);
        let answered = tasks.iter().filter(|task| task.has_every_answer);
        let urns = tasks.iter().map(|task| Urn {
            task: task.task,
            cluster: breakdown.cluster_of(task.task),
            successes: task.successes,
        });
        Some(Self {
            pass_all,
            pass_some: pass_any.passed - pass_all.passed,
            pass_none: pass_any.n - pass_any.passed,
            same_output: breakdown.share(answered.map(|task| task.as_pass(!task.answers_differ))),
            draws: Draws {
                repeats,
                urns: urns.collect(),
            },
            pass_any,
        })
    }
}

/// With one repeat they say nothing that the rate of success does not, so the JSON has null.
pub(super) fn serialize_if_repeated<S: serde::Serializer>(
    figures: &Option<Repeats>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let repeated = figures.as_ref().filter(|figures| figures.draws.repeats > 1);
    repeated.serialize(serializer)
}

impl RepeatedTask {
    fn as_pass(&self, has_passed: bool) -> TaskPasses {
        TaskPasses {
            task: self.task,
            passes: Passes::of_one(has_passed),
        }
    }
}

impl Draws {
    /// For each k from 1 to the repeats.
    pub(crate) fn each_k(&self) -> impl Iterator<Item = AtK> {
        let mut urns: Vec<Drawn> = self.urns.iter().copied().map(Drawn::untouched).collect();
        (1..=self.repeats).map(move |k| {
            for urn in &mut urns {
                urn.draw(k, self.repeats);
            }
            AtK {
                k,
                pass_all: mean_over_tasks(&urns, |urn| urn.all_pass),
                pass_any: mean_over_tasks(&urns, |urn| 1.0 - urn.all_fail),
            }
        })
    }
}

impl Serialize for Draws {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_k: Vec<AtK> = self.each_k().take(MAX_LISTED_K).collect();
        let first = by_k.iter().take(MAX_BARE_K);
        let pass_k: Vec<_> = first.map(|at_k| at_k.pass_all.value).collect();
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("pass_k", &pass_k)?;
        fields.serialize_entry("by_k", &by_k)?;
        fields.end()
    }
}

impl Drawn {
    fn untouched(urn: Urn) -> Self {
        Self {
            urn,
            all_pass: 1.0,
            all_fail: 1.0,
        }
    }

    /// Draws the `k`-th repeat.
    fn draw(&mut self, k: u32, repeats: u32) {
        let drawn = k - 1;
        let left = f64::from(repeats - drawn);
        let failures = repeats - self.urn.successes;
        self.all_pass *= f64::from(self.urn.successes.saturating_sub(drawn)) / left;
        self.all_fail *= f64::from(failures.saturating_sub(drawn)) / left;
    }
}

fn mean_over_tasks(urns: &[Drawn], chance: fn(&Drawn) -> f64) -> Estimated {
    let of_task = |in_cells: &[Drawn]| Counted {
        cluster: in_cells[0].urn.cluster,
        passed: in_cells.iter().map(chance).sum(),
        n: in_cells.len() as f64,
    };
    let tasks = urns.chunk_by(|a, b| a.urn.task == b.urn.task);
    estimate_mean(&tasks.map(of_task).collect::<Vec<_>>()).into()
}
