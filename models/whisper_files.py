"""Gets a Whisper model into CTranslate2's format. A publisher's weights are converted with NumPy alone."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.cache import prepared, published
from onrecord.errors import OnRecordError

SHARED = ("tokenizer.json", "preprocessor_config.json")
NATIVE = ("model.bin", "config.json", "vocabulary.json", "vocabulary.txt")
PUBLISHED = ("model.safetensors", "config.json", "generation_config.json")

Weights = dict[str, NDArray[np.float32]]


def whisper_folder(source: str) -> Path:
    """`source` is a hub name or a folder, in CTranslate2's format or in that of Transformers."""
    if Path(source, "model.bin").is_file():
        _require(source, Path(source), "config.json", "tokenizer.json")
        return Path(source)

    def build(folder: Path) -> None:
        with published(source, [*SHARED, *NATIVE, *PUBLISHED], folder) as files:
            native = (files / "model.bin").is_file()
            # Without a tokenizer of its own, faster-whisper would fetch one at every start.
            _require(source, files, "tokenizer.json", *(["config.json"] if native else PUBLISHED))
            if not native:
                _convert(source, files, folder)
            for name in SHARED + (NATIVE if native else ()):
                if (files / name).is_file():
                    shutil.copyfile(files / name, folder / name)

    return prepared(source, build)


def _require(source: str, folder: Path, *names: str) -> None:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise OnRecordError(
            f"The recogniser {source} lacks {', '.join(missing)}. "
            "Give a Whisper model in CTranslate2 or safetensors format under [models] in agent.toml."
        )


def _convert(source: str, files: Path, folder: Path) -> None:
    """Follows `ctranslate2.converters.transformers.WhisperLoader`, which needs torch."""
    from ctranslate2.specs import WhisperSpec
    from safetensors import safe_open
    from tokenizers import Tokenizer
    from tqdm import tqdm

    config, generation = (json.loads((files / name).read_bytes()) for name in PUBLISHED[1:])
    if config.get("model_type") != "whisper":
        raise OnRecordError(f"The recogniser {source} is not a Whisper model. Try openai/whisper-base.")
    with safe_open(files / "model.safetensors", "numpy") as stored:
        names = tqdm(stored.keys(), desc=f"Converting {source}", unit="tensor")
        weights = {name.removeprefix("model."): stored.get_tensor(name).astype(np.float32) for name in names}

    spec = WhisperSpec(
        *(config[f"{side}_{n}"] for side in ("encoder", "decoder") for n in ("layers", "attention_heads"))
    )
    _fill(spec.encoder.conv1, weights, "encoder.conv1")
    _fill(spec.encoder.conv2, weights, "encoder.conv2")
    _fill_stack(spec.encoder, weights, "encoder")
    _fill_stack(spec.decoder, weights, "decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    ids = Tokenizer.from_file(str(files / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    spec.register_vocabulary(tokens + [f"<|{n * 0.02:.2f}|>" for n in range(config["vocab_size"] - len(tokens))])
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens", [])
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))


def _fill_stack(stack: Any, weights: Weights, side: str) -> None:
    stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{side}.layer_norm")
    for number, layer in enumerate(stack.layer):
        prefix = f"{side}.layers.{number}"
        _fill_attention(layer.self_attention, weights, f"{prefix}.self_attn", ("qkv", ["out"]))
        if side == "decoder":
            _fill_attention(layer.attention, weights, f"{prefix}.encoder_attn", ("q", "kv", ["out"]))
        _fill(layer.ffn.linear_0, weights, f"{prefix}.fc1")
        _fill(layer.ffn.linear_1, weights, f"{prefix}.fc2")
        _fill_norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")


def _fill_attention(attention: Any, weights: Weights, prefix: str, fused: tuple[str | list[str], ...]) -> None:
    for linear, projections in zip(attention.linear, fused, strict=True):
        _fill(linear, weights, *(f"{prefix}.{projection}_proj" for projection in projections))
    _fill_norm(attention.layer_norm, weights, f"{prefix}_layer_norm")


def _fill(linear: Any, weights: Weights, *names: str) -> None:
    matrices = [weights[f"{name}.weight"] for name in names]
    linear.weight = np.concatenate(matrices)
    # Whisper's key projection has no bias.
    biases = [weights.get(f"{name}.bias", np.zeros(len(matrices[0]), np.float32)) for name in names]
    linear.bias = np.concatenate(biases)


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
