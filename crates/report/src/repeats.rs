//! What the repeats of each task show.

use serde::Serialize;

use crate::rate::Share;
use crate::statistics::Counted;

const MOST_K: u32 = 10;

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
    pub(crate) pass_k: Vec<f64>,
}

impl Repeats {
    /// `tasks` has each task's successes, and whether its outputs were all the same.
    pub(crate) fn of(tasks: &[(Counted, Option<bool>)], repeats: u32) -> Self {
        let once = |task: &Counted, holds: bool| Counted {
            passed: holds.into(),
            n: 1,
            ..*task
        };
        let pass_all: Vec<_> = tasks
            .iter()
            .map(|(task, _)| once(task, task.passed == task.n))
            .collect();
        let same: Vec<_> = tasks
            .iter()
            .filter_map(|(task, same)| Some(once(task, (*same)?)))
            .collect();
        let chance = |task: &Counted, k: u32| {
            (0..k)
                .map(|drawn| {
                    f64::from(task.passed.saturating_sub(drawn)) / f64::from(task.n - drawn)
                })
                .product::<f64>()
        };
        let pass_k =
            |k| tasks.iter().map(|(task, _)| chance(task, k)).sum::<f64>() / tasks.len() as f64;
        Self {
            pass_all: Share::of(&pass_all),
            pass_some: tasks
                .iter()
                .filter(|(task, _)| (1..task.n).contains(&task.passed))
                .count() as u64,
            pass_none: tasks.iter().filter(|(task, _)| task.passed == 0).count() as u64,
            same_output: Share::of(&same),
            pass_k: (1..=repeats.min(MOST_K)).map(pass_k).collect(),
        }
    }
}
