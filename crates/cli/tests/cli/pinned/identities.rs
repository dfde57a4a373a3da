//! Ids and hashes. `--reuse`, `merge`, rescoring, a judge's stored replies and review sheets find
//! the work of earlier versions by these, so none may change.

use insta::assert_snapshot;
use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use super::pinned_project;
use crate::support::{Output, Project, RIGHT, fields};

const PROVIDERS: [&str; 12] = [
    "openai",
    "openai-responses",
    "anthropic",
    "gemini",
    "openrouter",
    "groq",
    "nanogpt",
    "azure",
    "ollama",
    "vllm",
    "llamacpp",
    "openai-compatible",
];

const BASE_URL_VARIABLES: [&str; 11] = [
    "OPENAI_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "OPENROUTER_BASE_URL",
    "GROQ_BASE_URL",
    "NANOGPT_BASE_URL",
    "AZURE_OPENAI_ENDPOINT",
    "OLLAMA_BASE_URL",
    "VLLM_BASE_URL",
    "LLAMACPP_BASE_URL",
    "OPENAI_COMPATIBLE_BASE_URL",
];

const KEY_VARIABLES: [&str; 8] = [
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GOOGLE_API_KEY",
    "OPENROUTER_API_KEY",
    "GROQ_API_KEY",
    "NANOGPT_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "TEAM",
];

const MODES: [&str; 5] = [
    "prompt_only",
    "json_object",
    "json_schema",
    "strict_tool",
    "tool_calls",
];

/// The pinned suites, with the simulator behind every provider.
struct Bench {
    project: Project,
    simulator: Simulator,
}

impl Bench {
    fn new() -> Self {
        Self {
            project: pinned_project(),
            simulator: Simulator::start(answer),
        }
    }

    /// Runs a command that makes calls. A suite's `base_url` enters its ids, so it cannot hold the
    /// simulator's port. The suites name `models.invalid`, and the simulator is the proxy for that.
    #[track_caller]
    fn call(&self, arguments: &str) {
        let arguments = format!("{arguments} --allow-commands --allow-host models.invalid");
        let address = format!("http://127.0.0.1:{}", self.simulator.port());
        let mut command = self.project.command(&arguments);
        command.env("HTTP_PROXY", &address);
        for variable in BASE_URL_VARIABLES {
            command.env(variable, &address);
        }
        for variable in KEY_VARIABLES {
            command.env(variable, "a-scripted-key");
        }
        Output::of(command.spawn().unwrap()).exits(0);
    }

    /// Runs a suite into `run.db`, in place of any earlier run.
    #[track_caller]
    fn run(&self, arguments: &str) {
        let earlier = self.project.path("run.db");
        if earlier.exists() {
            std::fs::remove_file(earlier).unwrap();
        }
        self.call(&format!("run suite/{arguments} --out run.db"));
    }

    /// Runs one task in this output mode, on every provider that has the mode.
    #[track_caller]
    fn run_in_mode(&self, mode: &str) {
        let manifest = if mode == "tool_calls" {
            self.project.read("suite/functions.toml")
        } else {
            let minimal = self.project.read("suite/minimal.toml");
            format!("{minimal}[conditions.{mode}]\noutput = '{mode}'\n")
        };
        self.project.write("suite/mode.toml", manifest);

        let mut arguments = "mode.toml".to_owned();
        for provider in PROVIDERS {
            let lacks_mode = matches!(
                (provider, mode),
                ("anthropic", "json_object") | ("ollama", "strict_tool")
            );
            if !lacks_mode {
                arguments += &format!(" --model {provider}/m");
            }
        }
        self.run(&arguments);
    }

    /// A line for each trial, in the order of running.
    fn trials(&self) -> Vec<String> {
        let trials = self.project.rows("trials");
        trials
            .iter()
            .map(|trial| fields(trial, "id model condition family task repeat"))
            .collect()
    }

    /// A line for each trial, by its model, condition and task.
    fn sorted_trials(&self) -> String {
        let mut trials = self.trials();
        trials.sort_by_key(|line| line.split_once(' ').unwrap().1.to_owned());
        trials.join("\n")
    }

    /// A line for each row of a query of one column.
    fn select(&self, sql: &str) -> String {
        let database = self.project.database();
        let mut statement = database.prepare(sql).unwrap();
        let rows = statement.query_map([], |row| row.get(0)).unwrap();
        let lines: Vec<String> = rows.map(Result::unwrap).collect();
        lines.join("\n")
    }

