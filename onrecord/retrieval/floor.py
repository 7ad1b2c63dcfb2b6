"""Linear models over retrieval's signals: they order the short list, and give the first a probability."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from onrecord.language import pack

Signals = Mapping[str, float]

DOUBTS = ("rival", "in_passing")
"""Signals that leave a passage at even odds at best, however alike the rest of the words are."""
CLEARLY_HEARD = 0.6
"""Below this confidence of the recogniser's, the probability falls in proportion."""


@dataclass(frozen=True)
class Floor:
    order: Mapping[str, float]
    odds: Mapping[str, float]
    review: Mapping[str, float] = field(default_factory=dict)
    """Orders the best few again, with the cross-encoder's `relevance`. Empty in a language that has none."""

    @classmethod
    def fitted(cls, language: str) -> Floor:
        return cls(**pack(language, "floor"))

    def score(self, signals: Signals) -> float:
        return _sum(self.review if "relevance" in signals else self.order, signals)

    def probability(self, signals: Signals, confidence: float = 1.0) -> float:
        probability = 1 / (1 + math.exp(-_sum(self.odds, {**signals, "bias": 1})))
        ceiling = 0.5 if any(signals[name] for name in DOUBTS) else 1
        return min(probability, ceiling) * min(max(confidence, 0) / CLEARLY_HEARD, 1)


def _sum(weights: Mapping[str, float], signals: Signals) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())
