//! How well a model's stated confidence matches its being right.

use serde::Serialize;

use crate::rate::Share;

const BINS: usize = 5;

#[derive(Serialize)]
pub(crate) struct Confidence {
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

impl Confidence {
    /// `share` turns `[right, n]` by task into a rate.
    pub(crate) fn of(
        forecasts: &[Forecast],
        share: impl Fn(Vec<(u32, [u32; 2])>) -> Share,
    ) -> Option<Self> {
        let bin = |index: usize| {
            let within = || {
                forecasts.iter().filter(|forecast| {
                    ((forecast.confidence * BINS as f64) as usize).min(BINS - 1) == index
                })
            };
            let right = share(
                within()
                    .map(|forecast| (forecast.task, [forecast.was_right.into(), 1]))
                    .collect(),
            );
            let mean_confidence =
                within().map(|forecast| forecast.confidence).sum::<f64>() / right.n as f64;
            (right.n > 0).then(|| Bin {
                from: index as f64 / BINS as f64,
                to: (index + 1) as f64 / BINS as f64,
                mean_confidence,
                right,
            })
        };
        let squared_errors = forecasts.iter().map(|forecast| {
            (forecast.confidence - f64::from(u8::from(forecast.was_right))).powi(2)
        });
        let n = forecasts.len();
        (n > 0).then(|| Self {
            n,
            brier: squared_errors.sum::<f64>() / n as f64,
            bins: (0..BINS).filter_map(bin).collect(),
        })
    }
}
