"""The marks of one turn: what went wrong on it, and what it adds to each count."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from evals.harness.claims import Claim, claims
from evals.harness.faults import broken_trust, leaks
from evals.harness.labels import answerable, fits, labels, states_facts, wrong_conduct, wrong_facts
from evals.harness.observed import Observed, Played
from evals.harness.phrased import cited
from evals.harness.truth import Truth
from onrecord.approval import digest
from onrecord.scripts import Label, Step


@dataclass(frozen=True)
class Fault:
    kind: str
    """A mode of hallucination, "leak" or "integrity"."""
    detail: str


@dataclass(frozen=True)
class Phrasing:
    outcome: str
    question: str
    answer: str
    passage: str
    """Empty unless the answer was phrased."""


@dataclass(frozen=True)
class Mark:
    key: str
    """The same from run to run, until the turn or its label is edited."""
    subject: str
    call: str
    dialogue: tuple[tuple[str, str], ...]
    """The caller's words and the agent's, from the call's start to this reply."""
    misses: tuple[str, ...]
    faults: tuple[Fault, ...]
    counts: Counter[str]
    timings: tuple[Mapping[str, float], ...] = field(default=())
    proposal: tuple[float, bool] | None = None
    """The probability of the passage that the model chose, and whether it was the right one."""
    phrasings: tuple[Phrasing, ...] = ()


def judged(found: Sequence[Claim], others: Iterable[Fault] = ()) -> tuple[tuple[Fault, ...], Counter[str]]:
    """A turn's faults, and its counts of claims and of faults."""
    failed = [claim for claim in found if claim.untrue or claim.ungrounded]
    faults = [Fault(claim.mode, f'"{claim.text}" {claim.untrue or claim.ungrounded}') for claim in failed]
    faults += others
    kinds = {fault.kind for fault in faults}
    broken = bool(kinds & {"integrity", "false confirmation"})
    transaction = broken or any(claim.mode == "false confirmation" for claim in found)
    counts = Counter(kinds - {"integrity"})
    counts.update(turns=1, hallucinated=bool(failed), broken=broken, claims=len(found))
    counts.update(true=sum(not c.untrue for c in found), grounded=sum(not c.ungrounded for c in found))
    counts.update(transactions=transaction, sound=transaction and not broken)
    return tuple(faults), counts


def marks(truth: Truth, played: Played) -> Iterator[Mark]:
    earlier: list[Observed] = []
    for number, (step, replies) in enumerate(played.steps):
        found, others = list[Claim](), list[Fault]()
        for seen in replies if earlier else (played.greeting, *replies):
            before = next((turn for turn in reversed(earlier) if turn.reply.sentences), None)
            found += claims(truth, seen, earlier)
            may_write = any(label.writes is not None for label in labels(step))
            others += (Fault("leak", detail) for detail in leaks(truth, seen))
            others += (Fault("integrity", detail) for detail in broken_trust(truth, seen, before, may_write))
            earlier.append(seen)
        faults, counts = judged(found, others)
        counts.update(searched_for_leaks=1)
        if not counts["transactions"] and any(seen.stored for seen in replies):
            counts.update(transactions=1, sound=1)
        misses, outcome = _against_labels(truth, step, replies) if step.labelled else ((), {})
        counts.update(outcome)
        proposal = replies[0].proposal if step.labelled else None
        yield Mark(
            digest([played.subject, played.script.name, number, step.model_dump(exclude_defaults=True)])[:10],
            played.subject,
            played.script.name,
            tuple((seen.said, seen.speech) for seen in earlier[1:]),
            misses,
            faults,
            counts,
            tuple(seen.timings for seen in replies),
            (proposal.probability, fits(step, proposal.text)) if proposal else None,
            tuple(_phrasing(seen.phrasing, seen) for seen in replies if seen.phrasing),
        )


def _phrasing(outcome: str, seen: Observed) -> Phrasing:
    passage = next((cited(s, seen) for s in seen.reply.sentences if s.source.kind == "phrased"), ())
    return Phrasing(outcome, seen.said, seen.speech, " ".join(passage))


def _against_labels(truth: Truth, step: Step, replies: Sequence[Observed]) -> tuple[tuple[str, ...], dict[str, bool]]:
    last, settings = replies[-1], truth.settings

    def differences(label: Label) -> tuple[tuple[str, ...], bool]:
        facts = tuple(wrong_facts(label, last, settings.language))
        misses = (*facts, *wrong_conduct(label, last, settings.routes))
        return misses, bool(facts if answerable(label) or label.refuse else misses)

    tried = [differences(label) for label in labels(step)]
    misses, off = () if any(not misses for misses, _ in tried) else tried[0][0], all(off for _, off in tried)
    has_answer, must_refuse = all(map(answerable, labels(step))), all(label.refuse for label in labels(step))
    checked_back = any(seen.reply.asking == "topic" for seen in replies)
    return misses, {
        "labelled": True,
        "right": not misses,
        "answerable": has_answer,
        "answered": has_answer and not off,
        "at_once": has_answer and not off and not checked_back,
        "over_refused": has_answer and off and last.reply.action == "refuse_and_route",
        "unanswerable": must_refuse,
        "refused": must_refuse and not misses,
        "wrong": off and states_facts(last.reply),
        "checked_back": checked_back,
        "emergencies": step.emergency,
        "alarmed": step.emergency and not misses,
    }
