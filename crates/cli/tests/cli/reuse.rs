//! `run --reuse`, which takes the replies that an earlier run has paid for.

use std::fs;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;
use crate::tools::{DOCUMENTS, with_documents};

#[test]
fn more_repeats_and_another_model_make_exactly_the_missing_calls() {
    let simulator = wrong_when(|request| task_of(request) == 0);
    let project = Project::new(&simulator, 4);
    let first_model = model("a", &simulator, A_CENT_A_CALL);
    project.manifest("repeats = 3", &first_model);
    project.ok("run suite --out first.db");
    let first_calls = simulator.count();

    // Neither a label, a name, a price nor the order is part of what is sent.
    let top = "
        repeats = 5
        seed = 9
    ";
    let added = model("b", &simulator, A_CENT_A_CALL);
    let renamed = first_model.replace("models.a", "models.z");
    project
        .relabel_as_sales("t0")
        .manifest(top, &(added + &renamed));
    project
        .ok("run suite --out run.db --reuse first.db --budget 0.28")
        .says("Reusing 12 trials")
        .prints(
            "28 calls. Cost: $0.28. \
             Apart from these, earlier runs paid for 12 calls (cost: $0.12)",
        );

    let sent = bodies(&simulator);
    let new_calls = &sent[first_calls..];
    let new_calls_to = |id| new_calls.iter().filter(|body| body.contains(id)).count();
    assert_eq!(new_calls_to("a-id"), 8);
    assert_eq!(new_calls_to("b-id"), 20);
    assert_eq!(project.count("trials WHERE success"), 40);
    assert_eq!(
        project.count("trials WHERE reused_from = 'first' AND repeat <= 3"),
        12
    );

    let costs = project.rows("cost");
    assert_eq!(
        fields_of_each(&costs, "model calls known_usd reused_calls reused_usd"),
        ["b 20 0.2 0 0", "z 8 0.08 12 0.12"]
    );
    let recorded = fields_of_each(&project.rows("calls"), "request");
    assert_eq!(recorded.len(), 40);
    assert!(recorded.iter().all(|request| sent.contains(request)));
    project
        .ok("report run.db --format json")
        .prints("Reused: 12 trials of the run first, whose calls were made from 20");

    // A reply that is reused again still names the run that made the call.
    project
        .ok("run suite --out third.db --reuse run.db")
        .prints("12 trials of the run first")
        .prints("28 trials of the run run");
    assert_eq!(simulator.count(), 40);
}

/// An edit to a suite of three tasks, of which two got a reply.
struct Change {
    file: &'static str,
    from: &'static str,
    to: &'static str,
    reused_trials: usize,
}

const CHANGES: [Change; 7] = [
    Change {
        file: "suite/tasks.jsonl",
        from: "own0",
        to: "changed",
        reused_trials: 1,
    },
    Change {
        file: "suite/prompt.md",
        from: "Route",
        to: "Send",
        reused_trials: 0,
    },
    Change {
        file: "suite/schema.json",
        from: "sales",
        to: "legal",
        reused_trials: 0,
    },
    Change {
        file: "suite/suite.toml",
        from: "name = 'test'",
        to: "name = 'test'\nmax_output_tokens = 9",
        reused_trials: 0,
    },
    Change {
        file: "suite/suite.toml",
        from: "name = 'test'",
        to: "name = 'test'\nmax_turns = 3",
        reused_trials: 0,
    },
    Change {
        file: "suite/suite.toml",
        from: "kind = 'documents'",
        to: "kind = 'documents'\nauthorize = 'true'",
        reused_trials: 0,
    },
    Change {
        file: "suite/suite.toml",
        from: "name = 'test'",
        to: "name = 'renamed'",
        reused_trials: 2,
    },
];

#[test]
fn a_change_reuses_nothing_that_it_touches_and_an_error_is_asked_again() {
    let simulator = Simulator::start(|request| {
        if task_of(request) == 2 {
            Response::error(400, "too long")
        } else if has_tool_result(request) {
            request.reply(RIGHT)
        } else {
            request.call_tools(&[("fetch", json!({ "id": "a" }))])
        }
    });
    let project = with_documents(&simulator, 3);
    let model = model("m", &simulator, "");
    project.manifest("", &format!("{DOCUMENTS}{model}"));
    project.ok("run suite --out first.db");

    for Change {
        file,
        from,
        to,
        reused_trials,
    } in CHANGES
    {
        let calls_before = simulator.count();
        project.edit(file, from, to);
        project.ok(&format!("{RUN} --reuse first.db"));

        let reused = project.count("trials WHERE reused_from IS NOT NULL");
        assert_eq!(reused, reused_trials, "{to}");
        // The error takes one call, and each of the other trials two.
        let new_calls = simulator.count() - calls_before;
        assert_eq!(new_calls, 5 - 2 * reused_trials, "{to}");
        assert_eq!(project.count("trials WHERE success AND executions = 1"), 2);

        project.edit(file, to, from);
        fs::remove_file(project.path("run.db")).unwrap();
    }
}

const RUN_AGAIN: &str = "run suite --model vllm/x --reuse first.db";

/// It has `first.db`, a run with repairs whose model got its address from `.env`.
fn project_with_first_run(simulator: &Simulator) -> Project {
    let condition = only_condition("prompt_only") + "repairs = 1";
    let project = Project::new(simulator, 2);
    project
        .write("suite/v.toml", "format = 1")
        .write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()))
        .manifest("verifier = 'v.toml'", &condition);
    project.ok("run suite --model vllm/x --out first.db");
    project
}

#[test]
fn replies_of_another_host_are_not_reused() {
    let simulator = always_right();
    let project = project_with_first_run(&simulator);
    project.edit(".env", "127.0.0.1", "localhost");
    project.exits(2, RUN_AGAIN).says("use the same address");
    project.edit(".env", "localhost", "127.0.0.1");
    project.ok(RUN_AGAIN).says("Reusing 2 trials");
    assert_eq!(simulator.count(), 2);
}

#[test]
fn trials_with_repairs_are_not_reused_under_another_verifier() {
    let simulator = always_right();
    let project = project_with_first_run(&simulator);
    let verifier = "
        format = 1
        tolerate = ['code_fence']
    ";
    project.write_text("suite/v.toml", verifier);
    project.ok(RUN_AGAIN).says("every call is made");
    assert_eq!(simulator.count(), 2 + 2);
}

#[test]
fn a_conversation_that_an_error_cut_short_goes_on_from_its_last_reply() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.call_tools(&[("fetch", json!({ "id": "a" }))]),
        1 => Response::error(400, "too long"),
        _ => request.reply(RIGHT),
    });
    let project = with_documents(&simulator, 1);
    project.manifest("", &format!("{DOCUMENTS}{}", model("m", &simulator, "")));
    project.ok("run suite --out first.db");
    project
        .ok("run suite --out run.db --reuse first.db")
        .prints("100% 1/1");
    assert_eq!(simulator.count(), 3);
    assert!(has_tool_result(&simulator.requests()[2]));
    assert_eq!(project.count("tool_calls"), 1);
}
