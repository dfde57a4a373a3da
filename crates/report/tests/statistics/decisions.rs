//! How often gates, ranks and plans mislead. With `--nocapture`, each test prints what it measured.

use repeval_report::statistics::{Flag, NoWorse, Pilot, difference, no_worse, rank_ranges};

use crate::studies::{Change, Design, Studies, Truth, how_often};

const AT_TEMPERATURE_ZERO: Truth = Truth {
    rate: 0.8,
    correlation_in_task: 0.95,
    correlation_in_family: 0.0,
};

fn losing(points: f64) -> Change {
    Change {
        lost: points / AT_TEMPERATURE_ZERO.rate,
        ..Change::default()
    }
}

#[test]
fn the_gate_seldom_passes_a_loss_as_large_as_its_margin_or_fails_no_change() {
    let margin = 0.05;
    let designs = [
        Design::new("12 × 3", &[12], 3),
        Design::new("60 × 3", &[60], 3),
        Design::new("200 × 1", &[200], 1),
    ];
    for design in &designs {
        let mut studies = Studies::seeded(4);
        let mut share_of = |outcome: NoWorse, change: Change| {
            how_often(2000, || {
                let study = studies.paired(design, AT_TEMPERATURE_ZERO, change);
                let found = difference(&study.new, &study.base).unwrap();
                no_worse(&[found], margin) == [outcome]
            })
        };
        let passed_loss = share_of(NoWorse::Pass, losing(margin));
        let failed_level = share_of(NoWorse::Fail, Change::default());
        println!(
            "{}: passed {passed_loss}%, failed {failed_level}%",
            design.name
        );
        assert!(passed_loss <= 7.0 && failed_level <= 2.5, "{}", design.name);
    }
}

#[test]
fn ten_cells_that_are_alike_are_seldom_put_in_any_order() {
    let design = Design::new("48 × 3", &[48], 3);
    let mut studies = Studies::seeded(5);
    let ordered = how_often(600, || {
        let cell = |_| studies.one_side(&design, AT_TEMPERATURE_ZERO);
        let cells: Vec<_> = (0..10).map(cell).collect();
        rank_ranges(&cells).iter().any(|range| range.low > 1)
    });
    println!("some false order in {ordered:.1}%");
    assert!(ordered <= 6.0);
}

#[test]
fn a_planned_study_finds_its_difference_about_four_times_in_five() {
    let wanted = 0.1;
    let pilot_design = Design::new("48 × 3", &[48], 3);
    let mut studies = Studies::seeded(6);
    let power = how_often(500, || {
        let pilot = studies.paired(&pilot_design, AT_TEMPERATURE_ZERO, losing(wanted));
        let pilot = Pilot::new(&pilot.new, &pilot.base).unwrap();
        let tasks = [pilot.tasks_needed(wanted, 1.0) as u32];
        let design = Design::new("as planned", &tasks, pilot_design.repeats);
        let study = studies.paired(&design, AT_TEMPERATURE_ZERO, losing(wanted));
        let found = difference(&study.new, &study.base).unwrap();
        Flag::of(found.interval.rate, found.p) == Flag::Lower
    });
    println!("found in {power:.1}%");
    assert!((78.0..=98.0).contains(&power), "{power}");
}
