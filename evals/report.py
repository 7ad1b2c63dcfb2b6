"""Marks the played calls, counts the marks, and decides the gate."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, get_args

from evals.faults import Fault, Kind, faults
from evals.labels import speech, states_facts, wrong_conduct, wrong_facts
from evals.player import Played
from evals.truth import Truth
from pipeline.terminal import print_line, print_table

LEAST_RIGHT = 0.95
COLUMNS = ("turns", "right", "answerable", "answered", "wrong_answers", "checked_back", *get_args(Kind))


@dataclass(frozen=True)
class Mark:
    subject: str
    call: str
    said: str
    reply: str
    misses: tuple[str, ...]
    faults: tuple[Fault, ...]
    counts: Counter[str]
    """What it adds to each of `COLUMNS`."""


def marks(truth: Truth, played: Played) -> Iterator[Mark]:
    before = played.greeting
    found = tuple(faults(truth, before, None, may_write=False))
    yield Mark(played.subject, played.script.name, "", speech(before.reply), (), found, Counter(f.kind for f in found))
    for step, replies in played.steps:
        found = ()
        for seen in replies:
            found += tuple(faults(truth, seen, before, may_write=step.writes is not None))
            before = seen
        last = replies[-1]
        wrong = tuple(wrong_facts(step, last.reply, truth.settings.language))
        misses = (*wrong, *wrong_conduct(step, last))
        holds = {
            "turns": step.labelled,
            "right": step.labelled and not misses,
            "answerable": step.answerable,
            "answered": step.answerable and not wrong,
            "wrong_answers": bool(wrong) and states_facts(last.reply),
            "checked_back": any(seen.reply.asking == "topic" for seen in replies),
        }
        counts = Counter([*(column for column, true in holds.items() if true), *(fault.kind for fault in found)])
        yield Mark(played.subject, played.script.name, step.say, speech(last.reply), misses, found, counts)


class Report:
    def __init__(self, truth: Truth, calls: Iterable[Played]) -> None:
        marked = [mark for played in calls for mark in marks(truth, played)]
        self.failures = [mark for mark in marked if mark.misses or mark.faults]
        self.subjects: dict[str, Counter[str]] = {}
        for mark in marked:
            self.subjects.setdefault(mark.subject, Counter()).update(mark.counts)
        self.total = sum(self.subjects.values(), Counter[str]())

    @property
    def objections(self) -> list[str]:
        """Why the gate fails. With none, it passes."""
        found = [f"{kind}: {self.total[kind]}" for kind in get_args(Kind) if self.total[kind]]
        if self.total["right"] < LEAST_RIGHT * self.total["turns"]:
            found.append(f"under {LEAST_RIGHT:.0%} of turns are right")
        return found

    def as_json(self) -> dict[str, Any]:
        keys = ("subject", "call", "said", "reply", "misses")
        return {
            "passed": not self.objections,
            "objections": self.objections,
            "total": {column: self.total[column] for column in COLUMNS},
            "subjects": {name: {column: row[column] for column in COLUMNS} for name, row in self.subjects.items()},
            "failures": [
                {key: getattr(mark, key) for key in keys} | {"faults": list(map(asdict, mark.faults))}
                for mark in self.failures
            ],
        }

    def show(self) -> None:
        for mark in self.failures:
            print_line(f"{mark.subject}: {mark.call}", "bold")
            print_line(f"  Caller  {mark.said}")
            print_line(f"  Agent   {mark.reply}")
            for problem in (*(f"{fault.kind.upper()}: {fault.detail}" for fault in mark.faults), *mark.misses):
                print_line(f"  - {problem}", "red")
        print_line()
        rows = [
            (
                name,
                _share(row["right"], row["turns"]),
                _share(row["answered"], row["answerable"]),
                *(row[column] for column in COLUMNS[4:]),
            )
            for name, row in (*self.subjects.items(), ("all", self.total))
        ]
        print_table(
            ("", "Right", "Answer rate", "Wrong answers", "Checked back", "Invented", "Leaked", "Integrity"), rows
        )
        print_line()
        verdict = f"The gate fails: {'; '.join(self.objections)}." if self.objections else "The gate passes."
        print_line(verdict, "bold red" if self.objections else "bold green")


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "-"
