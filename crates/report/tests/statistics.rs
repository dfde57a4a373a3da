//! The intervals, against vectors computed with SciPy and against simulated studies.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_report::{Counted, Interval, difference, estimate};
use serde_json::Value;

fn interval(tasks: &[Counted]) -> Interval {
    estimate(tasks).unwrap().interval
}

/// `vector[key]` is `{family: {task: [passed, n]}}`.
fn tasks_of(vector: &Value, key: &str) -> Vec<Counted> {
    let is_by_family = vector["cluster"] == "family";
    let mut tasks = Vec::new();
    for (family, index) in vector[key].as_object().unwrap().values().zip(0..) {
        let cluster = if is_by_family { Some(index) } else { None };
        for counts in family.as_object().unwrap().values() {
            let [passed, n]: [u32; 2] = serde_json::from_value(counts.clone()).unwrap();
            tasks.push(Counted { cluster, passed, n });
        }
    }
    tasks
}

#[test]
fn intervals_match_the_vectors() {
    let vectors: Vec<Value> = include_str!("intervals.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 14);
    for vector in vectors {
        let name = &vector["name"];
        // The kind is also the key of the expected estimate.
        let kind = vector["kind"].as_str().unwrap();
        let found = if kind == "rate" {
            interval(&tasks_of(&vector, "counts"))
        } else {
            difference(&tasks_of(&vector, "a"), &tasks_of(&vector, "b")).unwrap()
        };
        for (key, value) in [(kind, found.rate), ("low", found.low), ("high", found.high)] {
            let expected = vector[key].as_f64().unwrap();
            assert!((value - expected).abs() < 1e-6, "{name}: {key} is {value}");
        }
    }
}

#[test]
fn more_tasks_narrow_the_interval_smoothly_at_any_size() {
    for count in [660, 668, 1998, 2004, 200_000] {
        // Half the tasks always pass, and the others never do.
        let tasks: Vec<Counted> = (0..count)
            .map(|task| Counted {
                cluster: None,
                passed: task % 2 * 3,
                n: 3,
            })
            .collect();
        let found = interval(&tasks);
        let scaled_width = (found.high - found.low) * f64::from(count).sqrt();
        assert!(
            (scaled_width - 1.96).abs() < 0.005,
            "{count}: {scaled_width}"
        );
    }
}

const RATES: [f64; 5] = [0.5, 0.7, 0.8, 0.9, 0.97];
const CORRELATIONS_IN_TASK: [f64; 3] = [0.3, 0.7, 0.95];
const STUDIES: u32 = 1500;
/// How many points a measured coverage may lie from the stated one.
const TOLERANCE: f64 = 2.0;

/// The size of a study, and the coverage in percent that `docs/statistics.md` states for it.
#[derive(Debug)]
struct Design {
    families: u32,
    tasks_in_family: u32,
    repeats: u32,
    correlations_in_family: &'static [f64],
    stated_worst: f64,
    stated_mean: f64,
}

const DESIGNS: [Design; 4] = [
    Design {
        families: 12,
        tasks_in_family: 4,
        repeats: 3,
        correlations_in_family: &[0.0, 0.3, 0.6],
        stated_worst: 90.0,
        stated_mean: 96.0,
    },
    Design {
        families: 1,
        tasks_in_family: 10,
        repeats: 3,
        correlations_in_family: &[0.0],
        stated_worst: 95.0,
        stated_mean: 97.0,
    },
    Design {
        families: 1,
        tasks_in_family: 48,
        repeats: 3,
        correlations_in_family: &[0.0],
        stated_worst: 94.0,
        stated_mean: 95.0,
    },
    Design {
        families: 1,
        tasks_in_family: 200,
        repeats: 5,
        correlations_in_family: &[0.0],
        stated_worst: 94.0,
        stated_mean: 95.0,
    },
];

/// What a simulated study tries to measure.
#[derive(Clone, Copy)]
struct Truth {
    rate: f64,
    correlation_in_task: f64,
    correlation_in_family: f64,
}

fn truths(design: &Design) -> Vec<Truth> {
    let mut truths = Vec::new();
    for rate in RATES {
        for correlation_in_task in CORRELATIONS_IN_TASK {
            for &correlation_in_family in design.correlations_in_family {
                truths.push(Truth {
                    rate,
                    correlation_in_task,
                    correlation_in_family,
                });
            }
        }
    }
    truths
}

/// A beta-distributed chance with this mean and within-cluster correlation, by Jöhnk's method on
/// logarithms.
fn chance(random: &mut ChaCha8Rng, mean: f64, correlation: f64) -> f64 {
    if correlation == 0.0 || mean <= 0.0 || mean >= 1.0 {
        return mean;
    }
    let size = 1.0 / correlation - 1.0;
    let alpha = mean * size;
    let beta = (1.0 - mean) * size;
    loop {
        let log_x = random.random::<f64>().ln() / alpha;
        let log_y = random.random::<f64>().ln() / beta;
        if log_x.exp() + log_y.exp() <= 1.0 {
            return 1.0 / (1.0 + (log_y - log_x).exp());
        }
    }
}

fn passes(random: &mut ChaCha8Rng, rate: f64, repeats: u32) -> u32 {
    let mut passed = 0;
    for _ in 0..repeats {
        if random.random::<f64>() < rate {
            passed += 1;
        }
    }
    passed
}

fn study(random: &mut ChaCha8Rng, design: &Design, truth: Truth) -> Vec<Counted> {
    let has_families = design.families > 1;
    let mut tasks = Vec::new();
    for family in 0..design.families {
        let cluster = if has_families { Some(family) } else { None };
        let family_rate = chance(random, truth.rate, truth.correlation_in_family);
        for _ in 0..design.tasks_in_family {
            let task_rate = chance(random, family_rate, truth.correlation_in_task);
            tasks.push(Counted {
                cluster,
                passed: passes(random, task_rate, design.repeats),
                n: design.repeats,
            });
        }
    }
    tasks
}

/// The percentage of studies whose interval holds the true rate.
fn coverage(random: &mut ChaCha8Rng, design: &Design, truth: Truth) -> f64 {
    let mut held = 0;
    for _ in 0..STUDIES {
        let found = interval(&study(random, design, truth));
        if (found.low..=found.high).contains(&truth.rate) {
            held += 1;
        }
    }
    f64::from(held) * 100.0 / f64::from(STUDIES)
}

/// With `--nocapture`, it prints what it measured.
#[test]
fn the_intervals_hold_the_true_rate_as_often_as_stated() {
    for design in &DESIGNS {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut coverages = Vec::new();
        for truth in truths(design) {
            coverages.push(coverage(&mut random, design, truth));
        }
        let worst = coverages.iter().copied().fold(100.0, f64::min);
        let mean = coverages.iter().sum::<f64>() / coverages.len() as f64;

        let measured = format!("{design:?}: worst {worst:.1}%, mean {mean:.1}%");
        println!("{measured}");
        assert!(
            (worst - design.stated_worst).abs() <= TOLERANCE,
            "{measured}"
        );
        assert!((mean - design.stated_mean).abs() <= TOLERANCE, "{measured}");
    }
}
