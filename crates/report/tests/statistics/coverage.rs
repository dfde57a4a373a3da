//! How often the intervals hold the truth. With `--nocapture`, each test prints what it measured.

use repeval_report::statistics::{Interval, difference, estimate, estimate_mean};

use crate::studies::{Change, Design, Studies, Truth, how_often};

const LEAST_COVERAGE: f64 = 93.0;
/// Every point of a grid gets the first number of studies. The lowest of many rough figures is too
/// low by chance, so a point that looks doubtful is drawn again with the second.
const STUDIES: u32 = 300;
const STUDIES_WHEN_IN_DOUBT: u32 = 4000;
const DOUBTFUL_COVERAGE: f64 = 94.5;

const DESIGNS: [Design; 12] = [
    Design::new("8 tasks × 1", &[8], 1),
    Design::new("12 × 3", &[12], 3),
    Design::new("20 × 10", &[20], 10),
    Design::new("30 × 2", &[30], 2),
    Design::new("48 × 3", &[48], 3),
    Design::new("100 × 1", &[100], 1),
    Design::new("200 × 5", &[200], 5),
    Design::new("12 families × 4 × 3", &[4; 12], 3),
    Design::new("8 families × 15 × 3", &[15; 8], 3),
    Design::new("30 families × 2 × 1", &[2; 30], 1),
    Design::new(
        "12 families of 1 to 12 tasks × 3",
        &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
        3,
    ),
    Design::new(
        "8 families, one with 59% of tasks, × 3",
        &[40, 4, 4, 4, 4, 4, 4, 4],
        3,
    ),
];

#[test]
fn the_interval_of_a_rate_holds_the_true_rate() {
    for design in &DESIGNS {
        let mut studies = Studies::seeded(1);
        let mut coverages = Vec::new();
        for truth in truths(design, &[0.5, 0.7, 0.85, 0.95, 0.99]) {
            let found = || estimate(&studies.one_side(design, truth)).unwrap().interval;
            coverages.push(coverage(truth.rate, found));
        }
        check("rate", design.name, &coverages);
    }
}

#[test]
fn the_interval_of_a_difference_holds_the_true_difference() {
    for design in &DESIGNS {
        let mut studies = Studies::seeded(2);
        let mut coverages = Vec::new();
        for (truth, change) in changes(design) {
            let found = || {
                let study = studies.paired(design, truth, change);
                difference(&study.new, &study.base).unwrap().interval
            };
            coverages.push(coverage(change.difference(truth.rate), found));
        }
        check("difference", design.name, &coverages);
    }
}

#[test]
fn the_interval_of_a_mean_score_allows_for_tasks_that_score_nothing() {
    for tasks in [8, 48, 200] {
        let mut studies = Studies::seeded(3);
        let mut coverages = Vec::new();
        for mean in [0.5, 0.8, 0.95] {
            for lost_tasks in [0.0, 1.0, 3.5] {
                let lost = lost_tasks / f64::from(tasks);
                let found = || {
                    let scores = studies.graded(tasks, mean, 0.3, lost);
                    estimate_mean(&scores).unwrap().interval
                };
                coverages.push(coverage(mean * (1.0 - lost), found));
            }
        }
        check("mean", &format!("{tasks} tasks"), &coverages);
    }
}

/// The manual states this limit.
#[test]
fn coverage_falls_short_where_a_rare_family_fails_whole() {
    let design = Design::new("12 families × 10 × 3", &[10; 12], 3);
    let truth = Truth {
        rate: 0.95,
        correlation_in_task: 0.95,
        correlation_in_family: 0.0,
    };
    let change = Change {
        lost: 0.12,
        mended: 0.0,
        correlation_in_family: 1.0,
    };
    let mut studies = Studies::seeded(7);
    let found = || {
        estimate(&studies.paired(&design, truth, change).new)
            .unwrap()
            .interval
    };
    let held = coverage(truth.rate + change.difference(truth.rate), found);
    println!(
        "rate, {}, with rare failing families: {held:.1}%",
        design.name
    );
    assert!((75.0..LEAST_COVERAGE).contains(&held), "{held}");
}

fn truths(design: &Design, rates: &[f64]) -> Vec<Truth> {
    let in_task: &[f64] = match design.families {
        [_] => &[0.0, 0.3, 0.95, 1.0],
        _ => &[0.3, 0.95],
    };
    let mut truths = Vec::new();
    for &rate in rates {
        for &correlation_in_task in in_task {
            for &correlation_in_family in design.correlations_in_family() {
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

/// No change, a few tasks lost, many lost, and flips both ways.
fn changes(design: &Design) -> Vec<(Truth, Change)> {
    let one_task = 1.0 / f64::from(design.tasks());
    let lost_and_mended = [
        (0.0, 0.0),
        (1.5 * one_task, 0.0),
        (4.0 * one_task, 0.0),
        (0.4, 0.0),
        (0.1, 0.3),
    ];
    let mut changes = Vec::new();
    for truth in truths(design, &[0.5, 0.95]) {
        if truth.correlation_in_task == 0.0 || truth.correlation_in_task == 1.0 {
            continue;
        }
        for (lost, mended) in lost_and_mended {
            let change = Change {
                lost,
                mended,
                correlation_in_family: truth.correlation_in_family,
            };
            changes.push((truth, change));
        }
    }
    changes
}

fn coverage(truth: f64, mut study: impl FnMut() -> Interval) -> f64 {
    let mut holds = || {
        let found = study();
        (found.low..=found.high).contains(&truth)
    };
    let rough = how_often(STUDIES, &mut holds);
    if rough >= DOUBTFUL_COVERAGE {
        return rough;
    }
    how_often(STUDIES_WHEN_IN_DOUBT, holds)
}

#[track_caller]
fn check(figure: &str, design: &str, coverages: &[f64]) {
    let worst = coverages.iter().copied().fold(100.0, f64::min);
    let mean = coverages.iter().sum::<f64>() / coverages.len() as f64;
    let measured = format!("{figure}, {design}: worst {worst:.1}%, mean {mean:.1}%");
    println!("{measured}");
    assert!(worst >= LEAST_COVERAGE, "{measured}");
}
