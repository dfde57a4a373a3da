//! The first run on a hosted model works, or says what to type.

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// What the scripted model spends on reasoning before it answers.
const REASONING_TOKENS: u64 = 3000;

fn cut_off() -> Response {
    Response::chat(json!({ "content": "" }), "length")
}

/// Refuses a temperature, and reasons within its cap.
fn as_openai(request: &Request) -> Response {
    let body = request.json();
    if body.get("temperature").is_some() {
        let error = json!({ "message": "No", "param": "temperature", "code": "unsupported_value" });
        return Response::json(400, &json!({ "error": error }));
    }
    if body["max_completion_tokens"].as_u64() < Some(REASONING_TOKENS) {
        return cut_off();
    }
    request.reply(RIGHT)
}

fn as_anthropic(request: &Request) -> Response {
    if request.json().get("temperature").is_some() {
        return Response::error(400, "`temperature` is deprecated for this model.");
    }
    request.reply(RIGHT)
}

fn as_bedrock(request: &Request) -> Response {
    const REFUSAL: &str =
        "The model returned the following errors: `temperature` is deprecated for this model.";
    if request.json()["inferenceConfig"]
        .get("temperature")
        .is_some()
    {
        return Response::json(400, &json!({ "message": REFUSAL }));
    }
    request.reply(RIGHT)
}

fn as_gemini(request: &Request) -> Response {
    let cap = request.json()["generationConfig"]["maxOutputTokens"].as_u64();
    if cap < Some(REASONING_TOKENS) {
        let candidates = json!([{ "finishReason": "MAX_TOKENS" }]);
        return request.reply("").with("candidates", candidates);
    }
    request.reply(RIGHT)
}

/// With every vendor at the simulator.
fn hosted(project: &Project, simulator: &Simulator, arguments: &str) -> Output {
    let mut command = project.command(arguments);
    command
        .env("OPENAI_BASE_URL", simulator.base_url())
        .env("ANTHROPIC_BASE_URL", origin(simulator))
        .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", origin(simulator))
        .env("GOOGLE_VERTEX_BASE_URL", origin(simulator))
        .env("GOOGLE_CLOUD_PROJECT", "p")
        .env("GOOGLE_GEMINI_BASE_URL", origin(simulator));
    for key in ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"] {
        command.env(key, "a-key-for-tests");
    }
    Output::of(command.spawn().unwrap())
}

/// The arguments of the command that a stopped run says to type.
fn advised(output: &Output) -> Option<String> {
    let (_, rest) = output.stderr.split_once("To start again: repeval ")?;
    rest.lines().next().map(str::to_owned)
}

#[test]
fn typing_what_each_stop_says_leads_to_a_whole_run() {
    let simulator = Simulator::start(as_openai);
    let project = Project::new(&simulator, 60);
    project.manifest("max_output_tokens = 48", "");

    let first = "run suite --out=run.db --model openai/gpt-5 --temperature 0.5";
    let refused = hosted(&project, &simulator, first)
        .exits(3)
        .never_says("repeval resume");
    let second = advised(&refused).unwrap();
    assert_eq!(second, "run suite --model openai/gpt-5 --temperature omit");

    let before = simulator.count();
    let stopped = hosted(&project, &simulator, &format!("{second} --out cut.db"))
        .exits(3)
        .says("cut off with no text, at the cap of 48 output tokens");
    // The eighth reply is the last that lets another call start, and 16 are in flight.
    assert!(simulator.count() - before <= 23, "{}", simulator.count());
    let third = advised(&stopped).unwrap();
    assert_eq!(third, format!("{second} --max-output-tokens 8192"));

    hosted(&project, &simulator, &format!("{third} --gate success>=1"))
        .exits(0)
        .never_says("as of");
    hosted(&project, &simulator, "resume cut.db")
        .exits(0)
        .prints("60 replied");
}

