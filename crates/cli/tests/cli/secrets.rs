//! Keys go only where they may, and are stored nowhere.

use std::fs;

use repeval_simulator::{Request, Response, Simulator};

use crate::support::*;

/// Gives the secrets back in a reply, in a header, escaped, and in an error that stops the run.
fn echoing_secrets(request: &Request) -> Response {
    match request.number {
        0 => request
            .reply("your key is canary-123/+ and the header team-secret-9")
            .header("x-request-id", "canary-123/+"),
        1 => {
            let escaped = r#"{"error": "escaped canary-123\/\u002B and canary-123%2f%2B"}"#;
            Response::raw(500, escaped).header("retry-after", "0")
        }
        _ => {
            let key = request.header("authorization").unwrap();
            Response::error(401, &format!("bad key: {key}"))
        }
    }
}

/// The content of `run.db` and of any log beside it.
fn run_files(project: &Project) -> Vec<String> {
    let mut contents = Vec::new();
    for path in entries(&project.path("")) {
        if path.to_string_lossy().contains("run.db") {
            let bytes = fs::read(path).unwrap();
            contents.push(String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    assert!(!contents.is_empty());
    contents
}

#[test]
fn a_key_that_the_provider_echoes_reaches_no_file_and_no_output() {
    let simulator = Simulator::start(echoing_secrets);
    let settings = "
        api_key_env = 'MY_KEY'
        headers = { x-team = { env = 'TEAM' }, x-title = 'tests' }
    ";
    let variables = "
        MY_KEY=overridden
        TEAM=team-secret-9
    ";
    let project = Project::new(&simulator, 3);
    project
        .manifest("", &model("m", &simulator, settings))
        .write_text(".env", variables);
    let run = project
        .with_variable("MY_KEY", "canary-123/+", &format!("{RUN} --concurrency 1"))
        .exits(3)
        .says("Check the key in MY_KEY");

    let request = &simulator.requests()[0];
    assert_eq!(request.header("authorization"), Some("Bearer canary-123/+"));
    assert_eq!(request.header("x-team"), Some("team-secret-9"));
    assert_eq!(request.header("x-title"), Some("tests"));

    let calls = project
        .ok("export run.db --table calls")
        .prints("bad key: Bearer [redacted MY_KEY]");
    let mut written = run_files(&project);
    written.extend([run.stdout, run.stderr, calls.stdout]);
    for text in written {
        assert!(!text.contains("canary-123"));
        assert!(!text.contains("team-secret"));
    }
}

#[test]
fn a_dummy_key_is_not_cut_out_of_an_answer() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.write(".env", "OPENAI_COMPATIBLE_API_KEY=team");
    project.ok(RUN).prints("100% 1/1");
}

/// The simulator stands in as the proxy, so the named host is never looked up.
#[test]
fn a_host_that_only_the_suite_names_gets_no_variable_unless_allowed() {
    let proxy = failing_with(no_credit(), |request| request.number == 0);
    let model = "
        [models.m]
        provider = 'openai'
        model = 'x'
        base_url = 'http://models.invalid/v1'
    ";
    let project = Project::new(&proxy, 1);
    project
        .manifest("", model)
        .write(".env", "OPENAI_API_KEY=canary-123");
    let through_proxy = |arguments| project.with_variable("HTTP_PROXY", origin(&proxy), arguments);

    through_proxy(RUN)
        .exits(2)
        .says("OPENAI_API_KEY to models.invalid")
        .says("--allow-host models.invalid");
    through_proxy("run suite --out run.db --allow-host other.invalid").exits(2);
    assert_eq!(proxy.count(), 0);

    through_proxy("run suite --out run.db --allow-host models.invalid")
        .exits(3)
        .says("resume run.db --allow-host models.invalid");
    through_proxy("resume run.db")
        .exits(2)
        .says("--allow-host models.invalid");
    through_proxy("resume run.db --allow-host models.invalid").exits(0);
    assert_eq!(
        proxy.requests()[1].path,
        "http://models.invalid/v1/chat/completions"
    );
}

#[test]
fn loopback_goes_past_a_proxy_and_a_redirect_is_not_followed() {
    let elsewhere = always_right();
    let target = format!("{}/chat/completions", elsewhere.base_url());
    let simulator = Simulator::start(move |_| Response::raw(307, "").header("location", &target));
    Project::new(&simulator, 1)
        .with_variable("HTTP_PROXY", origin(&elsewhere), RUN)
        .exits(3)
        .says("Redirects are not followed");
    assert_eq!(simulator.count(), 1);
    assert_eq!(elsewhere.count(), 0);
}

#[test]
fn a_key_written_into_the_manifest_is_refused_and_not_repeated() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    for setting in [
        "headers = { Authorization = 'Bearer sk-canary' }",
        "api_key_env = 'sk-canary'",
    ] {
        project.manifest("", &model("m", &simulator, setting));
        project.exits(2, RUN).never_says("canary");
    }

    let with_password = model("m", &simulator, "").replace("http://", "http://me:canary@");
    project.manifest("", &with_password);
    project
        .exits(2, RUN)
        .says("no password")
        .never_says("canary");
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_key_that_is_not_set_is_named() {
    let simulator = always_right();
    Project::new(&simulator, 1)
        .manifest("", &model("m", &simulator, "api_key_env = 'UNSET_KEY'"))
        .exits(2, RUN)
        .says("UNSET_KEY is not set");
}

#[test]
fn a_broken_line_of_the_env_file_is_named_and_not_repeated() {
    let simulator = always_right();
    let variables = "
        A=1
        KEY=sk canary'
    ";
    Project::new(&simulator, 1)
        .write_text(".env", variables)
        .exits(2, RUN)
        .says(".env:2")
        .never_says("canary");
}
