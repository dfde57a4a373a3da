//! The embedded engine, on a tiny model with random weights. `.ci/run` tries the real one.

use std::collections::BTreeSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use repeval_simulator::{Response, Simulator};
use serde_json::{Map, Value, json};

use crate::support::*;

const WIDTH: usize = 32;
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn files() -> [(&'static str, Vec<u8>); 4] {
    let config = json!({
        "model_type": "llama", "hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2,
        "max_position_embeddings": 200, "vocab_size": 260, "rms_norm_eps": 1e-5, "rope_theta": 10000,
    });
    let settings = json!({ "chat_template": "<|im_start|>" });
    let text = |value: Value| value.to_string().into_bytes();
    [
        ("config.json", text(config)),
        ("tokenizer_config.json", text(settings)),
        ("tokenizer.json", text(tokenizer())),
        ("model.safetensors", tensors()),
    ]
}

/// One token for each byte, in GPT-2's spelling.
fn tokenizer() -> Value {
    let (special, mut spare) = (["<|im_start|>", "<|im_end|>"], 256..);
    let spelled = (0..256).map(|byte| {
        if matches!(byte, 33..=126 | 161..=172 | 174..) {
            byte
        } else {
            spare.next().unwrap()
        }
    });
    let words = special
        .map(str::to_owned)
        .into_iter()
        .chain(spelled.map(|code| char::from_u32(code).unwrap().to_string()));
    let added = |(content, id)| json!({ "id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false });
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true });
    json!({
        "version": "1.0", "added_tokens": special.into_iter().zip(0..).map(added).collect::<Vec<_>>(), "pre_tokenizer": bytes, "decoder": bytes,
        "model": { "type": "BPE", "vocab": words.zip(0..).map(|(word, id)| (word, json!(id))).collect::<Map<_, _>>(), "merges": [] },
    })
}

fn tensors() -> Vec<u8> {
    let layer = [
        "input_layernorm",
        "post_attention_layernorm",
        "self_attn.q_proj",
        "self_attn.k_proj",
        "self_attn.v_proj",
        "self_attn.o_proj",
        "mlp.gate_proj",
        "mlp.up_proj",
        "mlp.down_proj",
    ];
    let (mut header, mut data, mut random) = (Map::new(), Vec::new(), ChaCha8Rng::seed_from_u64(0));
    for name in layer
        .map(|part| format!("layers.0.{part}"))
        .into_iter()
        .chain(["embed_tokens".into(), "norm".into()])
    {
        let shape = match &name {
            name if name.ends_with("norm") => vec![WIDTH],
            name if name.ends_with("k_proj") || name.ends_with("v_proj") => vec![WIDTH / 2, WIDTH],
            name => vec![if name == "embed_tokens" { 260 } else { WIDTH }, WIDTH],
        };
        let start = data.len();
        data.extend(
            (0..shape.iter().product())
                .flat_map(|_: usize| random.random_range(-1.0..1.0_f32).to_le_bytes()),
        );
        header.insert(
            format!("model.{name}.weight"),
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }),
        );
    }
    let header = Value::Object(header).to_string();
    [
        &(header.len() as u64).to_le_bytes(),
        header.as_bytes(),
        &data,
    ]
    .concat()
}

