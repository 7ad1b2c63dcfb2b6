"""The owner's labelled questions: other ways to ask for a passage, and questions that no passage answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from onrecord.documents.sheets import questions_and_answers
from onrecord.errors import OnRecordError
from onrecord.retrieval.search import Candidate
from onrecord.retrieval.terms import words

MOST_LABELS = 2_000
UNANSWERED = ""
"""The id of a question that the owner marked as having no answer."""


@dataclass(frozen=True)
class Label:
    question: str
    answers: tuple[str, ...]
    """Words quoted from each passage that answers it."""

    def matching(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return [candidate for candidate in candidates if any(quote in _run(candidate.answer) for quote in self.answers)]


def read_labels(path: Path, language: str) -> list[Label]:
    rows = questions_and_answers(path, language)
    if len(rows) > MOST_LABELS:
        raise OnRecordError(f"it has {len(rows):,} rows, and the limit is {MOST_LABELS:,}. Remove some.")
    return [Label(row.question, tuple(_run(q) for q in row.answer.split("|") if words(q))) for row in rows]


@lru_cache(100_000)
def _run(text: str) -> str:
    return f" {' '.join(words(text))} "
