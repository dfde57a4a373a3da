//! The reasoning that a provider returns beside an answer.

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn it_is_shown_and_exported_but_not_judged() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => Response::chat(
            json!({ "content": RIGHT, "reasoning_content": WRONG }),
            "stop",
        ),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 2);
    project.ok(RUN);
    assert_eq!(
        fields_of_each(&project.trials_by_task("frozen"), "success text reasoning"),
        [
            format!("true {RIGHT} {WRONG}"),
            format!("true {RIGHT} null")
        ]
    );
    let mut of_calls = fields_of_each(&project.rows("calls"), "reasoning");
    of_calls.sort();
    assert_eq!(of_calls, ["null", WRONG]);
    project
        .ok("show run.db t0")
        .prints(&format!("[reasoning] turn 1 {WRONG} [assistant] turn 1"));
    project.ok("show run.db t1").never_prints("reasoning");
}
