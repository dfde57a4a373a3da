//! Calls that take long: in a queue, by themselves, or because of our own work.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn a_slow_call_is_paid_for_twice_at_most() {
    let simulator = failing_with(Response::stalled(), |request| task_of(request) == 0);
    let project = Project::new(&simulator, 3);
    project.manifest("", &model_of("openai", "m", &simulator, ""));
    project.ok(&format!("{RUN} --timeout 2"));
    assert_eq!(fields(&project.trial("t0"), "status calls"), "error 2");
}

#[test]
fn a_call_that_timed_out_in_a_queue_of_our_own_calls_is_made_again_alone() {
    // Of calls that come together, the server answers only the first.
    let waiting = AtomicUsize::new(0);
    let simulator = Simulator::start(move |request| {
        let ahead = waiting.fetch_add(1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(200));
        waiting.fetch_sub(1, Ordering::SeqCst);
        if ahead > 0 {
            return Response::stalled();
        }
        request.reply(RIGHT)
    });
    Project::new(&simulator, 4)
        .ok(&format!("{RUN} --timeout 2"))
        .says("sending fewer at once")
        .prints("100% 4/4");
}

#[test]
fn ollama_gets_one_call_at_a_time_unless_the_user_asks_for_more() {
    let most_at_once = |flags: &str| {
        let simulator =
            Simulator::start(|request| request.reply(RIGHT).after(Duration::from_millis(300)));
        let project = Project::new(&simulator, 4);
        project.manifest("", &model_of("ollama", "m", &simulator, ""));
        project.ok(&format!("{RUN} {flags}"));
        simulator.most_in_flight()
    };
    assert_eq!(most_at_once(""), 1);
    assert!(most_at_once("--concurrency 4") > 1);
}

#[test]
fn replies_are_read_and_stored_while_scoring_is_stuck() {
    const TASKS: usize = 40;
    let simulator = always_right();
    let project = Project::new(&simulator, TASKS);
    let gate = project.path("gate");
    let script = r#"
        while [ ! -e "$1" ]; do sleep 0.05; done
        exec sed -u 's/^{"trial":\("[^"]*"\).*/{"trial": \1, "findings": []}/'
    "#;
    let run = json!(["sh", "wait.sh", gate]);
    let verifier = format!(
        "
        format = 1

        [[commands]]
        layer = 'semantics'
        run = {run}
        files = ['wait.sh']
        timeout_s = 60
        "
    );
    project
        .write_text("suite/wait.sh", script)
        .write_text("suite/v.toml", &verifier)
        .manifest("verifier = 'v.toml'", &model("m", &simulator, ""));

    let running = project.spawn(&format!("{RUN} --allow-commands --concurrency 2"));
    wait_until(|| simulator.count() == TASKS);
    wait_until(|| project.count("calls WHERE state = 'replied'") == TASKS);
    assert_eq!(project.count("trials WHERE status = 'pending'"), TASKS);
    project.write("gate", "");
    Output::of(running).exits(0).prints("100% 40/40");
}
