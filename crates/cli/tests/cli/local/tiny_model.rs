//! The files of a Llama with one layer and random weights.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};

pub(super) const FILES: [&str; 4] = [
    "config.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "model.safetensors",
];

const WIDTH: usize = 32;
/// The special tokens, one token for each byte, and two rows to spare.
const VOCABULARY_SIZE: usize = 260;
const SPECIAL_TOKENS: [&str; 2] = ["<|im_start|>", "<|im_end|>"];
const TENSORS: [&str; 11] = [
    "layers.0.input_layernorm",
    "layers.0.post_attention_layernorm",
    "layers.0.self_attn.q_proj",
    "layers.0.self_attn.k_proj",
    "layers.0.self_attn.v_proj",
    "layers.0.self_attn.o_proj",
    "layers.0.mlp.gate_proj",
    "layers.0.mlp.up_proj",
    "layers.0.mlp.down_proj",
    "embed_tokens",
    "norm",
];

/// The content of one of `FILES`.
pub(super) fn content(file: &str) -> Vec<u8> {
    match file {
        "config.json" => config().to_string().into(),
        "tokenizer_config.json" => json!({ "chat_template": "<|im_start|>" })
            .to_string()
            .into(),
        "tokenizer.json" => tokenizer().to_string().into(),
        "model.safetensors" => weights(),
        _ => panic!("the model has no {file}"),
    }
}

fn config() -> Value {
    json!({
        "model_type": "llama",
        "hidden_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 200,
        "vocab_size": VOCABULARY_SIZE,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
    })
}

fn tokenizer() -> Value {
    let mut vocabulary = Map::new();
    let mut added_tokens = Vec::new();
    for token in SPECIAL_TOKENS {
        let id = vocabulary.len();
        vocabulary.insert(token.to_owned(), json!(id));
        added_tokens.push(json!({
            "id": id,
            "content": token,
            "special": true,
            "single_word": false,
            "lstrip": false,
            "rstrip": false,
            "normalized": false,
        }));
    }
    for spelling in byte_spellings() {
        let id = vocabulary.len();
        vocabulary.insert(spelling.to_string(), json!(id));
    }

    let byte_level = json!({
        "type": "ByteLevel",
        "add_prefix_space": false,
        "trim_offsets": true,
        "use_regex": true,
    });
    json!({
        "version": "1.0",
        "added_tokens": added_tokens,
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": { "type": "BPE", "vocab": vocabulary, "merges": [] },
    })
}

/// GPT-2's spelling of each byte: a visible one stands for itself, and the others take the
/// characters from U+0100 on.
fn byte_spellings() -> Vec<char> {
    let mut spare_characters = '\u{100}'..;
    let mut spellings = Vec::new();
    for byte in 0..=u8::MAX {
        let is_visible = matches!(byte, 33..=126 | 161..=172 | 174..);
        if is_visible {
            spellings.push(char::from(byte));
        } else {
            spellings.push(spare_characters.next().unwrap());
        }
    }
    spellings
}

/// A safetensors file: the length of a JSON header, the header, and the numbers.
fn weights() -> Vec<u8> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut header = Map::new();
    let mut data = Vec::new();
    for tensor in TENSORS {
        let shape = shape(tensor);
        let start = data.len();
        let size: usize = shape.iter().product();
        for _ in 0..size {
            data.extend(random.random_range(-1.0..1.0_f32).to_le_bytes());
        }
        header.insert(
            format!("model.{tensor}.weight"),
            json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }),
        );
    }
    let header = Value::Object(header).to_string();
    let header_length = (header.len() as u64).to_le_bytes();
    [&header_length, header.as_bytes(), &data].concat()
}

fn shape(tensor: &str) -> Vec<usize> {
    if tensor.ends_with("norm") {
        vec![WIDTH]
    } else if tensor.ends_with("k_proj") || tensor.ends_with("v_proj") {
        // Keys and values have half as many heads as queries.
        vec![WIDTH / 2, WIDTH]
    } else if tensor == "embed_tokens" {
        vec![VOCABULARY_SIZE, WIDTH]
    } else {
        vec![WIDTH, WIDTH]
    }
}
