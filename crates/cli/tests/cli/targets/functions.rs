//! The forms that a Python function may have.

use super::*;

#[track_caller]
fn outcome_of(code: &str) -> String {
    let project = project_of(FUNCTION, 1);
    project.write_text("suite/app.py", code).ok(RUN_IT);
    outcomes(&project).remove(0)
}

#[test]
fn it_may_return_text_a_value_or_a_dataclass_and_be_async() {
    let text = r#"
        def answer(input):
            return '{"team": "billing"}'
    "#;
    let awaited = r#"
        import asyncio
        async def answer(input):
            await asyncio.sleep(0)
            return {"team": "billing"}
    "#;
    let record = r#"
        import dataclasses, datetime, enum
        class Team(enum.Enum):
            BILLING = "billing"
        @dataclasses.dataclass
        class Routed:
            team: Team
            about: datetime.date
        def answer(input):
            return Routed(Team.BILLING, datetime.date(2026, 1, 2))
    "#;
    for code in [text, awaited, record] {
        assert_eq!(outcome_of(code), "ok", "{code}");
    }
}

#[test]
fn its_arguments_follow_its_signature() {
    for (parameters, is_so) in [
        ("input", "input == {'text': 't0'}"),
        ("input, request", "request['task'] == input['text']"),
        ("request, input", "request['task'] == input['text']"),
        ("ticket: str", "ticket == 't0'"),
        ("ticket: Ticket", "ticket == Ticket('t0')"),
        ("request: Ticket", "request == Ticket('t0')"),
    ] {
        let code = format!(
            "
            import dataclasses
            @dataclasses.dataclass
            class Ticket:
                text: str
            def answer({parameters}):
                assert {is_so}
                return {{'team': 'billing'}}
            "
        );
        assert_eq!(outcome_of(&code), "ok", "{parameters}");
    }
}

#[test]
fn an_exception_is_a_result_and_the_worker_goes_on() {
    let project = project_of(&format!("{FUNCTION}concurrency = 1"), 4);
    project.write_text(
        "suite/app.py",
        r#"
        import sys
        print("started", file=open("starts", "a"))
        def answer(input):
            if input["text"] == "t0":
                raise KeyError("no such queue")
            if input["text"] == "t1":
                sys.exit(0)
            return object() if input["text"] == "t2" else {"team": "billing"}
        "#,
    );
    project.ok(RUN_IT).never_says("--retry-errors");

    assert_eq!(
        outcomes(&project),
        ["target_error", "target_error", "target_error", "ok"]
    );
    assert_eq!(project.read("suite/starts"), "started\n");
    show(&project, "t0")
        .prints("line 5, in answer")
        .prints("KeyError: 'no such queue'");
}

#[test]
fn it_can_run_in_another_folder_and_report_through_pointers() {
    let keys = "folder = '../product'\nreply = { output = '/result', cost_usd = '/cost' }";
    let project = project_of(&format!("{FUNCTION}{keys}"), 1);
    project.write_text(
        "product/app.py",
        r#"
        def answer(input):
            return {"result": {"team": open("team").read()}, "cost": 1e-5}
        "#,
    );
    project.write("product/team", "billing").ok(RUN_IT);
    assert_eq!(
        fields(&project.trial("t0"), "success cost_usd"),
        "true 0.00001"
    );
}

#[test]
fn exceptions_are_never_taken_for_an_outage() {
    let project = project_of(FUNCTION, 30);
    project.write_text(
        "suite/app.py",
        r#"
        def answer(input):
            if input["text"] > "t9":
                raise ValueError("team is unknown")
            return {"team": "billing"}
        "#,
    );
    project.ok("run suite --allow-commands --concurrency 2 --out runs/base.db");
    project.edit("suite/app.py", "t9", "t2");
    project.ok("run suite --allow-commands --concurrency 2 --out runs/new.db");

    project
        .exits(
            1,
            "compare runs/base.db runs/new.db --no-worse 0.05 --allow-errors",
        )
        .prints("The new side is worse")
        .prints("team is unknown")
        .never_prints(r#"\"team\""#);
    project.exits(1, "report runs/new.db --gate success>=0.9 --allow-errors");
    project.ok("history suite").never_prints("outage");
}
