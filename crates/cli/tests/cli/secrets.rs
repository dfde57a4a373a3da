//! Keys go only where they may, and are stored nowhere.

use repeval_simulator::{Response, Simulator};

use crate::support::*;

#[test]
fn a_key_that_the_provider_echoes_reaches_no_file_and_no_output() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request
            .reply("your key is canary-123/+ and the header team-secret-9")
            .header("x-request-id", "canary-123/+"),
        1 => Response::raw(
            500,
            r#"{"error": "escaped canary-123\/\u002B and canary-123%2f%2B"}"#,
        )
        .header("retry-after", "0"),
        _ => Response::error(
            401,
            &format!("bad key: {}", request.header("authorization").unwrap()),
        ),
    });
    let project = Project::new(&simulator, 3);
    project.manifest(
        "",
        &model(
            "m",
            &simulator,
            "api_key_env = 'MY_KEY'\nheaders = { x-team = { env = 'TEAM' }, x-title = 'tests' }",
        ),
    );
    project.write(".env", "MY_KEY=overridden\nTEAM=team-secret-9\n");
    let run = project
        .command("run suite --out run.db --concurrency 1")
        .env("MY_KEY", "canary-123/+")
        .spawn()
        .unwrap();
    let run = Output::of(run).exits(3).says("Check the key in MY_KEY");

    let request = &simulator.requests()[0];
    assert_eq!(
        ["authorization", "x-team", "x-title"].map(|name| request.header(name).unwrap()),
        ["Bearer canary-123/+", "team-secret-9", "tests"]
    );
    let files = std::fs::read_dir(project.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let stored = files
        .filter(|path| path.to_string_lossy().contains("run.db"))
        .map(|path| std::fs::read(path).unwrap());
    let calls = project
        .ok("export run.db --table calls")
        .prints("bad key: Bearer [redacted MY_KEY]");
    for text in stored
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .chain([run.stdout, run.stderr, calls.stdout])
    {
        assert!(!text.contains("canary-123") && !text.contains("team-secret"));
    }
}

#[test]
fn a_dummy_key_is_not_cut_out_of_an_answer() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project
        .write(".env", "OPENAI_COMPATIBLE_API_KEY=team")
        .ok(RUN)
        .prints("100% 1/1");
}

/// The simulator stands in as the proxy, so the named host is never looked up.
#[test]
fn a_host_that_only_the_suite_names_gets_no_variable_unless_allowed() {
    let proxy = Simulator::start(|request| {
        if request.number == 0 {
            Response::error(402, "no credit")
        } else {
            request.reply(RIGHT)
        }
    });
    let project = Project::new(&proxy, 1);
    project
        .manifest(
            "",
            "[models.m]\nprovider = 'openai'\nmodel = 'x'\nbase_url = 'http://models.invalid/v1'",
        )
        .write(".env", "OPENAI_API_KEY=canary-123");
    let through_proxy = |arguments: &str| {
        Output::of(
            project
                .command(arguments)
                .env("HTTP_PROXY", format!("http://127.0.0.1:{}", proxy.port()))
                .spawn()
                .unwrap(),
        )
    };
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
    let project = Project::new(&simulator, 1);
    let run = project
        .command(RUN)
        .env(
            "HTTP_PROXY",
            format!("http://127.0.0.1:{}", elsewhere.port()),
        )
        .spawn()
        .unwrap();
    Output::of(run).exits(3).says("Redirects are not followed");
    assert_eq!((simulator.count(), elsewhere.count()), (1, 0));
}

#[test]
fn a_key_written_into_the_manifest_is_refused_and_not_repeated() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    for line in [
        "headers = { Authorization = 'Bearer sk-canary' }",
        "api_key_env = 'sk-canary'",
    ] {
        assert!(
            !project
                .manifest("", &model("m", &simulator, line))
                .exits(2, RUN)
                .stderr
                .contains("canary")
        );
    }
    project.manifest(
        "",
        &model("m", &simulator, "").replace("http://", "http://me:canary@"),
    );
    assert!(
        !project
            .exits(2, RUN)
            .says("no password")
            .stderr
            .contains("canary")
    );
    project
        .manifest("", &model("m", &simulator, "api_key_env = 'UNSET_KEY'"))
        .exits(2, RUN)
        .says("UNSET_KEY is not set");
    assert!(
        !project
            .write(".env", "A=1\nKEY=sk canary'\n")
            .exits(2, RUN)
            .says(".env:2")
            .stderr
            .contains("canary")
    );
}
