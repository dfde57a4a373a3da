//! The embedded engine, on a tiny model with random weights. `.ci/run` tries the real one.

mod tiny_model;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::json;

use crate::support::*;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn project(tasks: usize) -> Project {
    // Random weights would never end a free string.
    let schema = SCHEMA.replace(r#","about":{"type":"string"}"#, "");
    let conditions = "
        [conditions.free]
        output = 'prompt_only'

        [conditions.held]
        output = 'json_schema'
    ";
    let project = Project::new(&always_right(), tasks);
    project
        .write("suite/schema.json", schema)
        .manifest("max_output_tokens = 30", conditions);
    project
}

/// It has the model in the folder `tiny`.
fn project_with_model(tasks: usize) -> Project {
    let project = project(tasks);
    for file in tiny_model::FILES {
        project.write(&format!("tiny/{file}"), tiny_model::content(file));
    }
    project
}

#[test]
fn the_schema_is_enforced_the_prefix_is_reused_and_repeats_agree() {
    let project = project_with_model(2);
    project.ok("run suite --out run.db --model local/tiny --repeats 2 --budget 0");

    let structure: String = project.query(
        "SELECT group_concat(DISTINCT condition || ' ' || structure)
         FROM (SELECT * FROM trials ORDER BY condition)",
    );
    assert_eq!(structure, "free fail,held pass");

    let replies = fields_of_each(&project.rows("trials"), "condition task text");
    assert_eq!(BTreeSet::from_iter(replies).len(), 4);

    assert!(project.count("calls WHERE cache_read_tokens >= 32") >= 6);
    assert_eq!(
        project.count("calls WHERE cost_usd = '0' AND fingerprint LIKE 'sha256:%'"),
        8
    );
}

#[test]
fn a_reply_is_the_same_in_any_company_and_on_any_number_of_threads() {
    let project = project_with_model(9);
    let replies = |run: &str, concurrency: u32, threads: &str| {
        let command =
            format!("run suite --out {run} --model local/tiny --concurrency {concurrency}");
        project
            .with_variable("RAYON_NUM_THREADS", threads, &command)
            .exits(0);
        let trials = project.ok(&format!("export {run} --table trials --format jsonl"));
        fields_of_each(&trials.lines(), "condition task text")
    };
    let one_by_one = replies("alone.db", 1, "1");
    assert_eq!(one_by_one.len(), 18);
    assert_eq!(replies("together.db", 8, "3"), one_by_one);
}

#[test]
fn at_a_temperature_repeats_differ_and_a_seed_gives_them_again() {
    let project = project_with_model(1);
    let settings = "max_output_tokens = 8\ntemperature = 2\nsample_seed = 7\nrepeats = 3";
    project.manifest(settings, "");
    let replies = |run: &str| {
        project.ok(&format!("run suite --out {run} --model local/tiny"));
        let trials = project
            .ok(&format!("export {run} --table trials --format jsonl"))
            .lines();
        fields_of_each(&trials, "text")
    };
    let first = replies("first.db");
    assert_eq!(BTreeSet::from_iter(&first).len(), 3);
    assert_eq!(replies("second.db"), first);
}

#[test]
fn what_the_engine_cannot_serve_fails_only_its_trial() {
    let tasks = [
        json!({ "id": "short", "input": { "text": "x" } }),
        json!({ "id": "long", "input": { "text": "x".repeat(300) } }),
    ];
    let project = project_with_model(1);
    project
        .write(
            "suite/schema.json",
            r#"{"type": "array", "uniqueItems": true}"#,
        )
        .write_lines("suite/tasks.jsonl", tasks);
    project.ok("run suite --out run.db --model local/tiny");

    let rejections = |filter: &str| {
        project.count(&format!(
            "findings WHERE cause = 'request_rejected' AND {filter}"
        ))
    };
    assert_eq!(
        rejections("task = 'long' AND message LIKE '%context holds 200'"),
        1
    );
    assert_eq!(rejections("message LIKE '%uniqueItems%'"), 2);
    assert_eq!(project.count("trials WHERE status = 'replied'"), 1);
}

#[test]
fn another_architecture_and_broken_weights_get_clear_errors() {
    let project = project_with_model(1);
    let run = "run suite --model local/tiny";

    project.edit("tiny/config.json", "260", "261");
    project
        .exits(2, run)
        .says("`model.embed_tokens.weight` does not have the shape");

    project.write("tiny/model.safetensors", "junk");
    project.exits(2, run).says("model.safetensors");

    project.edit("tiny/config.json", "llama", "gpt2");
    project
        .exits(2, run)
        .says("its architecture is `gpt2`")
        .says("Ollama");

    project
        .exits(2, "run suite --model local/nowhere")
        .says("neither a folder nor a Hugging Face id");
}

/// Serves the tiny model as Hugging Face does. The first download of the weights has other bytes,
/// the second breaks off, and the third must ask for the rest.
fn unreliable_hub() -> Simulator {
    let downloads = AtomicUsize::new(0);
    Simulator::start(move |request| {
        let (_, file) = request.path.rsplit_once('/').unwrap();
        let content = tiny_model::content(file);
        let etag = format!("\"{}\"", repeval_core::sha256(&content));
        let whole = Response::raw(200, content.clone())
            .header("etag", &etag)
            .header("x-repo-commit", COMMIT);
        if request.method == "HEAD" || file != "model.safetensors" {
            return whole;
        }
        let earlier_downloads = downloads.fetch_add(1, Ordering::SeqCst);
        match earlier_downloads {
            0 => Response::raw(200, "tampered"),
            1 => whole.cut_short(),
            _ => Response::raw(206, &content[range_start(request)..]),
        }
    })
}

/// The 7 of `Range: bytes=7-`.
fn range_start(request: &Request) -> usize {
    let range = request.header("range").unwrap();
    let start = range.trim_start_matches("bytes=").trim_end_matches('-');
    start.parse().unwrap()
}

#[test]
fn a_download_is_checked_goes_on_where_it_broke_and_is_made_once() {
    let hub = unreliable_hub();
    let project = project(1);
    let run = |flags| {
        let arguments = format!("run suite --model local/maker/tiny {flags}");
        project.with_variable("HF_ENDPOINT", origin(&hub), &arguments)
    };
    run("")
        .exits(2)
        .says("does not have the checksum")
        .says("--model local/FOLDER");
    run("").exits(2).says("the download failed");
    run("--out run.db").exits(0);

    let requests_so_far = hub.count();
    run("").exits(0);
    assert_eq!(hub.count(), requests_so_far);

    let snapshots = project.path(".cache/huggingface/hub/models--maker--tiny/snapshots");
    assert!(snapshots.join(COMMIT).join("model.safetensors").is_file());
    let revision: String = project.query("SELECT experiment ->> '$.models[0].revision' FROM run");
    assert_eq!(revision, COMMIT);
}
