"""Converts a SmolLM2 folder to the GGUF file that llama.cpp's server loads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0

# A safetensors file starts with the length of its header, in so many bytes.
LENGTH_BYTES = 8
BFLOAT16_BYTES = 2

# GGUF's name for each size, and Hugging Face's.
SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def convert(folder: Path, target: Path) -> None:
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    add_settings(writer, config)
    add_tokenizer(writer, config, folder)
    add_tensors(writer, config, folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def add_settings(writer: gguf.GGUFWriter, config: Any) -> None:
    for key, setting in SIZES.items():
        writer.add_uint32(f"llama.{key}", config[setting])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, config: Any, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    words = sorted(ids, key=lambda word: ids[word])
    special = {
        token["content"] for token in tokenizer["added_tokens"] if token["special"]
    }
    kinds = [
        gguf.TokenType.CONTROL if word in special else gguf.TokenType.NORMAL
        for word in words
    ]
    merges = [
        pair if isinstance(pair, str) else " ".join(pair)
        for pair in tokenizer["model"]["merges"]
    ]
    chat_template = read_json(folder / "tokenizer_config.json")["chat_template"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(words)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def add_tensors(writer: gguf.GGUFWriter, config: Any, path: Path) -> None:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_tensors(path):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleave_halves(weights, head_size)
        known_as = names.get_name(name, try_suffixes=[".weight"]) or name
        if weights.ndim == 1:
            writer.add_tensor(known_as, weights)
        else:
            quantized = gguf.quantize(weights, QUANTIZATION)
            writer.add_tensor(known_as, quantized, raw_dtype=QUANTIZATION)


def interleave_halves(weights: Any, head_size: int) -> Any:
    """Hugging Face rotates a head's two halves together, and llama.cpp neighbours."""
    rows_by_half = np.arange(len(weights)).reshape(-1, 2, head_size // 2)
    order = rows_by_half.transpose(0, 2, 1).ravel()
    return weights[order]


def read_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """The name and the values of each bfloat16 tensor, widened to float32."""
    content = path.read_bytes()
    data_start = LENGTH_BYTES + int.from_bytes(content[:LENGTH_BYTES], "little")
    header = json.loads(content[LENGTH_BYTES:data_start])
    header.pop("__metadata__", None)
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        count = (end - start) // BFLOAT16_BYTES
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(content, "<u2", count, offset=data_start + start)
        floats = (halves.astype("<u4") << 16).view("<f4")
        yield name, floats.reshape(entry["shape"])
