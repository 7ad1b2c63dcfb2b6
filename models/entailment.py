"""A model that judges whether one text follows from another."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from models.bert import FILES
from models.cache import prepared, published
from models.roberta import KINDS, Classifier, save_classifier
from onrecord.errors import OnRecordError

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
MOST_TOKENS = 256


class Entailment:
    def __init__(self, source: str = MODEL) -> None:
        self._classifier = Classifier(prepared(f"{source}-nli", partial(_convert, source)), MOST_TOKENS)

    def probabilities(self, premises: Sequence[str], claim: str) -> list[float]:
        """For each premise, how likely it is that the claim follows from it."""
        odds = np.exp(self._classifier.logits([(premise, claim) for premise in premises]))
        return [float(row[self._classifier.head["entailment"]] / row.sum()) for row in odds]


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
    with published(source, FILES, folder) as files:
        config, label = described(source, files, KINDS)
        save_classifier(files, config, folder, entailment=label)
