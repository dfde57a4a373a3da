//! A provider that fails every call for a time.

use repeval_simulator::Simulator;

use crate::support::*;

const RUN_WITHOUT_RETRIES: &str = "run suite --out run.db --concurrency 1 --retries 0";

#[test]
fn a_long_outage_leaves_trials_pending_instead_of_making_them_errors() {
    let recovery = Switch::default();
    let recovered = recovery.clone();
    let simulator = failing_with(busy(503), move |request| {
        request.number >= 10 && !recovered.is_on()
    });
    let project = Project::new(&simulator, 100);
    project
        .exits(
            3,
            &format!("{RUN} --concurrency 1 --retries 1 --outage 0.5"),
        )
        .says("pausing")
        .says("90 trials pending");
    assert!(simulator.count() < 40);

    recovery.turn_on();
    project.ok("resume run.db").prints("100% 100/100");
}

#[test]
fn a_short_outage_is_waited_out_and_costs_no_trial() {
    let simulator = failing_with(busy(503), |request| matches!(request.number, 10..20));
    Project::new(&simulator, 30)
        .ok(RUN_WITHOUT_RETRIES)
        .says("answering again")
        .prints("100% 30/30");
}

#[test]
fn an_outage_that_comes_back_costs_no_trial_either() {
    // Only request 19 gets through.
    let simulator = failing_with(
        busy(503),
        |request| matches!(request.number, 10..=18 | 20..=29),
    );
    Project::new(&simulator, 30)
        .ok(RUN_WITHOUT_RETRIES)
        .prints("100% 30/30");
}

#[test]
fn without_patience_for_outages_every_failed_trial_is_an_error() {
    let simulator = Simulator::start(|_| busy(500));
    Project::new(&simulator, 20)
        .ok("run suite --out run.db --retries 0 --outage 0")
        .prints("0 replied, 20 errors");
}

#[test]
fn errors_that_may_not_be_retried_still_add_up_to_an_outage() {
    let simulator = Simulator::start(|_| busy(500).header("x-should-retry", "false"));
    let project = Project::new(&simulator, 30);
    project
        .exits(3, "run suite --out run.db --concurrency 1 --outage 0.1")
        .says("30 trials pending");
    assert_ne!(project.count("calls"), 0);
    assert_eq!(project.count("calls WHERE attempt > 1"), 0);
}

#[test]
fn a_server_that_is_gone_stops_the_run_which_resumes_when_it_is_back() {
    let simulator = always_right();
    let project = Project::new(&simulator, 3);
    let port = simulator.port();
    drop(simulator);
    // The port stays bound, so that no other test's server can take it, but nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], port).into()).unwrap();

    project
        .exits(3, "run suite --out run.db --retries 0")
        .says("cannot connect")
        .says("3 trials pending");
    assert_ne!(project.count("calls"), 0);
    assert_eq!(project.count("calls WHERE cost_usd IS NOT '0'"), 0);

    let _back = Simulator::listen(port, false, |request| request.reply(RIGHT)).unwrap();
    project.ok("resume run.db").prints("100% 3/3");
}

#[test]
fn a_slow_call_that_an_outage_catches_in_flight_is_no_error() {
    // The first call is still in flight when later ones have been answered, and the outage begins.
    let outage_began = Latch::default();
    let simulator = Simulator::start(move |request| {
        match request.number {
            0 => outage_began.wait(),
            1..6 | 14.. => return request.reply(RIGHT),
            _ => outage_began.open(),
        }
        busy(503)
    });
    Project::new(&simulator, 20)
        .ok("run suite --out run.db --concurrency 2 --retries 0")
        .prints("100% 20/20");
}
