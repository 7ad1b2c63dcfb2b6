"""BERT encoders on CTranslate2, converted from the publisher's safetensors with no torch."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import EmbeddingsMerge
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from models.cache import prepared, published
from models.device import require_device
from models.vocabulary import is_unigram, prune, read_tokenizer
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.retrieval.encoders import Vectors

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MOST_TOKENS = 96
WORDS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, source: str | None, language: str, device: str = "cpu") -> None:
        """With no `source`, it is the language's own sentence encoder."""
        require_device(device)
        source = source or pack(language, "models")["encoder"]
        self.folder = Path(source)
        if not (self.folder / "model.bin").exists():
            self.folder = prepared(f"{cached_name(source, language)}-ct2", partial(_convert, source, language))
        self.tokenizer = load_tokenizer(self.folder, MOST_TOKENS)
        # With one thread there is no pool to go on spinning while the recogniser or the decider needs the cores.
        self._encoder = ctranslate2.Encoder(str(self.folder), device=device, intra_threads=1)

    def means(self, sequences: Sequence[list[int]]) -> Vectors:
        """The mean of the last layer over each sequence of token ids."""
        output = self._encoder.forward_batch(list(sequences), token_type_ids=[[0] * len(ids) for ids in sequences])
        states = as_array(output.last_hidden_state)
        return np.stack([state[: len(ids)].mean(axis=0) for state, ids in zip(states, sequences, strict=True)])


def load_tokenizer(folder: Path, most_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    return tokenizer


def as_array(storage: Any) -> Vectors:
    if storage.device != "cpu":
        storage = storage.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return np.array(storage, dtype=np.float32)


def cached_name(source: str, language: str) -> str:
    """What is made from a model differs by language where its vocabulary is pruned."""
    return f"{source}-{language}" if "alphabet" in pack(language, "models") else source


def _convert(source: str, language: str, folder: Path) -> None:
    suited = pack(language, "models")
    with published(source, FILES, folder) as files:
        if missing := [name for name in FILES if not (files / name).exists()]:
            raise OnRecordError(f"The model {source} has no {missing[0]}. Name a BERT model with {', '.join(FILES)}.")
        config = json.loads((files / "config.json").read_text(encoding="utf-8"))
        if (kind := (config.get("model_type"), config.get("hidden_act"))) != ("bert", "gelu"):
            raise OnRecordError(f"The model {source} is {kind}, not ('bert', 'gelu'). Name a BERT model, like MiniLM.")
        weights = {
            name.removeprefix("bert."): array.astype(np.float32, copy=False)
            for name, array in load_file(files / "model.safetensors").items()
        }
        if "classifier.weight" in weights:
            raise OnRecordError(
                f"The model {source} is a classifier. Name a sentence encoder, like {suited['encoder']}."
            )
        save_encoder(config, weights, read_tokenizer(files), suited.get("alphabet"), folder)


def save_encoder(
    config: dict[str, Any], weights: dict[str, Vectors], tokenizer: dict[str, Any], alphabet: str | None, folder: Path
) -> None:
    """As int8, and with only the tokens of `alphabet`, if one is given and the vocabulary is a multilingual one."""
    if alphabet and is_unigram(tokenizer):
        kept = prune(tokenizer, alphabet)
        weights[WORDS], config["vocab_size"] = weights[WORDS][kept], len(kept)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    spec = specification(config, weights)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))


def specification(config: dict[str, Any], weights: dict[str, Vectors]) -> Any:
    def linear(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = (np.concatenate([weights[f"{n}.{p}"] for n in names]) for p in ("weight", "bias"))

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights[WORDS]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        linear(layer.self_attention.linear[0], *(f"{name}.attention.self.{p}" for p in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    # The encoder is given token ids, so only the size of its vocabulary matters.
    model.register_vocabulary([str(token) for token in range(config["vocab_size"])])
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    return model
