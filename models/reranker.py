"""The sentence encoder that reads the short list."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.bert import Bert
from onrecord.retrieval.encoders import Vectors, unit
from onrecord.settings import ModelSettings

REMEMBERED = 10_000


class SentenceEncoder:
    def __init__(self, bert: Bert) -> None:
        # One text at a time: nothing is spent on padding, and a vector never depends on its neighbours.
        self._vector = lru_cache(REMEMBERED)(lambda text: unit(bert.means([bert.tokenizer.encode(text).ids]))[0])
        self._width = len(self._vector(""))

    def encode(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts], np.float32).reshape(len(texts), self._width)


def load_reranker(settings: ModelSettings) -> SentenceEncoder:
    """`settings.reranker` names a BERT sentence encoder, as safetensors or already converted for CTranslate2."""
    return SentenceEncoder(Bert(settings.reranker, settings.language, settings.device))
