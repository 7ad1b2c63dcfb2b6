"""The judge of phrased sentences: a DeBERTa v3 entailment model, of another family than the agent's own check.

CTranslate2 has no DeBERTa, and these few lines of NumPy spare every install torch."""

import math
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from models.bert import FILES
from models.cache import prepared, published
from models.entailment import described

KINDS = ("deberta-v2",)
"""What version 3 calls itself."""

Array = NDArray[np.float32]


class Deberta:
    def __init__(self, source: str) -> None:
        folder = Path(source) if Path(source).is_dir() else prepared(source, partial(_fetch, source))
        self._config, self._entailment = described(source, folder, KINDS)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._config["max_position_embeddings"])
        self._weights = {name.removeprefix("deberta."): array for name, array in load_file(folder / FILES[-1]).items()}

    def follows(self, premise: str, claim: str) -> float:
        ids = self._tokenizer.encode(premise, claim).ids
        states = self._norm("embeddings", self._weights["embeddings.word_embeddings.weight"][ids].astype(np.float32))
        used, buckets = np.unique(self._buckets(len(ids)), return_inverse=True)
        distances = self._norm("encoder", self._weights["encoder.rel_embeddings.weight"][used].astype(np.float32))
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, distances, buckets.reshape(1, len(ids), -1))
            output = f"{layer}.attention.output"
            states = self._norm(output, states + self._linear(f"{output}.dense", attended))
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._norm(f"{layer}.output", states + self._linear(f"{layer}.output.dense", inner))
        odds = _softmax(self._linear("classifier", _gelu(self._linear("pooler.dense", states[0]))))
        return float(odds[self._entailment])

    def _buckets(self, length: int) -> NDArray[np.int64]:
        """For each pair of tokens, the row of their distance: exact when near, and logarithmic beyond."""
        span, offsets = self._config["position_buckets"], np.subtract.outer(np.arange(length), np.arange(length))
        near, farthest = span // 2, self._config["max_position_embeddings"] - 1
        far = near + np.ceil(np.log(np.maximum(abs(offsets), near) / near) / math.log(farthest / near) * (near - 1))
        rows = span + np.where(abs(offsets) <= near, offsets, np.sign(offsets) * far)
        return np.asarray(np.clip(rows, 0, 2 * span - 1), np.int64)

    def _attend(self, name: str, states: Array, distances: Array, buckets: NDArray[np.intp]) -> Array:
        """Each score adds up word against word, word against distance, and distance against word."""

        def heads(projection: str, rows: Array) -> Array:
            projected = self._linear(f"{name}.{projection}_proj", rows)
            return projected.reshape(len(rows), self._config["num_attention_heads"], -1).swapaxes(0, 1)

        queries, keys = heads("query", states), heads("key", states).swapaxes(1, 2)
        scores = queries @ keys
        scores += np.take_along_axis(queries @ heads("key", distances).swapaxes(1, 2), buckets, 2)
        scores += np.take_along_axis(heads("query", distances) @ keys, buckets, 1)
        attended: Array = _softmax(scores / math.sqrt(3 * queries.shape[-1])) @ heads("value", states)
        return attended.swapaxes(0, 1).reshape(states.shape)

    def _linear(self, name: str, rows: Array) -> Array:
        return np.asarray(rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _norm(self, name: str, rows: Array) -> Array:
        spread = np.sqrt(rows.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray((rows - rows.mean(-1, keepdims=True)) / spread * scale + shift)


def _fetch(source: str, folder: Path) -> None:
    with published(source, FILES, folder) as files:
        described(source, files, KINDS)
        for name in FILES:
            shutil.move(files / name, folder)


def _gelu(values: Array) -> Array:
    return np.asarray(values / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values))))


def _softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))
