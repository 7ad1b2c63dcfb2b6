"""Asks the writer for an answer, checks it, and keeps to the deadline."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Protocol

from onrecord.language import pack
from onrecord.phrasing.checks import Rewording, states_figure
from onrecord.retrieval.terms import words
from onrecord.settings import Settings

log = logging.getLogger(__name__)

ENTAILED = 0.9
LONGEST_PASSAGE = 500
"""Characters. With a sentence of the answer, it must fit in what the entailment model reads."""
LONGEST_QUESTION = 300

Stop = Callable[[], bool]


class Writer(Protocol):
    def write(self, request: str, stop: Stop) -> str | None: ...


class Entailment(Protocol):
    def probabilities(self, premises: Sequence[str], claim: str) -> list[float]: ...


@dataclass(frozen=True)
class Attempt:
    outcome: str
    """`phrased`, or why the passage is spoken as written."""
    sentences: tuple[str, ...] = ()
    milliseconds: float | None = None
    """How long the reply waited for the writer, if it did."""

    def trace(self) -> dict[str, Any]:
        """For the ledger. A text that failed is left out, since it may repeat the caller."""
        return {"phrasing": {"outcome": self.outcome, "ms": self.milliseconds}}


class Phraser:
    """Shared by all calls. It serves one at a time, and the others do not queue: they get the passage."""

    def __init__(self, settings: Settings, writer: Writer, entailment: Entailment) -> None:
        self._language, self._deadline = settings.language, settings.phrasing.deadline_seconds
        self.writer, self.entailment = writer, entailment
        self._busy, self._thread = threading.Lock(), ThreadPoolExecutor(1, "writer")

    def word(self, question: str, passage: Sequence[str], withdrawn: Stop) -> Attempt:
        """`withdrawn` turns true if the reply is no longer wanted."""
        if states_figure(record := " ".join(passage), self._language):
            return Attempt("passage_has_figure")
        if len(record) > LONGEST_PASSAGE or len(question) > LONGEST_QUESTION:
            return Attempt("too_long")
        if not self._busy.acquire(blocking=False):
            return Attempt("busy")
        start, late = time.perf_counter(), threading.Event()
        work = self._thread.submit(self._attempt, question, passage, lambda: late.is_set() or withdrawn())
        try:
            attempt = work.result(self._deadline)
        except TimeoutError:
            late.set()
            attempt = Attempt("late")
        return replace(attempt, milliseconds=round(1000 * (time.perf_counter() - start), 1))

    def _attempt(self, question: str, passage: Sequence[str], stop: Stop) -> Attempt:
        try:
            text = self.writer.write(request(self._language, question, " ".join(passage)), stop)
            if stop():
                return Attempt("withdrawn")
            return self._checked(Rewording(self._language, question, passage, text)) if text else Attempt("unfinished")
        except Exception as error:
            log.error("An answer could not be phrased: %s", type(error).__name__)
            return Attempt("fault")
        finally:
            self._busy.release()

    def _checked(self, rewording: Rewording) -> Attempt:
        record, sentences = " ".join(rewording.passage), tuple(said.text for said in rewording.said)
        if words(" ".join(sentences)) == words(record):
            return Attempt("unchanged")
        if objection := rewording.objection():
            return Attempt(objection)
        # The model was trained on single sentences, and doubts even a quotation from a longer premise.
        scores = (self.entailment.probabilities([record, source.text], said.text) for said, source in rewording.pairs)
        return Attempt("phrased", sentences) if all(max(s) >= ENTAILED for s in scores) else Attempt("not_entailed")


def request(language: str, question: str, passage: str) -> str:
    """The question goes on one line, so that it cannot pass for a record."""
    template: str = pack(language, "phrasing")["prompt"]["request"]
    return template.format(question=" ".join(question.split()), passage=passage)


def lesson(language: str) -> list[dict[str, str]]:
    """The instructions open the first request, since some chat templates have no system role."""
    prompt, messages = pack(language, "phrasing")["prompt"], list[dict[str, str]]()
    for example in prompt["examples"]:
        asked = request(language, example["question"], example["passage"])
        messages.append({"role": "user", "content": asked if messages else f"{prompt['instructions']}\n\n{asked}"})
        messages.append({"role": "assistant", "content": example["answer"]})
    return messages
