//! `verify` and `unpack`, on a run that does not hold the program which answered it.

use repeval_simulator::{Response, Simulator};

use super::*;

#[track_caller]
fn holds_until_a_reply_is_edited(project: &Project) {
    project.ok("verify run.db").prints("nothing differs");
    let edit = "UPDATE call SET response = CAST(replace(response, 'billing', 'sales') AS BLOB)";
    project.database().execute(edit, []).unwrap();
    project
        .exits(1, "verify run.db")
        .prints("text is stored as");
}

#[test]
fn each_kind_of_program_is_verified_without_it_and_runs_again_with_it() {
    let code = "
        def answer(input):
            assert input['text'] != 't1'
            return {'team': 'billing'}
    ";
    for project in each_kind_of_program(code, "version = { files = ['app.py'] }", 3) {
        project.ok(RUN_IT);
        let program = project.read("suite/app.py");
        std::fs::remove_dir_all(project.path("suite")).unwrap();

        project
            .ok("unpack run.db suite")
            .says("The run does not hold the target `app`")
            .says("the same 3 trials");
        project.write("suite/app.py", program);
        project.ok("run suite --out again.db --allow-commands");
        let ids = |run: &str| {
            let trials = project.ok(&format!("export {run} --table trials --format jsonl"));
            fields_of_each(&trials.lines(), "id")
        };
        assert_eq!(ids("again.db"), ids("run.db"));
        holds_until_a_reply_is_edited(&project);
    }
}

#[test]
fn a_service_is_verified_with_the_cost_that_it_reported() {
    let body = json!({ "result": { "team": "billing" }, "cost": 0.25 });
    let service = Simulator::start(move |_| Response::json(200, &body));
    let target = format!(
        "provider = 'http'\nurl = '{}/route'\nreply = {{ output = '/result', cost_usd = '/cost' }}",
        origin(&service)
    );
    let project = project_of(&target, 2);
    project.ok(RUN_IT);
    project.ok("unpack run.db again").says("the same 2 trials");
    holds_until_a_reply_is_edited(&project);

    let edit = "UPDATE call SET cost_usd = '0.01'";
    project.database().execute(edit, []).unwrap();
    project
        .exits(1, "verify run.db")
        .prints("cost_usd is stored as `0.01`, but comes to `0.25`");
}
