"""What retrieval needs of its models."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit row for each text."""


class Reranker(Encoder, Protocol):
    def relevance(self, question: str, passage: str) -> float:
        """A cross-encoder's log odds that the passage answers the question."""


def unit(rows: Vectors) -> Vectors:
    lengths: Vectors = np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return rows / lengths
