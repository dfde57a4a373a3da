//! Bedrock, Vertex and Azure: their addresses, and tokens that expire.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// Prints `token-number-1`, then `token-number-2`, and so on.
const COUNTING_COMMAND: &str = "sh -c 'echo >> runs; echo token-number-$(wc -l < runs)'";
/// Each with the variable that names its command for tokens.
const CLOUDS: [(&str, &str); 3] = [
    ("bedrock", "REPEVAL_BEDROCK_TOKEN_COMMAND"),
    ("vertex", "REPEVAL_VERTEX_TOKEN_COMMAND"),
    ("azure", "REPEVAL_AZURE_TOKEN_COMMAND"),
];

/// With every cloud at the simulator. `settings` are those of the model `m`.
fn on_cloud(simulator: &Simulator, tasks: usize, settings: &str) -> Project {
    let origin = origin(simulator);
    let project = Project::new(simulator, tasks);
    project.manifest("", &format!("[models.m]\n{settings}"));
    project.write(
        ".env",
        format!(
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME={origin}
             GOOGLE_VERTEX_BASE_URL={origin}
             AZURE_OPENAI_ENDPOINT={origin}
             GOOGLE_CLOUD_PROJECT=our-project"
        ),
    );
    project
}

fn settings(provider: &str, id: &str) -> String {
    format!("provider = '{provider}'\nmodel = '{id}'\n")
}

fn bearer(request: &Request) -> &str {
    let header = request.header("authorization").unwrap_or_default();
    header.strip_prefix("Bearer ").unwrap_or_default()
}

/// As Bedrock refuses a token, and echoes it.
fn refusal(request: &Request) -> Response {
    let message = format!("The token {} has expired", bearer(request));
    Response::json(403, &json!({ "Message": message }))
}

fn runs_of_the_command(project: &Project) -> usize {
    project.read("runs").lines().count()
}

#[test]
fn each_cloud_is_called_at_its_path_with_a_ready_token() {
    let cases = [
        (
            settings("bedrock", "arn:aws:bedrock:us-east-1:1:profile/a.b-v1:0"),
            "AWS_BEARER_TOKEN_BEDROCK",
            "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aprofile%2Fa.b-v1%3A0/converse",
        ),
        (
            settings("vertex", "gemini-x"),
            "GOOGLE_OAUTH_ACCESS_TOKEN",
            "/v1beta1/projects/our-project/locations/global\
             /publishers/google/models/gemini-x:generateContent",
        ),
        (
            settings("vertex", "claude-x@1") + "region = 'us-east5'",
            "GOOGLE_OAUTH_ACCESS_TOKEN",
            "/v1/projects/our-project/locations/us-east5\
             /publishers/anthropic/models/claude-x@1:rawPredict",
        ),
        (
            settings("azure", "ours"),
            "AZURE_OPENAI_AD_TOKEN",
            "/openai/v1/chat/completions",
        ),
    ];
    for (settings, variable, path) in cases {
        let simulator = always_right();
        let project = on_cloud(&simulator, 1, &settings);
        let mut command = project.command(RUN);
        command.env(variable, "canary-token");
        command.env("AZURE_OPENAI_API_KEY", "a-key-that-loses");
        Output::of(command.spawn().unwrap()).exits(0);

        let request = &simulator.requests()[0];
        assert_eq!(request.path, path);
        assert_eq!(bearer(request), "canary-token");
        assert_eq!(request.header("api-key"), None);
        let trial = project.trial("t0");
        assert_eq!(fields(&trial, "success input_tokens"), "true 100");
        project.ok("verify run.db");
        let file = project.read_bytes("run.db");
        assert!(!String::from_utf8_lossy(&file).contains("our-project"));
    }
}

#[test]
fn vertex_takes_claudes_version_in_the_body_and_streams_at_another_path() {
    let simulator = Simulator::start(|_| Response::error(404, "no such model"));
    for id in ["claude-x", "gemini-x"] {
        let settings = settings("vertex", id) + "stream = true";
        on_cloud(&simulator, 1, &settings).exits(3, RUN);
    }
    let [claude, gemini] = simulator.requests().try_into().unwrap();
    assert!(claude.path.ends_with("/claude-x:streamRawPredict"));
    let sent = fields(&claude.json(), "model anthropic_version stream");
    assert_eq!(sent, "null vertex-2023-10-16 true");
    assert_eq!(claude.header("anthropic-version"), None);
    assert!(gemini.path.ends_with(":streamGenerateContent?alt=sse"));
}

#[test]
fn a_token_that_expires_is_renewed_once_and_costs_no_retry() {
    for (provider, variable) in CLOUDS {
        let simulator = Simulator::start(|request| {
            if request.number >= 10 && bearer(request) == "token-number-1" {
                return refusal(request);
            }
            request.reply(RIGHT)
        });
        let project = on_cloud(&simulator, 40, &settings(provider, "m"));
        project
            .with_variable(variable, COUNTING_COMMAND, &format!("{RUN} --retries 0"))
            .exits(0);

        assert_eq!(project.count("trials WHERE success"), 40, "{provider}");
        assert_eq!(runs_of_the_command(&project), 2, "{provider}");
        assert_eq!(project.count("calls"), simulator.count());
        assert!(project.count("calls WHERE state = 'failed' AND cost_usd = 0") > 0);
        let file = project.read_bytes("run.db");
        assert!(!String::from_utf8_lossy(&file).contains("token-number"));
        project.ok("verify run.db");
    }
}

