"""The transformers that read the short list: a sentence encoder, and a cross-encoder that reads pairs."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from models.bert import SENTENCE_ENCODER, Bert
from onrecord.errors import OnRecordError
from onrecord.retrieval.encoders import Vectors, unit
from onrecord.settings import ModelSettings

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
BATCH = 32


class MiniLMReranker:
    def __init__(self, sentences: Bert, pairs: Bert) -> None:
        self._sentences, self._pairs = sentences, pairs
        self._classifier = dict(np.load(pairs.folder / "classifier.npz"))

    def encode(self, texts: Sequence[str]) -> Vectors:
        ids = [self._sentences.tokenizer.encode(text).ids for text in texts]
        batches = (self._sentences.means(ids[start : start + BATCH]) for start in range(0, len(ids), BATCH))
        return unit(np.stack(list(chain.from_iterable(batches)))) if ids else np.zeros((0, 0), np.float32)

    def relevance(self, question: str, texts: Sequence[str]) -> Vectors:
        pooled = self._pairs.pooled([(question, text) for text in texts])
        logits: Vectors = pooled @ self._classifier["weight"][0] + self._classifier["bias"][0]
        return logits


def load_reranker(settings: ModelSettings) -> MiniLMReranker:
    """`settings.reranker` replaces the cross-encoder if it has a classifier, and the sentence encoder if not."""
    named = Bert(settings.reranker, settings.device) if settings.reranker else None
    if named and (classifier := named.folder / "classifier.npz").exists():
        if (labels := len(np.load(classifier)["bias"])) != 1:
            raise OnRecordError(f"The reranker {settings.reranker} gives {labels} scores. Name one that gives 1.")
        return MiniLMReranker(Bert(SENTENCE_ENCODER, settings.device), named)
    return MiniLMReranker(named or Bert(SENTENCE_ENCODER, settings.device), Bert(CROSS_ENCODER, settings.device))
