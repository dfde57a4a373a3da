//! The intervals, against vectors computed with SciPy and against simulated studies.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_report::{Counted, difference, interval};
use serde_json::Value;

/// `counts` is `{family: {task: [passed, n]}}`.
fn tasks(counts: &Value, by_family: bool) -> Vec<Counted> {
    let of_family = |(family, index): (&Value, u32)| -> Vec<_> {
        let count = |task: &Value, part| task[part].as_u64().unwrap() as u32;
        family
            .as_object()
            .unwrap()
            .values()
            .map(|task| Counted {
                cluster: by_family.then_some(index),
                passed: count(task, 0),
                n: count(task, 1),
            })
            .collect()
    };
    counts
        .as_object()
        .unwrap()
        .values()
        .zip(0..)
        .flat_map(of_family)
        .collect()
}

#[test]
fn intervals_match_the_vectors() {
    let vectors: Vec<Value> = include_str!("intervals.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 14);
    for vector in vectors {
        let (of, kind) = (
            |key: &str| tasks(&vector[key], vector["cluster"] == "family"),
            vector["kind"].as_str().unwrap(),
        );
        let found = if kind == "rate" {
            interval(&of("counts")).unwrap().0
        } else {
            difference(&of("a"), &of("b")).unwrap()
        };
        for (value, key) in [(found.rate, kind), (found.low, "low"), (found.high, "high")] {
            assert!(
                (value - vector[key].as_f64().unwrap()).abs() < 1e-6,
                "{}: {key} is {value}",
                vector["name"]
            );
        }
    }
}

#[test]
fn more_tasks_narrow_the_interval_smoothly_at_any_size() {
    let width = |count: u32| {
        let (found, _) = interval(
            &(0..count)
                .map(|task| Counted {
                    cluster: None,
                    passed: task % 2 * 3,
                    n: 3,
                })
                .collect::<Vec<_>>(),
        )
        .unwrap();
        (found.high - found.low) * f64::from(count).sqrt()
    };
    for count in [660, 668, 1998, 2004, 200_000] {
        assert!(
            (width(count) - 1.96).abs() < 0.005,
            "{count}: {}",
            width(count)
        );
    }
}

const RATES: [f64; 5] = [0.5, 0.7, 0.8, 0.9, 0.97];
const WITHIN_TASK: [f64; 3] = [0.3, 0.7, 0.95];
const STUDIES: u32 = 1500;

/// A beta-distributed chance with this mean and within-cluster correlation, by Jöhnk's method on logarithms.
fn chance(random: &mut ChaCha8Rng, mean: f64, correlation: f64) -> f64 {
    if correlation == 0.0 || mean <= 0.0 || mean >= 1.0 {
        return mean;
    }
    let size = 1.0 / correlation - 1.0;
    loop {
        let [x, y] = [mean, 1.0 - mean].map(|share| random.random::<f64>().ln() / (share * size));
        if x.exp() + y.exp() <= 1.0 {
            return 1.0 / (1.0 + (y - x).exp());
        }
    }
}

fn study(
    random: &mut ChaCha8Rng,
    (families, tasks, repeats): (u32, u32, u32),
    rate: f64,
    in_task: f64,
    in_family: f64,
) -> Vec<Counted> {
    let mut counted = Vec::new();
    for family in 0..families {
        let family_rate = chance(random, rate, in_family);
        for _ in 0..tasks {
            let task_rate = chance(random, family_rate, in_task);
            let passed = (0..repeats)
                .filter(|_| random.random::<f64>() < task_rate)
                .count() as u32;
            counted.push(Counted {
                cluster: (families > 1).then_some(family),
                passed,
                n: repeats,
            });
        }
    }
    counted
}

/// The figures are those of `docs/statistics.md`. With `--nocapture`, it prints what it measured.
#[test]
fn the_intervals_hold_the_true_rate_as_often_as_stated() {
    for (design, in_families, stated_worst, stated_mean) in [
        ((12, 4, 3), &[0.0, 0.3, 0.6][..], 90.0, 96.0),
        ((1, 10, 3), &[0.0], 95.0, 97.0),
        ((1, 48, 3), &[0.0], 94.0, 95.0),
        ((1, 200, 5), &[0.0], 94.0, 95.0),
    ] {
        let (mut random, mut coverages) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
        for (rate, in_task) in RATES
            .into_iter()
            .flat_map(|rate| WITHIN_TASK.map(|in_task| (rate, in_task)))
        {
            for in_family in in_families {
                let holds = |_: &u32| {
                    let (found, _) =
                        interval(&study(&mut random, design, rate, in_task, *in_family)).unwrap();
                    (found.low..=found.high).contains(&rate)
                };
                coverages
                    .push((0..STUDIES).filter(holds).count() as f64 * 100.0 / f64::from(STUDIES));
            }
        }
        let (worst, mean) = (
            coverages.iter().copied().fold(100.0, f64::min),
            coverages.iter().sum::<f64>() / coverages.len() as f64,
        );
        println!("{design:?}: worst {worst:.1}%, mean {mean:.1}%");
        assert!(
            (worst - stated_worst).abs() <= 2.0 && (mean - stated_mean).abs() <= 2.0,
            "{design:?}: {worst} and {mean}"
        );
    }
}
