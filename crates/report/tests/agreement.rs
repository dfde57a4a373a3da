//! Second opinions: Cohen's kappa, a judge's bar, and the coverage of a corrected rate.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use repeval_core::{Bar, Calibration};
use repeval_report::meets_bar;
use repeval_report::statistics::{
    Counted, Interval, Rated, agreement, agreement_by_label, corrected_paired, estimate, product,
};
use serde::Deserialize;

/// A line of `kappa.jsonl`, as scikit-learn's `cohen_kappa_score` computed it.
#[derive(Debug, Deserialize)]
struct Vector {
    /// Rows are the first rater's pass and fail. Columns are the second's pass, fail and unusable.
    confusion: [[u64; 3]; 2],
    kappa: Option<f64>,
}

/// Outputs that have this confusion, each for a task of its own.
fn outputs(confusion: [[u64; 3]; 2]) -> Vec<Rated> {
    let mut outputs = Vec::new();
    for (row, first) in confusion.into_iter().zip([true, false]) {
        for (count, second) in row.into_iter().zip([Some(true), Some(false), None]) {
            for _ in 0..count {
                outputs.push(Rated {
                    task: outputs.len(),
                    first,
                    second,
                });
            }
        }
    }
    outputs
}

#[test]
fn kappa_matches_scikit_learn() {
    let vectors: Vec<Vector> = include_str!("kappa.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 20);
    for vector in vectors {
        let found = agreement(&outputs(vector.confusion)).unwrap();
        assert_eq!(found.confusion, vector.confusion);
        match (found.kappa, vector.kappa) {
            (Some(ours), Some(theirs)) => {
                assert!((ours - theirs).abs() < 1e-12, "{ours} for {vector:?}");
            }
            (ours, theirs) => assert_eq!(ours, theirs, "{vector:?}"),
        }
    }
}

fn calibration(outputs: &[Rated]) -> Calibration {
    Calibration {
        labels: String::new(),
        date: String::new(),
        agreement: agreement(outputs).unwrap(),
        by_label: Some(agreement_by_label(outputs)),
        label_use: None,
    }
}

#[test]
fn the_default_bar_asks_for_enough_of_each_kind_in_new_and_stored_calibrations() {
    let cases = [
        ("misses half the wrong", [[90, 0, 0], [5, 5, 0]], false),
        ("fails half the right", [[5, 5, 0], [0, 90, 0]], false),
        ("too few wrong", [[90, 0, 0], [0, 11, 0]], false),
        ("just enough wrong", [[90, 0, 0], [0, 12, 0]], true),
        ("unusable on the wrong", [[90, 0, 0], [0, 12, 3]], false),
        ("one slip in each 25", [[24, 1, 0], [1, 24, 0]], true),
        ("no wrong", [[90, 0, 0], [0, 0, 0]], false),
    ];
    for (name, confusion, meets) in cases {
        let mut calibration = calibration(&outputs(confusion));
        assert_eq!(meets_bar(&calibration, Bar::default()), meets, "{name}");
        calibration.by_label = None;
        assert_eq!(meets_bar(&calibration, Bar::default()), meets, "{name}");
    }
}

#[test]
fn many_wrong_outputs_for_few_inputs_do_not_meet_the_bar() {
    for inputs in [1, 4] {
        let mut outputs = outputs([[90, 0, 0], [0, 40, 0]]);
        for output in outputs.iter_mut().filter(|output| !output.first) {
            output.task %= inputs;
        }
        let lenient_on_the_rest = Bar {
            agreement: 0.0,
            wrong_caught: Some(0.7),
            ..Bar::default()
        };
        assert!(!meets_bar(&calibration(&outputs), lenient_on_the_rest));
    }
}

/// A study of 48 tasks. The three repeats of a task are all right or all wrong.
#[derive(Clone, Copy, Debug)]
struct Study {
    right: f64,
    /// The shares of the right and of the wrong outputs that the judge passes.
    passes_right: f64,
    passes_wrong: f64,
    /// The share of tasks that get no reply.
    errors: f64,
    reviews: usize,
}

#[derive(Clone, Copy)]
struct Trial {
    task: usize,
    is_right: bool,
    is_passed: bool,
}

const TASKS: usize = 48;

fn by_task<'a>(
    trials: impl Iterator<Item = &'a Trial>,
    passes: fn(&Trial) -> bool,
) -> Vec<Counted> {
    let mut tasks = vec![Counted::default(); TASKS];
    for trial in trials {
        tasks[trial.task].n += 1.0;
        tasks[trial.task].passed += f64::from(passes(trial));
    }
    tasks
}

impl Study {
    fn replies(self, random: &mut StdRng) -> Vec<Trial> {
        let mut trials = Vec::new();
        for task in 0..TASKS {
            if random.random_bool(self.errors) {
                continue;
            }
            let is_right = random.random_bool(self.right);
            let chance = if is_right {
                self.passes_right
            } else {
                self.passes_wrong
            };
            trials.extend((0..3).map(|_| Trial {
                task,
                is_right,
                is_passed: random.random_bool(chance),
            }));
        }
        trials
    }

    /// As a sheet is drawn: the first of a shuffle, and at least one of each verdict.
    fn corrected(self, random: &mut StdRng) -> Interval {
        let mut trials = self.replies(random);
        trials.shuffle(random);
        let reviews_of = |verdict: bool| {
            let has_verdict = |trial: &&Trial| trial.is_passed == verdict;
            let drawn = trials.iter().take(self.reviews).filter(has_verdict).count();
            let reviewed = trials.iter().filter(has_verdict).take(drawn.max(1));
            by_task(reviewed, |trial| trial.is_right)
        };
        let judged = by_task(trials.iter(), |trial| trial.is_passed);
        let among_replies =
            corrected_paired(&judged, &reviews_of(true), &reviews_of(false)).unwrap();

        let with_reply = |task: &Counted| Counted {
            cluster: None,
            passed: task.n,
            n: 3.0,
        };
        let replied: Vec<Counted> = judged.iter().map(with_reply).collect();
        let replied = estimate(&replied).unwrap().interval;
        if replied.rate == 1.0 {
            return among_replies;
        }
        product(among_replies, replied)
    }
}

#[test]
fn a_corrected_rate_covers_the_truth_whatever_the_judge() {
    const STUDIES: usize = 1_000;
    let mut random = StdRng::seed_from_u64(17);
    for (passes_right, passes_wrong) in [(0.99, 0.01), (1.0, 0.5), (1.0, 1.0), (0.7, 0.5)] {
        for (right, errors, reviews) in [(0.5, 0.0, 10), (0.7, 0.2, 30), (0.8, 0.0, 100)] {
            let study = Study {
                right,
                passes_right,
                passes_wrong,
                errors,
                reviews,
            };
            let truth = right * (1.0 - errors);
            let found: Vec<_> = (0..STUDIES).map(|_| study.corrected(&mut random)).collect();
            let covers = |one: &&Interval| (one.low..=one.high).contains(&truth);
            let coverage = found.iter().filter(covers).count() as f64 / STUDIES as f64;
            let mean = found.iter().map(|one| one.rate).sum::<f64>() / STUDIES as f64;
            println!("{study:?}: covers {coverage}, mean {mean:.3}");
            assert!(coverage >= 0.93, "{study:?} covers {coverage}");
            assert!(
                (mean - truth).abs() < 0.025,
                "{study:?} has the mean {mean}"
            );
        }
    }
}