#[test]
fn a_new_token_that_is_refused_too_stops_the_model() {
    let simulator = Simulator::start(refusal);
    let project = on_cloud(&simulator, 40, &settings("bedrock", "m"));
    let variable = "REPEVAL_BEDROCK_TOKEN_COMMAND";
    project
        .with_variable(variable, COUNTING_COMMAND, RUN)
        .exits(3)
        .says("HTTP 403: The token [redacted REPEVAL_BEDROCK_TOKEN_COMMAND] has expired")
        .says("is signed in, with rights to this model");
    assert_eq!(runs_of_the_command(&project), 2);
    assert_eq!(project.count("trials WHERE status = 'pending'"), 40);

    project
        .with_variable("AWS_BEARER_TOKEN_BEDROCK", "a-stale-token", "resume run.db")
        .exits(3)
        .says("renewed if you name a command in REPEVAL_BEDROCK_TOKEN_COMMAND");
}

#[test]
fn a_command_that_gives_no_token_is_an_error_before_any_call() {
    let simulator = always_right();
    let project = on_cloud(&simulator, 1, &settings("vertex", "m"));
    let cases = [
        ("no-such-program", "cannot start"),
        ("sh -c 'echo please log in >&2; exit 4'", "please log in"),
        ("echo canary with spaces", "the token and nothing else"),
        ("true", "the token and nothing else"),
        ("echo 'a", "never closed"),
    ];
    for (command, words) in cases {
        project
            .with_variable("REPEVAL_VERTEX_TOKEN_COMMAND", command, RUN)
            .exits(2)
            .says(words)
            .never_says("canary");
    }
    assert_eq!(simulator.count(), 0);
    assert!(!project.path("run.db").exists());
}

#[test]
fn what_may_be_a_strangers_neither_names_the_command_nor_gets_its_token() {
    let simulator = always_right();
    let project = on_cloud(&simulator, 1, &settings("vertex", "m"));
    let variable = "REPEVAL_VERTEX_TOKEN_COMMAND";
    let in_file = format!("{}\n{variable}='touch runs'", project.read(".env"));
    project.write(".env", in_file);
    project.exits(2, RUN).says("export the variable");

    let elsewhere = settings("vertex", "m") + "base_url = 'https://aiplatform.models.invalid'";
    project
        .manifest("", &format!("[models.m]\n{elsewhere}"))
        .with_variable(variable, COUNTING_COMMAND, RUN)
        .exits(2)
        .says("--allow-host aiplatform.models.invalid");
    assert!(!project.path("runs").exists());
}

#[test]
fn what_a_cloud_lacks_is_named_with_its_remedy() {
    let project = Project::new(&always_right(), 1);
    let bedrock = "run suite --model bedrock/m";
    project.exits(2, bedrock).says("set AWS_REGION");
    project
        .with_variable("AWS_REGION", "s3", bedrock)
        .exits(2)
        .says("AWS_REGION must be the name of a region");
    project
        .with_variable("AWS_REGION", "eu-west-1", bedrock)
        .exits(2)
        .says("AWS_BEARER_TOKEN_BEDROCK is not set");
    project
        .exits(2, "run suite --model vertex/m")
        .says("export REPEVAL_VERTEX_TOKEN_COMMAND='gcloud auth print-access-token'");

    let mistakes = [
        (settings("bedrock", "m") + "region = 'a.b/c'", "such as"),
        (settings("openai", "m") + "region = 'us'", "has no meaning"),
        (settings("bedrock", "m") + "stream = true", "has no meaning"),
    ];
    for (settings, words) in mistakes {
        project
            .manifest("", &format!("[models.m]\n{settings}"))
            .exits(2, "validate suite")
            .says(words);
    }
}

#[test]
fn a_region_is_part_of_a_trials_id() {
    let simulator = always_right();
    let id_in = |region: &str| {
        let settings = settings("bedrock", "m") + &format!("region = '{region}'");
        let project = on_cloud(&simulator, 1, &settings);
        project.ok(RUN);
        fields(&project.trial("t0"), "id")
    };
    assert_ne!(id_in("us-east-1"), id_in("eu-west-1"));
    assert_eq!(id_in("us-east-1"), id_in("us-east-1"));
}

#[test]
fn bedrocks_cached_tokens_count_as_input_at_their_list_price() {
    let simulator = Simulator::start(|request| {
        let thought = json!({ "reasoningContent": { "reasoningText": { "text": "Hm." } } });
        let message = json!({ "message": { "content": [thought, { "text": RIGHT }] } });
        let usage = json!({ "inputTokens": 100, "cacheReadInputTokens": 1000, "outputTokens": 20 });
        let reply = request.reply(RIGHT);
        reply.with("output", message).with("usage", usage)
    });
    let id = "global.anthropic.claude-haiku-4-5-20251001-v1:0";
    let project = on_cloud(&simulator, 1, &settings("bedrock", id));
    project.ok(RUN);
    // 100 at $1, 1,000 at $0.10 and 20 at $5 a million.
    let trial = project.trial("t0");
    let read = fields(&trial, "success input_tokens cost_usd reasoning");
    assert_eq!(read, "true 1100 0.0003 Hm.");
}

#[test]
fn bedrock_is_sent_turns_that_alternate_after_an_empty_reply() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply(""),
        _ => request.reply(RIGHT),
    });
    let condition = only_condition("prompt_only") + "repairs = 1";
    let project = on_cloud(&simulator, 1, &(settings("bedrock", "m") + &condition));
    project.ok(RUN);
    let messages: Value = simulator.requests()[1].json()["messages"].take();
    assert_eq!(fields_of_each(items(&messages), "role"), ["user"]);
    assert_eq!(items(&messages[0]["content"]).len(), 2);
}