#[test]
fn every_shipped_suite_runs_on_each_vendor_or_says_what_to_type() {
    type Script = fn(&Request) -> Response;
    let vendors: [(&str, Script); 5] = [
        ("openai/gpt-5", as_openai),
        ("anthropic/claude-opus-4-7", as_anthropic),
        ("gemini/gemini-2.5-flash", as_gemini),
        ("bedrock/us.anthropic.claude-opus-4-7", as_bedrock),
        ("vertex/claude-opus-4-7", as_anthropic),
    ];
    for suite in entries(&repository("suites")) {
        let project = Project::empty();
        copy_folder(&suite, &project.path("suite"));
        for (model, script) in vendors {
            let simulator = Simulator::start(script);
            let mut arguments = format!(
                "run suite --model {model} --sample 10 --repeats 1 --concurrency 2 --allow-commands"
            );
            let mut output = hosted(&project, &simulator, &arguments);
            for _ in ["output mode", "temperature", "cap"] {
                if let Some(next) = advised(&output) {
                    arguments = next;
                } else if let Some((_, keys)) = output.stderr.split_once("[[exclude]] ") {
                    let manifest = project.read("suite/suite.toml");
                    let keys = keys.replace(", ", "\n");
                    project.write("suite/suite.toml", format!("{manifest}[[exclude]]\n{keys}"));
                } else {
                    break;
                }
                output = hosted(&project, &simulator, &arguments);
            }
            let said = format!("{}: {arguments}: {}", suite.display(), output.stderr);
            assert_eq!(output.code, Some(0), "{said}");
            assert!(!output.stdout.contains("truncated"), "{said}");
        }
    }
}

#[test]
fn cut_offs_stop_no_run_that_has_an_answer_or_studies_the_cap_or_is_over() {
    let one_answers = failing_with(cut_off(), |request| request.number > 0);
    Project::new(&one_answers, 30).ok(&format!("{RUN} --concurrency 1"));

    let simulator = Simulator::start(|_| cut_off());
    Project::new(&simulator, 8).ok(RUN);

    let project = Project::new(&simulator, 40);
    let own_cap = only_condition("prompt_only") + "max_output_tokens = 16\n";
    project.manifest("", &(model("m", &simulator, "") + &own_cap));
    project.ok(RUN).prints("40 replied");
}

#[test]
fn a_model_that_is_cut_off_stops_while_the_others_go_on() {
    let silent = Simulator::start(|_| cut_off());
    let sound = always_right();
    let project = Project::new(&sound, 60);
    project.manifest("", &(model("a", &silent, "") + &model("b", &sound, "")));
    project
        .exits(3, RUN)
        .says("Stopped `a`")
        .says("--max-output-tokens 8192")
        .says("To go on: repeval resume");
    assert_eq!(sound.count(), 60);
    assert!(silent.count() < 30);
}

#[test]
fn the_flags_give_the_trials_that_the_same_settings_in_the_suite_give() {
    for temperature in ["0.0", "0.7", "1", "1.0", "'omit'"] {
        let simulator = always_right();
        let project = Project::new(&simulator, 2);
        let settings = format!("temperature = {temperature}\nmax_output_tokens = 99");
        project.manifest("", &model("m", &simulator, &settings));
        project.ok(RUN);

        let others = "temperature = 2\nmax_output_tokens = 7";
        project.manifest("", &model("m", &simulator, others));
        let temperature = temperature.trim_matches('\'');
        project.ok(&format!(
            "run suite --reuse run.db --temperature {temperature} --max-output-tokens 99"
        ));
        assert_eq!(simulator.count(), 2, "{temperature}");
    }
}

#[test]
fn a_condition_keeps_its_own_setting_and_a_bad_flag_is_refused() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    let warm = only_condition("prompt_only") + "temperature = 0.5\n";
    project.manifest("", &(model("m", &simulator, "") + &warm));
    project
        .ok(&format!("{RUN} --temperature omit"))
        .says("--temperature does not change a condition's own `temperature`");
    assert_eq!(simulator.requests()[0].json()["temperature"], json!(0.5));

    for bad in ["2.1", "-1", "NaN", "inf", "none", "0,7"] {
        project
            .exits(2, &format!("validate suite --temperature={bad}"))
            .says("a number from 0 to 2");
    }
    project.exits(2, "validate suite --max-output-tokens 0");
}

