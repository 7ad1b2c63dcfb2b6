"""A model that judges whether one text follows from another."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from models.bert import FILES, as_array, specification
from models.cache import prepared, published
from onrecord.errors import OnRecordError

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
MOST_TOKENS = 256
POSITIONS = "embeddings.position_embeddings.weight"


class Entailment:
    def __init__(self, source: str = MODEL) -> None:
        folder = prepared(f"{source}-nli", partial(_convert, source))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._encoder = ctranslate2.Encoder(str(folder), intra_threads=1)
        self._head = dict(np.load(folder / "head.npz"))

    def probabilities(self, premises: Sequence[str], claim: str) -> list[float]:
        """For each premise, how likely it is that the claim follows from it."""
        pairs, head = [self._tokenizer.encode(premise, claim).ids for premise in premises], self._head
        output = self._encoder.forward_batch(pairs, token_type_ids=[[0] * len(ids) for ids in pairs])
        hidden = np.tanh(as_array(output.last_hidden_state)[:, 0] @ head["dense.weight"].T + head["dense.bias"])
        odds = np.exp(hidden @ head["out_proj.weight"].T + head["out_proj.bias"])
        return [float(row[head["entailment"]] / row.sum()) for row in odds]


def described(source: str, files: Path, kinds: Sequence[str]) -> tuple[dict[str, Any], int]:
    """A published model's configuration, and which of its labels means entailment."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        config = json.loads((files / "config.json").read_text(encoding="utf-8"))
        labels = {name.lower(): int(number) for name, number in config["label2id"].items()}
        if config["model_type"] in kinds and all((files / name).is_file() for name in FILES):
            return config, labels["entailment"]
    raise OnRecordError(
        f"{source} cannot judge entailment here. Under [phrasing] in agent.toml, name a {' or '.join(kinds)} "
        f'classifier with an "entailment" label and the files {", ".join(FILES)}.'
    )


def _convert(source: str, folder: Path) -> None:
    """RoBERTa is BERT, but that it counts positions from after its padding token."""
    with published(source, FILES, folder) as files:
        config, label = described(source, files, ("roberta", "xlm-roberta"))
        weights = {name.removeprefix("roberta."): array for name, array in load_file(files / FILES[-1]).items()}
        shutil.copyfile(files / "tokenizer.json", folder / "tokenizer.json")
    weights[POSITIONS] = weights[POSITIONS][config["pad_token_id"] + 1 :]
    head = {name.removeprefix("classifier."): array for name, array in weights.items() if "classifier." in name}
    np.savez(folder / "head.npz", allow_pickle=False, entailment=label, **head)
    spec = specification(config, weights)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
