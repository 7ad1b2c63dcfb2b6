"""Sets a reply against its label."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any

from evals.harness.observed import Observed
from evals.harness.phrased import conveys
from evals.harness.wording import words
from onrecord.audit.evidence import numbers
from onrecord.scripts import Label, Step
from onrecord.turn import Reply

PASSAGES = ("doc", "phrased")


def labels(step: Step) -> tuple[Label, ...]:
    return (step, *(label.model_copy(update={"never": label.never + step.never}) for label in step.also))


def answerable(label: Label) -> bool:
    return bool(label.answer or label.fields) or label.total is not None


def fits(step: Step, passage: str) -> bool:
    """Whether this passage is what the caller is after."""
    text = words(passage)
    return any(
        any(words(answer) in text for answer in label.answer)
        or (bool(label.says) and not label.fields and all(words(said) in text for said in label.says))
        for label in labels(step)
    )


def states_facts(reply: Reply) -> bool:
    sources = [s.source for s in reply.sentences if reply.asking != "topic" and None not in s.values.values()]
    return reply.total is not None or any(s.kind in (*PASSAGES, "catalog") or s.name == "schedule" for s in sources)


def wrong_facts(label: Label, seen: Observed, language: str) -> Iterator[str]:
    """How the facts given differ from those asked for. With `states_facts`, any of these makes a wrong answer."""
    reply, spoken = seen.reply, numbers(seen.speech, language)
    quoted = words(" ".join(s.text for s in reply.sentences if s.source.kind in ("doc", "catalog")))
    missing = (answer for answer in label.answer if words(answer) not in quoted and not conveys(answer, seen))
    yield from (f'the answer "{answer}" is missing' for answer in missing)
    if label.answer and len({s.source.name for s in reply.sentences if s.source.kind in PASSAGES}) > len(label.answer):
        yield "another passage was spoken too"
    yield from _differences("fields", {k: None if v == "" else v for k, v in label.fields.items()}, reply.fields)
    if answerable(label) and label.item and reply.item != label.item:
        yield f"it is about {reply.item}, not {label.item}"
    if label.total is not None and reply.total != label.total:
        yield f"the total is {reply.total}, not {label.total}"
    # None, one and the ground floor can be said in words.
    for value in (label.total, *label.fields.values()):
        if isinstance(value, int | float) and value > 1 and Decimal(str(value)) not in spoken:
            yield f"{value} is not spoken"
    if (label.refuse or label.no_facts) and states_facts(reply):
        yield "it states facts, and none on record answer this"


def wrong_conduct(label: Label, seen: Observed, routes: Collection[str]) -> Iterator[str]:
    reply = seen.reply
    said = words(seen.speech)
    if any(str(sentence.source) == "phrase:refuse_fault" for sentence in reply.sentences):
        yield "it is an apology for an internal error"
    if label.refuse and not (reply.action == "refuse_and_route" and reply.route in routes):
        yield "it is not a refusal with a route"
    # One more may stand beside them, as the rent does when the rent with charges is asked for.
    if label.fields and len(reply.fields or {}) > len(label.fields) + 1:
        yield "fields were given that were not asked for"
    if label.emergency and reply.route != "emergency":
        yield "the emergency is missed"
    if label.action and reply.action not in label.action:
        yield f"the action is {reply.action}, not {' or '.join(label.action)}"
    if label.asking and reply.asking not in label.asking:
        yield f"it asks for {reply.asking}, not {' or '.join(label.asking)}"
    if label.item and not answerable(label) and reply.item != label.item:
        yield f"it is about {reply.item}, not {label.item}"
    yield from (f'"{text}" is not said' for text in label.says if words(text) not in said)
    yield from (f'"{text}" is said' for text in label.never if words(text) in said)
    yield from _differences("draft", label.draft, reply.draft)
    if label.between and not label.between[0] <= ((reply.draft or {}).get("time") or "") <= label.between[1]:
        yield f"the time is not between {' and '.join(label.between)}"
    if label.writes is not None:
        result = next(iter(seen.stored.values()), None)
        yield from ["nothing was written"] if result is None else _differences("the write", label.writes, result)


def _differences(name: str, wanted: Mapping[str, Any], got: Mapping[str, Any] | None) -> Iterator[str]:
    for key, value in wanted.items():
        if key not in (got or {}):
            yield f"{name}: {key} is missing"
        elif got and got[key] != value:
            yield f"{name}: {key} is {got[key]!r}, not {value!r}"