    fn scorings(&self) -> String {
        self.select(
            "SELECT format('%s\n  scoring  %s\n  verifier %s\n  labels   %s\n  basis    %s',
                           name, hash, verifier_hash, labels_hash, basis)
             FROM scoring ORDER BY id",
        )
    }

    fn questions(&self) -> String {
        self.select(
            "SELECT format('judge %s question %s', judge, question)
             FROM call WHERE judge IS NOT NULL ORDER BY judge, question",
        )
    }

    /// The ids on a review sheet, in its order.
    fn sheet_ids(&self, flags: &str) -> Vec<String> {
        let sheet = self.project.ok(&format!("review export run.db {flags}"));
        let mut reader = csv::Reader::from_reader(sheet.stdout.as_bytes());
        reader
            .records()
            .map(|row| row.unwrap()[0].to_owned())
            .collect()
    }

    /// Imports a sheet that gives these verdicts to the first of the `ids`.
    fn review(&self, ids: &[String], verdicts: &[&str], flags: &str) {
        let mut sheet = "id,verdict,note\n".to_owned();
        for (id, verdict) in ids.iter().zip(verdicts) {
            sheet += &format!("{id},{verdict},scripted\n");
        }
        self.project.write("sheet.csv", sheet);
        let import = format!("review import run.db sheet.csv --allow-commands {flags}");
        self.project.ok(&import);
    }
}

fn answer(request: &Request) -> Response {
    if request.body.contains("Rubric:") {
        let verdicts = json!({ "/customer": "right", "/team": "right", "/topics/*": "right" });
        return request.reply(json!({ "reason": "Scripted.", "fields": verdicts }));
    }
    if request.body.contains("weather_forecast") {
        return request.call_tools(&[("weather_forecast", json!({ "city": "Oslo" }))]);
    }
    request.reply(RIGHT)
}

#[test]
fn trials_of_every_provider_and_mode() {
    let bench = Bench::new();
    let mut listings = Vec::new();
    for mode in MODES {
        bench.run_in_mode(mode);
        listings.push(bench.sorted_trials());
    }
    assert_snapshot!(listings.join("\n\n"));
}

/// An id stands for what is sent, so under one id that must stay the same too.
#[test]
fn requests_of_every_provider_and_mode() {
    let bench = Bench::new();
    let mut listings = Vec::new();
    for mode in MODES {
        bench.run_in_mode(mode);
        let sql = "SELECT format('%s %s %s', condition, model, request) FROM calls ORDER BY model";
        listings.push(bench.select(sql));
    }
    assert_snapshot!(listings.join("\n\n"));
}

#[cfg(feature = "local")]
#[test]
fn trials_of_the_embedded_model() {
    let bench = Bench::new();
    let minimal = bench.project.read("suite/minimal.toml");
    let manifest = format!(
        "max_output_tokens = 2\n{minimal}[conditions]\n\
         prompt_only = {{ output = 'prompt_only' }}\n\
         json_object = {{ output = 'json_object' }}\n\
         json_schema = {{ output = 'json_schema' }}\n"
    );
    bench.project.write("suite/local.toml", manifest);
    bench.run("local.toml --model local/suite/tiny");

    // The weights' revision is a part of the ids, and none of the suite's hash.
    let suite_hash = bench.select("SELECT suite_hash FROM run");
    assert_snapshot!(format!("suite {suite_hash}\n{}", bench.sorted_trials()));
}

#[test]
fn trials_of_each_setting_of_a_model() {
    let bench = Bench::new();
    bench.run("models.toml");
    assert_snapshot!(bench.sorted_trials());
}

#[test]
fn trials_of_each_setting_of_a_condition() {
    let bench = Bench::new();
    bench.run("conditions.toml --model vllm/m --capabilities suite/probes.json");
    assert_snapshot!(bench.sorted_trials());
}

#[test]
fn trials_of_schemas_adapted_to_each_platform() {
    let bench = Bench::new();
    bench.run("platforms.toml");
    assert_snapshot!(bench.sorted_trials());
}

#[test]
fn trials_of_each_kind_of_tool() {
    let bench = Bench::new();
    bench.run("tools.toml --model vllm/m");
    assert_snapshot!(bench.sorted_trials());
}

#[test]
fn trials_of_a_suite_that_sets_every_key_in_their_order() {
    let bench = Bench::new();
    bench.run("everything.toml");
    let preflight = bench.select(
        "SELECT format('%s %s %s preflight', trial, model, condition)
         FROM calls WHERE purpose = 'preflight' ORDER BY position",
    );
    assert_snapshot!(format!("{preflight}\n{}", bench.trials().join("\n")));
}

