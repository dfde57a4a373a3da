//! Programs that hang, crash, chatter or leak.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// On `t1` it starts a child, notes both ids, and waits.
const HANGING: &str = "
    def answer(input):
        if input['text'] == 't1':
            child = subprocess.Popen(['sleep', '300'])
            print('waiting for the index', file=sys.stderr)
            with open('ids.new', 'w') as ids:
                print(os.getpid(), child.pid, file=ids)
            os.rename('ids.new', 'ids')
            time.sleep(300)
        return {'team': 'billing'}
";

#[track_caller]
fn wait_until_all_have_ended(project: &Project) {
    let ids = project.read("suite/ids");
    assert!(!ids.trim().is_empty());
    for id in ids.split_whitespace() {
        wait_until(|| project.has_ended(id));
    }
}

#[test]
fn a_hang_meets_the_deadline_and_its_children_end_with_it() {
    for project in each_kind_of_program(HANGING, "concurrency = 1", 3) {
        project.ok(&format!("{RUN_IT} --timeout 4"));
        assert_eq!(outcomes(&project), ["ok", "timeout", "ok"]);
        assert_eq!(project.count("calls"), 3);
        show(&project, "t1").prints("waiting for the index");
        wait_until_all_have_ended(&project);
    }
}

#[test]
fn leaving_at_once_leaves_no_process_and_the_run_can_be_resumed() {
    for project in each_kind_of_program(HANGING, "", 3) {
        let mut run = project.spawn(RUN_IT);
        wait_until(|| project.path("suite/ids").exists());
        let id = Pid::from_child(&run);
        // Two signals that come together count as one.
        while run.try_wait().unwrap().is_none() {
            kill_process(id, Signal::INT).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        Output::of(run).exits(130);
        wait_until_all_have_ended(&project);

        project
            .edit("suite/app.py", "== 't1'", "is None")
            .ok(RESUME_IT);
        assert_eq!(outcomes(&project), ["ok"; 3]);
    }
}

#[test]
fn a_child_that_holds_the_pipes_delays_nothing_and_ends_with_the_run() {
    let code = "
        def answer(input):
            print(subprocess.Popen(['sleep', '300']).pid, file=open('ids', 'a'))
            return {'team': 'billing'}
    ";
    for project in each_kind_of_program(code, "", 2) {
        project.ok(RUN_IT);
        assert_eq!(outcomes(&project), ["ok"; 2]);
        wait_until_all_have_ended(&project);
    }
}

#[test]
fn a_crash_costs_one_trial_and_is_not_tried_again() {
    let code = "
        def answer(input):
            if input['text'] in ('t1', 't2'):
                print('x' * 3_000_000, 'out of memory', file=sys.stderr)
                os.kill(os.getpid(), 9) if input['text'] == 't1' else os._exit(3)
            return {'team': 'billing'}
    ";
    for project in each_kind_of_program(code, "concurrency = 1", 5) {
        project.ok(RUN_IT);
        assert_eq!(
            outcomes(&project),
            ["ok", "target_error", "target_error", "ok", "ok"]
        );
        assert_eq!(project.count("calls"), 5);
        assert_eq!(
            project.count("calls WHERE length(log) BETWEEN 100 AND 4001"),
            2
        );
        show(&project, "t2")
            .prints("exit status: 3")
            .prints("out of memory");
    }
}

#[test]
fn stray_prints_go_to_the_log() {
    let code = r#"
        print("loading")
        def answer(input):
            print("thinking about", input["text"])
            print(json.dumps({"level": "info", "message": "asked"}))
            os.system("echo from a child")
            print("no line break", end="")
            return {"team": "billing", "about": input["text"]}
    "#;
    let [_, kept_alive, function] = each_kind_of_program(code, "concurrency = 1", 3);
    for project in [kept_alive, function] {
        project.ok(RUN_IT);
        assert_eq!(outcomes(&project), ["ok"; 3]);
        assert_eq!(project.count("trials WHERE text ->> 'about' = task"), 3);
        show(&project, "t2")
            .prints("thinking about t2")
            .prints("from a child");
    }
}

#[test]
fn an_endless_answer_is_cut_off() {
    let code = "
        def answer(input):
            return {'team': 'billing', 'about': 'x' * (17 << 20 if input['text'] == 't0' else 1)}
    ";
    for project in each_kind_of_program(code, "concurrency = 1", 2) {
        project.ok(RUN_IT).prints("more than 16 MiB");
        assert_eq!(outcomes(&project), ["target_error", "ok"]);
        assert!(fs::metadata(project.path("run.db")).unwrap().len() < 1 << 20);
    }
}

#[test]
fn a_program_need_not_read_a_long_request_or_stay_alive() {
    let once = project_of(
        "provider = 'command'\nrun = ['echo', '{\"team\": \"billing\"}']",
        0,
    );
    let quitting = project_of(&format!("{KEPT_ALIVE}concurrency = 1"), 0);
    quitting.write(
        "suite/app.py",
        r#"input(); print('{"output": {"team": "billing"}}')"#,
    );
    for project in [once, quitting] {
        write_tasks(&project, vec!["x".repeat(300_000); 3]);
        project.ok(RUN_IT);
        assert_eq!(outcomes(&project), ["ok"; 3]);
    }
}

#[test]
fn a_program_that_cannot_start_stops_the_run_resumably() {
    let code = "
        import helper
        def answer(input):
            return {'team': 'billing'}
    ";
    let [_, kept_alive, function] = each_kind_of_program(code, "", 3);
    for project in [kept_alive, function] {
        project.exits(3, RUN_IT).says("No module named 'helper'");
        assert_eq!(project.count("trials WHERE status = 'pending'"), 3);
        project.write("suite/helper.py", "").ok(RESUME_IT);
        assert_eq!(outcomes(&project), ["ok"; 3]);
    }
    project_of("provider = 'command'\nrun = ['./absent']", 1)
        .exits(3, RUN_IT)
        .says("`./absent` cannot be started");
}

#[test]
fn it_has_the_users_variables_whose_secrets_are_not_stored() {
    let code = "
        def answer(input):
            secrets = os.environ['VENDOR_API_KEY'] + ' ' + os.environ['DATABASE_URL']
            print(secrets, file=sys.stderr)
            if input['text'] == 't1':
                raise RuntimeError(secrets)
            return {'team': 'billing', 'about': secrets + ' ' + os.environ['SORT_KEY']}
    ";
    for project in each_kind_of_program(code, "", 2) {
        let file = "DATABASE_URL=postgres://app:pw-9f8e7d6c@db/app\nSORT_KEY=customer\n";
        project.write(".env", file);
        project
            .with_variable("VENDOR_API_KEY", "sk-1a2b3c4d5e", RUN_IT)
            .exits(0);
        assert_eq!(outcomes(&project), ["ok", "target_error"]);
        show(&project, "t0").prints(
            "[redacted VENDOR_API_KEY] postgres://app:[redacted DATABASE_URL]@db/app customer",
        );
        let stored = String::from_utf8_lossy(&project.read_bytes("run.db")).into_owned();
        assert!(!stored.contains("1a2b3c4d5e") && !stored.contains("9f8e7d6c"));
    }
}
