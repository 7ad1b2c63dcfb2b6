"""Finds the few entries that might answer a question, and gathers the signals for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.figures import mask_figures
from onrecord.language import pack
from onrecord.retrieval.encoders import Embedder, Reranker
from onrecord.retrieval.floor import Signals
from onrecord.retrieval.index import Index, fused
from onrecord.retrieval.terms import lexicon


@dataclass(frozen=True)
class Candidate:
    id: str
    topic: str
    heading: str
    answer: str
    item: str | None = None
    column: str | None = None


class Search:
    def __init__(
        self,
        candidates: Sequence[Candidate],
        names: Sequence[str],
        language: str,
        embedder: Embedder,
        reranker: Reranker,
    ) -> None:
        self._candidates, self._lexicon, self._reranker = candidates, lexicon(language), reranker
        mask = pack(language, "figures")["mask"]
        texts = [mask_figures(f"{c.heading} {c.answer}", language).replace(mask, "") for c in candidates]
        self._index = Index(texts, [self._lexicon.terms(t) for t in texts], embedder)
        self._name = {t for n in names for t in self._lexicon.terms(n)}

    def signals(self, question: str, extra: Sequence[Candidate] = ()) -> list[tuple[Candidate, Signals]]:
        terms = [t for t in self._lexicon.terms(question) if t not in self._name]
        short = [self._candidates[i] for i in fused(self._index.scores(question, self._lexicon.broadened(terms)), 4)]
        short += extra[:4]
        if not short or not terms:
            return []
        texts = [f"{c.heading} {c.answer}" for c in short]
        vectors = self._reranker.encode([question, *texts])
        relevance = self._reranker.relevance(question, texts)
        found = []
        for n, (candidate, text) in enumerate(zip(short, texts, strict=True)):
            own = set(self._lexicon.terms(text))
            coverage = float(np.mean([t in own or self._lexicon.kinds.get(t) in own for t in terms]))
            rival = any(t not in own and self._lexicon.rivals.get(t, set()) & own for t in terms)
            found.append(
                (
                    candidate,
                    {
                        "bias": 1.0,
                        "meaning": float(vectors[0] @ vectors[n + 1]),
                        "coverage": coverage,
                        "relevance": float(relevance[n]),
                        "rival": float(rival),
                    },
                )
            )
        return found