#[test]
fn suites() {
    let project = pinned_project();
    let tools = project.read("suite/tools.toml");
    let sandboxed = tools.replace(r#", sandbox = "none""#, "");
    project.write("suite/sandboxed.toml", sandboxed);
    let minimal = project.read("suite/minimal.toml");
    let clustered = format!("cluster = 'family'\n{minimal}");
    project.write("suite/clustered.toml", clustered);

    let mut listing = String::new();
    for plan in [
        "minimal.toml",
        "minimal.toml --model openai/m",
        "minimal.toml --model local/maker/m",
        "clustered.toml",
        "models.toml",
        "conditions.toml --model vllm/m",
        "conditions.toml --model vllm/m --capabilities suite/probes.json",
        "platforms.toml",
        "tools.toml",
        "sandboxed.toml",
        "functions.toml --model openai/m",
        "everything.toml",
        "everything.toml --limit 1",
        "everything.toml --repeats 3",
        "everything.toml --model direct",
    ] {
        let printed = project.ok(&format!("validate suite/{plan} --allow-commands"));
        let mut lines = printed.stdout.lines();
        let hash = lines.find_map(|line| line.strip_prefix("Hash ")).unwrap();
        listing += &format!("{hash} {plan}\n");
    }
    assert_snapshot!(listing);
}

#[test]
fn the_default_verifier_and_the_labels_of_calls() {
    let bench = Bench::new();
    bench.run("functions.toml --model openai/m");
    assert_snapshot!(bench.scorings());
}

#[test]
fn a_verifier_that_sets_every_key_and_corrected_labels() {
    let bench = Bench::new();
    bench.run("everything.toml");
    let labels = json!({ "id": "spam", "decision": "answer", "expect": { "team": "sales" } });
    bench.project.write_lines("labels.jsonl", [labels]);
    bench
        .project
        .ok("rescore run.db --allow-commands --labels tickets=labels.jsonl");
    assert_snapshot!(bench.scorings());
}

#[test]
fn a_judge_that_sets_every_key() {
    let bench = Bench::new();
    bench.run("everything.toml");
    bench.call("judge run.db --name uncalibrated");
    // A calibration holds its date, so a new one would give another hash each day.
    bench.call("judge run.db --name calibrated --calibration runs/varied.db");
    assert_snapshot!(format!("{}\n\n{}", bench.scorings(), bench.questions()));
}

#[test]
fn a_judge_with_default_settings() {
    let bench = Bench::new();
    bench.run("minimal.toml --model openai/m");
    bench.call("judge run.db --verifier suite/judge.verifier.toml");
    assert_snapshot!(format!("{}\n\n{}", bench.scorings(), bench.questions()));
}

#[test]
fn a_question_about_calls() {
    let bench = Bench::new();
    let verifier = bench.project.read("suite/judge.verifier.toml");
    let of_calls = verifier.replace("/team", "/*/arguments/city");
    bench.project.write("suite/calls.verifier.toml", of_calls);
    bench.run("functions.toml --model openai/m");
    bench.call("judge run.db --verifier suite/calls.verifier.toml");
    assert_snapshot!(bench.questions());
}

#[test]
fn review_sheets_and_the_scorings_by_them() {
    let bench = Bench::new();
    bench.run("everything.toml");
    let ids = bench.sheet_ids("--sample 5");
    let reseeded = bench.sheet_ids("--sample 5 --seed 1");

    let first = ["pass", "fail", "pass", "fail", "pass"];
    bench.review(&ids, &first, "--reviewer first --kind model");
    let second = ["fail", "pass", "pass", "fail"];
    bench.review(&ids, &second, "--reviewer second --kind person");
    bench.review(
        &ids,
        &["fail"],
        "--reviewer third --kind person --adjudicate",
    );

    assert_snapshot!(format!(
        "the suite's seed: {}\nseed 1: {}\n\n{}",
        ids.join(" "),
        reseeded.join(" "),
        bench.scorings()
    ));
}

/// Stored with each trial, and compared with those that a later version's resume adds.
#[test]
fn answers() {
    let bench = Bench::new();
    let mut hashes = Vec::new();
    for suite in ["minimal", "functions"] {
        bench.run(&format!("{suite}.toml --model openai/m"));
        let hash = bench.select("SELECT CAST(answer_hash AS TEXT) FROM trial");
        hashes.push(format!("{suite} {hash}"));
    }
    assert_snapshot!(hashes.join("\n"));
}
