//! 95% intervals that know that repeats of a task are not new tasks. `docs/statistics.md` gives the method.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

const Z: f64 = 1.959_963_984_540_054;

/// One task's trials in one row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// The family or tag that the task belongs to, where the suite clusters by one.
    pub cluster: Option<u32>,
    pub passed: u32,
    pub n: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

/// The interval and the number of clusters behind it; `None` without trials.
pub fn interval(tasks: &[Counted]) -> Option<(Interval, usize)> {
    let by_task: Vec<_> = tasks
        .iter()
        .filter(|task| task.n > 0)
        .map(|task| (task.passed.into(), task.n.into()))
        .collect();
    let (passed, n) = totals(&by_task);
    let by_cluster = pooled(tasks);
    let (size, clusters) = match (by_task.len(), by_cluster.len()) {
        (0, _) => return None,
        (1, _) => (n, 1),
        (tasks, 0 | 1) => (effective_size(&by_task), tasks),
        (_, clusters) => (
            effective_size(&by_task).min(effective_size(&by_cluster)),
            clusters,
        ),
    };
    Some((wilson(passed / n, size), clusters))
}

/// The interval of `a − b`, where both list the same tasks in the same order. `None` without trials.
pub fn difference(a: &[Counted], b: &[Counted]) -> Option<Interval> {
    let ((p, _), (q, _)) = (interval(a)?, interval(b)?);
    let residuals = |tasks: &[Counted], rate: f64| -> Vec<f64> {
        let clusters = Some(pooled(tasks)).filter(|clusters| clusters.len() > 1);
        let clusters = clusters.unwrap_or_else(|| {
            tasks
                .iter()
                .map(|task| (task.passed.into(), task.n.into()))
                .collect()
        });
        clusters
            .iter()
            .map(|(passed, n)| passed - rate * n)
            .collect()
    };
    let (x, y) = (residuals(a, p.rate), residuals(b, q.rate));
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
    let has_spread = |residuals: &[f64]| dot(residuals, residuals) > 1e-12;
    let correlation = if has_spread(&x) && has_spread(&y) {
        dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()
    } else {
        0.0
    };
    // With few clusters a high correlation is partly luck, and it narrows the interval.
    let correlation = if correlation > 0.0 {
        correlation * (1.0 - 1.0 / x.len() as f64)
    } else {
        correlation
    };
    let side = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
    let rate = p.rate - q.rate;
    let (low, high) = (
        rate - side(p.rate - p.low, q.high - q.rate),
        rate + side(p.high - p.rate, q.rate - q.low),
    );
    Some(Interval {
        rate,
        low: low.max(-1.0),
        high: high.min(1.0),
    })
}

pub(crate) fn wilson(rate: f64, size: f64) -> Interval {
    let weight = Z * Z / size;
    let centre = (rate + weight / 2.0) / (1.0 + weight);
    let half = Z * (rate * (1.0 - rate) / size + weight / (4.0 * size)).sqrt() / (1.0 + weight);
    // Rounding must not leave 0 or 1 just outside its own interval.
    let low = if rate == 0.0 {
        0.0
    } else {
        (centre - half).max(0.0)
    };
    Interval {
        rate,
        low,
        high: if rate == 1.0 {
            1.0
        } else {
            (centre + half).min(1.0)
        },
    }
}

/// `(passed, n)` for each cluster that has trials.
fn pooled(tasks: &[Counted]) -> Vec<(f64, f64)> {
    let mut clusters = BTreeMap::<u32, (f64, f64)>::new();
    for (cluster, task) in tasks
        .iter()
        .filter(|task| task.n > 0)
        .filter_map(|task| Some((task.cluster?, task)))
    {
        let (passed, n) = clusters.entry(cluster).or_default();
        *passed += f64::from(task.passed);
        *n += f64::from(task.n);
    }
    clusters.into_values().collect()
}

fn totals(clusters: &[(f64, f64)]) -> (f64, f64) {
    clusters.iter().fold((0.0, 0.0), |(passed, n), cluster| {
        (passed + cluster.0, n + cluster.1)
    })
}

/// How many independent trials would tell as much, with Korn and Graubard's correction for few clusters.
fn effective_size(clusters: &[(f64, f64)]) -> f64 {
    let (count, (passed, n)) = (clusters.len() as f64, totals(clusters));
    let rate = passed / n;
    let squared_residuals: f64 = clusters
        .iter()
        .map(|(passed, n)| (passed - rate * n).powi(2))
        .sum();
    let variance = count / (count - 1.0) * squared_residuals / (n * n);
    let floor = n * n / clusters.iter().map(|(_, n)| n * n).sum::<f64>();
    let size = if rate == 0.0 || rate == 1.0 {
        floor
    } else {
        (rate * (1.0 - rate) / variance).max(floor).min(n)
    };
    size * (student(n - 1.0) / student(count - 1.0)).powi(2)
}

/// Student's 97.5% quantile.
fn student(freedom: f64) -> f64 {
    thread_local! {
        static KNOWN: RefCell<HashMap<u64, f64>> = RefCell::default();
    }
    // Here the first terms of its expansion are exact to 1e-9, while the general method slows down.
    if freedom > 2000.0 {
        return Z
            + (Z.powi(3) + Z) / (4.0 * freedom)
            + (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / (96.0 * freedom * freedom);
    }
    let compute = || {
        StudentsT::new(0.0, 1.0, freedom).map_or(Z, |distribution| distribution.inverse_cdf(0.975))
    };
    KNOWN.with_borrow_mut(|known| *known.entry(freedom as u64).or_insert_with(compute))
}