#[test]
fn a_probe_names_the_flag_and_takes_it() {
    let simulator = Simulator::start(as_anthropic);
    let project = Project::new(&simulator, 1);
    project
        .exits(3, "probe suite --samples 1")
        .prints("--temperature omit");
    project.ok("probe suite --samples 1 --temperature omit");
}

#[test]
fn validate_warns_of_known_limits_and_of_nothing_else() {
    const REFUSES: &str = "refuses a temperature of 0; pass --temperature omit";
    const REASONS: &str = "reasons within its cap of 48 output tokens";
    const IGNORES: &str = "ignores the temperature";
    const FORCED: &str = "give it force_tool = false";
    let cases: [(&str, &[&str]); 16] = [
        ("openai/gpt-4.1-mini", &[]),
        ("openai/gpt-5-chat-latest", &[]),
        ("openai/gpt-5-mini", &[REFUSES, REASONS]),
        ("openai/gpt-5 --temperature 1", &[REASONS]),
        ("openai-responses/o3 --max-output-tokens 1024", &[REFUSES]),
        ("openrouter/openai/gpt-6-sol", &[REFUSES, REASONS]),
        ("groq/openai/gpt-oss-20b", &[REASONS]),
        ("anthropic/claude-3-7-sonnet-latest", &[]),
        ("anthropic/claude-haiku-4-5", &[]),
        ("anthropic/claude-opus-4-20250514", &[]),
        ("anthropic/claude-opus-4-7", &[REFUSES]),
        ("anthropic/claude-sonnet-5-5 --temperature omit", &[FORCED]),
        ("bedrock/us.anthropic.claude-opus-4-7", &[REFUSES]),
        ("vertex/claude-opus-4-7@20260101", &[REFUSES]),
        ("gemini/gemini-2.5-flash-lite", &[]),
        ("gemini/gemini-3.6-flash", &[IGNORES, REASONS]),
    ];
    let project = Project::new(&always_right(), 1);
    project.manifest("max_output_tokens = 48", &only_condition("strict_tool"));
    for (flags, expected) in cases {
        let said = project
            .ok(&format!("validate suite --model {flags}"))
            .stderr;
        for warning in [REFUSES, REASONS, IGNORES, FORCED] {
            let is_expected = expected.contains(&warning);
            assert_eq!(said.contains(warning), is_expected, "{flags}: {said}");
        }
    }

    let without_reasoning = "
        [models.m]
        provider = 'openai'
        model = 'gpt-5.6-sol'
        params = { reasoning_effort = 'none' }
    ";
    project.manifest("max_output_tokens = 48", without_reasoning);
    project.ok("validate suite").never_says("as of");
}

#[test]
fn groq_needs_the_word_json() {
    let project = Project::new(&always_right(), 1);
    project
        .write("suite/prompt.md", "Route {{ input.text }}.\n")
        .manifest("", &only_condition("json_object"));
    project
        .ok("validate suite --model groq/x")
        .says("Groq refuses `json_object`");
}

#[test]
fn a_report_names_the_host_and_raises_no_false_alarm() {
    let simulator = Simulator::start(as_anthropic);
    let project = Project::new(&simulator, 1);
    let unlabelled: Value = json!({ "id": "t0", "input": { "text": "t0" } });
    project.write_lines("suite/tasks.jsonl", [unlabelled]);
    let arguments = format!("{RUN} --model openai/x --temperature omit");
    hosted(&project, &simulator, &arguments).exits(0);

    let report = project
        .ok("report run.db --format md")
        .prints(&format!("called at {}", simulator.base_url()))
        .never_prints("Labels are provisional");
    let mut lines = report.stdout.lines();
    let note = lines.find(|line| line.contains("at temperature zero"));
    assert!(note.unwrap().starts_with("openai/x did not"), "{note:?}");
}

#[test]
fn a_run_with_the_flags_verifies_and_unpacks() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    let flags = "--temperature omit --max-output-tokens 99";
    project.ok(&format!("{RUN} {flags}"));
    project.ok("verify run.db");
    project
        .ok("unpack run.db theirs")
        .says("the same 2 trials")
        .prints(flags);
}
