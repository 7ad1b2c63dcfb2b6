"""Answers that the owner writes in the console. They are one more document, kept in the agent's data folder."""

import csv
import io
import tempfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.documents.cutter import cut
from onrecord.documents.library import ANSWERS, ANSWERS_NAME, LABELS
from onrecord.documents.passages import Passage
from onrecord.documents.prose import prose
from onrecord.documents.sheets import questions_and_answers, read_sheet
from onrecord.errors import OnRecordError
from onrecord.retrieval.labels import MOST_LABELS
from onrecord.retrieval.terms import words
from onrecord.settings import Settings
from onrecord.store.folder import data_folder, replace_file
from onrecord.store.refusals import Wording, close_wordings
from onrecord.turn import Reply, Turn

LONGEST_QUESTION, LONGEST_ANSWER = 200, 600
"""Characters."""


@dataclass(frozen=True)
class Trial:
    """What a new call would hear."""

    question: str
    reply: Reply
    answered: bool
    """With the answer just written, at once or after a check-back."""

    @property
    def after_yes(self) -> str | None:
        return (self.reply.draft or {}).get("passage")


class Answers:
    def __init__(self, settings: Settings) -> None:
        self._language, folder = settings.language, data_folder(settings)
        self._answers, self._labels, self._lock = folder / ANSWERS, folder / LABELS, FileLock(folder / "answers.lock")

    def written(self) -> dict[str, str]:
        """By question."""
        return self._read(self._answers)

    def write(self, question: str, answer: str, wordings: Iterable[str] = ()) -> Passage:
        """Replaces any answer to the same question. `wordings` are other ways in which callers ask it."""
        # A caller may have worded the question, and in a spreadsheet these signs would start a formula.
        question, answer = " ".join(question.split()).lstrip("=+-@ "), " ".join(answer.split())
        passage = self._passage(question, answer)
        with self._lock:
            answers, labels, inherited = self._without(question)
            labels |= {" ".join(words(wording)): _quoted(passage) for wording in (*inherited, *wordings)}
            self._save(answers | {question: answer}, labels)
        return passage

    def remove(self, question: str) -> None:
        with self._lock:
            answers, labels, _ = self._without(question)
            if answers == self.written():
                raise OnRecordError(f"No answer has been written to {question!r}.")
            self._save(answers, labels)

    def labelled(self) -> list[str]:
        """The callers' wordings that lead to an answer."""
        return list(self._read(self._labels))

    def unlabel(self, wordings: Collection[str]) -> None:
        with self._lock:
            labels = self._read(self._labels)
            self._save(self.written(), {wording: labels[wording] for wording in labels if wording not in wordings})

    def _without(self, question: str) -> tuple[dict[str, str], dict[str, str], list[str]]:
        """The other answers, their labels, and the wordings that led to this question's answer."""
        answers, labels = self.written(), self._read(self._labels)
        same = [written for written in answers if words(written) == words(question)]
        quotes = {_quoted(passage) for q in same for passage in self._cut(q, answers.pop(q))[0]}
        others = {wording: quote for wording, quote in labels.items() if quote not in quotes}
        return answers, others, [wording for wording in labels if wording not in others]

    def _passage(self, question: str, answer: str) -> Passage:
        for name, text, limit in (("question", question, LONGEST_QUESTION), ("answer", answer, LONGEST_ANSWER)):
            if not words(text) or len(text) > limit or not text.isprintable():
                raise OnRecordError(f"Write the {name} in words, in up to {limit} characters.")
        passages, reasons = self._cut(question, answer)
        if reasons or not passages:
            raise OnRecordError(f"This could not be spoken: {'; '.join(reasons) or 'it holds no sentence'}. Reword it.")
        if len(passages) > 1:
            raise OnRecordError("A caller would hear only part of this. Keep it to three short sentences.")
        return passages[0]

    def _cut(self, question: str, answer: str) -> tuple[list[Passage], list[str]]:
        """As the agent will read it: its passages, and why anything is left out."""
        language = prose(self._language)
        with tempfile.TemporaryDirectory() as scratch:
            replace_file(path := Path(scratch, ANSWERS), _sheet({question: answer}))
            document = cut(ANSWERS_NAME, read_sheet(path, language), language)
        return document.passages, [left.reason for left in document.left_out]

    def _read(self, path: Path) -> dict[str, str]:
        return {r.question: r.answer for r in questions_and_answers(path, self._language)} if path.exists() else {}

    def _save(self, answers: dict[str, str], labels: dict[str, str]) -> None:
        try:
            for path, rows in ((self._answers, answers), (self._labels, dict(list(labels.items())[-MOST_LABELS:]))):
                if rows:
                    replace_file(path, _sheet(rows), 0o600)
                else:
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise OnRecordError(f"Could not write {error.filename}: {error.strerror}. Check the folder.") from error


def teach(agent: Agent, question: str, answer: str, wordings: Sequence[Wording] = ()) -> list[Trial]:
    """Writes an answer, and puts each wording to the agent. Only those that now get it leave the refused list."""
    asked = [wording.question for wording in wordings]
    passage = Answers(agent.settings).write(question, answer, asked)
    trials = {text: _trial(agent, text, passage) for text in dict.fromkeys([question, *asked])}
    close_wordings(agent.store, [wording.key for wording in wordings if trials[wording.question].answered], agent.now())
    return list(trials.values())


def _trial(agent: Agent, question: str, passage: Passage) -> Trial:
    reply = Call(agent).prepare(Turn(question)).reply  # Never committed, so it is no call in the ledger.
    return Trial(question, reply, any(sentence.source.name == passage.id for sentence in reply.sentences))


def _quoted(passage: Passage) -> str:
    return " ".join(words(passage.answer))


def _sheet(rows: dict[str, str]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([("question", "answer"), *rows.items()])
    return text.getvalue()
