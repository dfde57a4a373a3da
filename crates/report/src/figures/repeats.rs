//! What the repeats of each task show.

use serde::Serialize;

use super::share::{Passes, Share};
use crate::statistics::Counted;

/// pass^k is given for no higher k.
const MAX_K: u32 = 10;

/// Over the tasks of a row whose repeats are all finished, each task counted once for each cell.
#[derive(Serialize)]
pub(crate) struct Repeats {
    /// This is also pass^k for k = repeats.
    pub(crate) pass_all: Share,
    pub(crate) pass_some: u64,
    pub(crate) pass_none: u64,
    /// Among the tasks that got a reply each time.
    pub(crate) same_output: Share,
    /// For k from 1: the chance that k repeats of a task all pass, estimated without bias.
    pass_k: Vec<f64>,
}

/// A task whose repeats in one cell are all finished.
pub(super) struct RepeatedTask {
    pub(super) successes: Counted,
    pub(super) always_replied: bool,
    pub(super) answers_differ: bool,
}

impl Repeats {
    /// `None` without tasks.
    pub(super) fn of(tasks: &[RepeatedTask], repeats: u32) -> Option<Self> {
        if tasks.is_empty() {
            return None;
        }
        let mut pass_all = Vec::new();
        let mut pass_some = 0;
        let mut pass_none = 0;
        let mut same_output = Vec::new();
        for task in tasks {
            let Counted { cluster, passed, n } = task.successes;
            pass_all.push(Passes::of_one(passed == n).in_cluster(cluster));
            if passed == 0.0 {
                pass_none += 1;
            } else if passed < n {
                pass_some += 1;
            }
            if task.always_replied {
                same_output.push(Passes::of_one(!task.answers_differ).in_cluster(cluster));
            }
        }
        Some(Self {
            pass_all: Share::of(&pass_all),
            pass_some,
            pass_none,
            same_output: Share::of(&same_output),
            pass_k: (1..=repeats.min(MAX_K)).map(|k| pass_k(tasks, k)).collect(),
        })
    }
}

fn pass_k(tasks: &[RepeatedTask], k: u32) -> f64 {
    let chances = tasks.iter().map(|task| chance_all_pass(task.successes, k));
    chances.sum::<f64>() / tasks.len() as f64
}

/// For `k` of a task's repeats, drawn without replacement.
fn chance_all_pass(task: Counted, k: u32) -> f64 {
    let mut chance = 1.0;
    for drawn in 0..k {
        let passes_left = (task.passed - f64::from(drawn)).max(0.0);
        let repeats_left = task.n - f64::from(drawn);
        chance *= passes_left / repeats_left;
    }
    chance
}