fn project(tasks: usize) -> Project {
    let project = Project::new(&always_right(), tasks);
    project.write(
        "suite/schema.json",
        SCHEMA.replace(r#","about":{"type":"string"}"#, ""),
    );
    project.manifest(
        "max_output_tokens = 30",
        "[conditions.free]\noutput = 'prompt_only'\n[conditions.held]\noutput = 'json_schema'",
    );
    project
}

fn with_folder(tasks: usize) -> Project {
    let project = project(tasks);
    for (name, bytes) in files() {
        project.write(&format!("tiny/{name}"), bytes);
    }
    project
}

#[test]
fn the_schema_is_enforced_the_prefix_is_reused_and_repeats_agree() {
    let project = with_folder(2);
    project.ok("run suite --out run.db --model local/tiny --repeats 2 --budget 0");
    assert_eq!(
        project.query::<String>(
            "SELECT group_concat(DISTINCT condition || ' ' || structure) FROM (SELECT * FROM trials ORDER BY condition)"
        ),
        "free fail,held pass"
    );
    assert_eq!(
        project
            .rows("trials")
            .iter()
            .map(|trial| fields(trial, "condition task text"))
            .collect::<BTreeSet<_>>()
            .len(),
        4
    );
    assert!(project.count("calls WHERE cache_read_tokens >= 32") >= 6);
    assert_eq!(
        project.count("calls WHERE cost_usd = '0' AND fingerprint LIKE 'sha256:%'"),
        8
    );
}

#[test]
fn what_the_engine_cannot_serve_fails_only_its_trial() {
    let project = with_folder(1);
    project.write(
        "suite/schema.json",
        r#"{"type": "array", "uniqueItems": true}"#,
    );
    project.write_lines(
        "suite/tasks.jsonl",
        [("short", 1), ("long", 300)]
            .map(|(id, length)| json!({ "id": id, "input": { "text": "x".repeat(length) } })),
    );
    project.ok("run suite --out run.db --model local/tiny");
    assert_eq!(
        project
            .count("findings WHERE cause = 'request_rejected' AND task = 'long' AND message LIKE '%context holds 200'"),
        1
    );
    assert_eq!(
        project.count("findings WHERE cause = 'request_rejected' AND message LIKE '%uniqueItems%'"),
        2
    );
    assert_eq!(project.count("trials WHERE status = 'replied'"), 1);
}

#[test]
fn another_architecture_and_broken_weights_get_clear_errors() {
    let (project, run) = (with_folder(1), "run suite --model local/tiny");
    project
        .write("tiny/model.safetensors", "junk")
        .exits(2, run)
        .says("model.safetensors");
    project
        .edit("tiny/config.json", "llama", "gpt2")
        .exits(2, run)
        .says("its architecture is `gpt2`")
        .says("Ollama");
    project
        .exits(2, "run suite --model local/nowhere")
        .says("neither a folder nor a Hugging Face id");
}

#[test]
fn a_download_is_checked_goes_on_where_it_broke_and_is_made_once() {
    let downloads = std::sync::atomic::AtomicUsize::new(0);
    let hub = Simulator::start(move |request| {
        let (_, bytes) = files()
            .into_iter()
            .find(|(name, _)| request.path.ends_with(&format!("/{name}")))
            .unwrap();
        let whole = Response::raw(200, bytes.clone())
            .header("etag", &format!("\"{}\"", repeval_core::sha256(&bytes)))
            .header("x-repo-commit", COMMIT);
        if request.method == "HEAD" || !request.path.ends_with("safetensors") {
            return whole;
        }
        match downloads.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
            0 => Response::raw(200, "tampered"),
            1 => whole.cut_short(),
            _ => Response::raw(
                206,
                &bytes[request
                    .header("range")
                    .unwrap()
                    .trim_matches(|c: char| !c.is_ascii_digit())
                    .parse()
                    .unwrap()..],
            ),
        }
    });
    let project = project(1);
    let run = |flags| {
        let mut command = project.command(&format!("run suite --model local/maker/tiny {flags}"));
        Output::of(
            command
                .env("HF_ENDPOINT", format!("http://127.0.0.1:{}", hub.port()))
                .spawn()
                .unwrap(),
        )
    };
    run("")
        .exits(2)
        .says("does not have the checksum")
        .says("--model local/FOLDER");
    run("").exits(2).says("the download failed");
    run("--out run.db").exits(0);
    let requests = hub.count();
    run("").exits(0);
    assert_eq!(hub.count(), requests);
    assert!(
        project
            .path(&format!(
                ".cache/huggingface/hub/models--maker--tiny/snapshots/{COMMIT}/model.safetensors"
            ))
            .is_file()
    );
    assert_eq!(
        project.query::<String>("SELECT experiment ->> '$.models[0].revision' FROM run"),
        COMMIT
    );
}
