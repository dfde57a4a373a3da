//! What the repeats of each task show, and how well stated confidence matches being right.

use serde::Serialize;

use crate::rate::Share;
use crate::statistics::Counted;

const MOST_K: u32 = 10;
const BINS: usize = 5;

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
        let once = |task: &Counted, holds: bool| Counted { passed: holds.into(), n: 1, ..*task };
        let pass_all: Vec<_> = tasks.iter().map(|(task, _)| once(task, task.passed == task.n)).collect();
        let same: Vec<_> = tasks.iter().filter_map(|(task, same)| Some(once(task, (*same)?))).collect();
        let chance = |task: &Counted, k: u32| {
            (0..k)
                .map(|drawn| f64::from(task.passed.saturating_sub(drawn)) / f64::from(task.n - drawn))
                .product::<f64>()
        };
        let pass_k = |k| tasks.iter().map(|(task, _)| chance(task, k)).sum::<f64>() / tasks.len() as f64;
        Self {
            pass_all: Share::of(&pass_all),
            pass_some: tasks.iter().filter(|(task, _)| (1..task.n).contains(&task.passed)).count() as u64,
            pass_none: tasks.iter().filter(|(task, _)| task.passed == 0).count() as u64,
            same_output: Share::of(&same),
            pass_k: (1..=repeats.min(MOST_K)).map(pass_k).collect(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Calibration {
    /// Trials that state a confidence from 0 to 1, and whose substance was judged.
    pub(crate) n: usize,
    pub(crate) brier: f64,
    pub(crate) bins: Vec<Bin>,
}

#[derive(Serialize)]
pub(crate) struct Bin {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) mean_confidence: f64,
    pub(crate) right: Share,
}

/// One trial's stated confidence.
#[derive(Clone, Copy)]
pub(crate) struct Forecast {
    pub(crate) task: u32,
    pub(crate) confidence: f64,
    pub(crate) was_right: bool,
}

impl Calibration {
    /// `share` turns `[right, n]` by task into a rate.
    pub(crate) fn of(forecasts: &[Forecast], share: impl Fn(Vec<(u32, [u32; 2])>) -> Share) -> Option<Self> {
        let bin = |index: usize| {
            let within = || {
                forecasts
                    .iter()
                    .filter(|forecast| ((forecast.confidence * BINS as f64) as usize).min(BINS - 1) == index)
            };
            let right = share(within().map(|forecast| (forecast.task, [forecast.was_right.into(), 1])).collect());
            let mean_confidence = within().map(|forecast| forecast.confidence).sum::<f64>() / right.n as f64;
            (right.n > 0).then(|| Bin {
                from: index as f64 / BINS as f64,
                to: (index + 1) as f64 / BINS as f64,
                mean_confidence,
                right,
            })
        };
        let squared_errors =
            forecasts.iter().map(|forecast| (forecast.confidence - f64::from(u8::from(forecast.was_right))).powi(2));
        let n = forecasts.len();
        (n > 0).then(|| Self {
            n,
            brier: squared_errors.sum::<f64>() / n as f64,
            bins: (0..BINS).filter_map(bin).collect(),
        })
    }
}
