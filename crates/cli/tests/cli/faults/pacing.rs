//! Limits on the calls in flight and on their rate.

use std::time::{Duration, Instant};

use crate::support::*;

#[test]
fn concurrency_is_kept_for_the_run_and_for_a_model() {
    struct Case {
        flags: &'static str,
        model_settings: &'static str,
        most_in_flight: usize,
    }
    let cases = [
        Case {
            flags: "--concurrency 5",
            model_settings: "",
            most_in_flight: 5,
        },
        Case {
            flags: "--concurrency 50",
            model_settings: "concurrency = 2",
            most_in_flight: 2,
        },
    ];
    for case in cases {
        let (simulator, latch) = latched(0);
        let project = Project::new(&simulator, 20);
        project.manifest("", &model("m", &simulator, case.model_settings));
        let run = project.spawn(&format!("{RUN} {}", case.flags));
        wait_until(|| simulator.count() >= case.most_in_flight);
        latch.open();
        Output::of(run).exits(0);
        assert_eq!(simulator.most_in_flight(), case.most_in_flight);
    }
}

#[test]
fn a_model_that_hangs_does_not_starve_another() {
    let (slow, latch) = latched(0);
    let fast = always_right();
    let project = Project::new(&fast, 40);
    project.manifest("", &(model("slow", &slow, "") + &model("fast", &fast, "")));
    let run = project.spawn("run suite --out run.db --concurrency 4");
    // Once the fast model is done, its share goes to the slow one.
    wait_until(|| fast.count() == 40 && slow.count() == 4);
    latch.open();
    Output::of(run).exits(0).prints("80 replied");
}

#[test]
fn requests_per_minute_paces_the_calls() {
    let simulator = always_right();
    let project = Project::new(&simulator, 6);
    project.manifest("", &model("m", &simulator, "requests_per_minute = 300"));
    let started = Instant::now();
    project.ok(RUN);
    let sixth_arrived = simulator.requests()[5].arrived;
    assert!(sixth_arrived - started >= Duration::from_secs(1));
}
