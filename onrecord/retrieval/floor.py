"""The probability that a passage answers a question, from the signals that retrieval gathered."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Signals = Mapping[str, float]
COEFFICIENTS = Path(__file__).with_name("floor.json")


@dataclass(frozen=True)
class Floor:
    weights: Mapping[str, float]

    @classmethod
    def default(cls) -> "Floor":
        return cls(json.loads(COEFFICIENTS.read_text(encoding="utf-8")))

    def probabilities(self, candidates: Sequence[Signals]) -> list[float]:
        logits = np.array([sum(w * signals[name] for name, w in self.weights.items()) for signals in candidates])
        return [float(p) for p in 1 / (1 + np.exp(-logits))]
