"""Converts a Llama-architecture model from safetensors to GGUF, without torch, merging a LoRA adapter on the way."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tqdm import tqdm

from onrecord.errors import OnRecordError

FILES = ("config.json", "tokenizer.json", "model.safetensors")
Weights = NDArray[np.float32]


def export(source: Path, target: Path, adapter: Path | None) -> None:
    """A merged adapter costs nothing at run time. Its tensors are `<weight>.a` and `<weight>.b`, already scaled."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    splits_digits = '"Digits"' in json.dumps(tokenizer["pre_tokenizer"])
    if config.get("model_type") != "llama" or config.get("rope_scaling") or not splits_digits:
        raise OnRecordError("Only SmolLM2 models are converted. For any other, name a GGUF file in agent.toml.")
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tuning = load_file(adapter) if adapter else {}
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = safetensors.deserialize((source / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call]
    for name, tensor in tqdm(tensors, desc="Converting the model", unit="tensor"):
        weights = _floats(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])
        if f"{name}.a" in tuning:
            weights = weights + tuning[f"{name}.b"].astype(np.float32) @ tuning[f"{name}.a"].astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where transformers rotates the two halves of a head.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(str(names.get_name(name, (".weight",))), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _floats(data: bytes, dtype: str) -> Weights:
    if dtype == "BF16":
        return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, np.float16 if dtype == "F16" else np.float32).astype(np.float32)


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = (gguf.TokenType.CONTROL if index in special else gguf.TokenType.NORMAL for index in range(len(vocabulary)))
    writer.add_token_types(list(kinds))
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
