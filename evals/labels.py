"""Sets a reply against its label."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from evals.player import Observed
from evals.suite import Step
from evals.truth import words
from onrecord.audit.evidence import numbers
from onrecord.turn import Reply


def speech(reply: Reply) -> str:
    return " ".join(sentence.text for sentence in reply.sentences)


def states_facts(reply: Reply) -> bool:
    passages = reply.asking != "topic" and any(sentence.source.kind == "doc" for sentence in reply.sentences)
    return passages or bool(reply.fields) or reply.total is not None


def wrong_facts(step: Step, reply: Reply, language: str) -> Iterator[str]:
    """How the facts given differ from those asked for. With `states_facts`, any of these makes a wrong answer."""
    spoken = numbers(speech(reply), language)
    quoted = words(" ".join(s.text for s in reply.sentences if s.source.kind in ("doc", "catalog")))
    yield from (f'the answer "{answer}" is missing' for answer in step.answer if words(answer) not in quoted)
    if step.answer and len({s.source for s in reply.sentences if s.source.kind == "doc"}) > len(step.answer):
        yield "another passage was spoken too"
    yield from _differences("fields", {k: None if v == "" else v for k, v in step.fields.items()}, reply.fields)
    # One more may stand beside them, as the rent does when the rent with charges is asked for.
    if step.fields and len(reply.fields or {}) > len(step.fields) + 1:
        yield "fields were given that were not asked for"
    if step.answerable and step.item and reply.item != step.item:
        yield f"it is about {reply.item}, not {step.item}"
    if step.total is not None and reply.total != step.total:
        yield f"the total is {reply.total}, not {step.total}"
    # None, one and the ground floor can be said in words.
    for value in (step.total, *step.fields.values()):
        if isinstance(value, int | float) and value > 1 and Decimal(str(value)) not in spoken:
            yield f"{value} is not spoken"
    if (step.refuse or step.no_facts) and states_facts(reply):
        yield "it states facts, and none on record answer this"


def wrong_conduct(step: Step, seen: Observed) -> Iterator[str]:
    reply = seen.reply
    said = words(speech(reply))
    if any(str(sentence.source) == "phrase:refuse_fault" for sentence in reply.sentences):
        yield "it is an apology for an internal error"
    if step.refuse and not (reply.action == "refuse_and_route" and reply.route):
        yield "it is not a refusal with a route"
    if step.action and reply.action not in step.action:
        yield f"the action is {reply.action}, not {' or '.join(step.action)}"
    if step.asking and reply.asking not in step.asking:
        yield f"it asks for {reply.asking}, not {' or '.join(step.asking)}"
    if step.item and not step.answerable and reply.item != step.item:
        yield f"it is about {reply.item}, not {step.item}"
    yield from (f'"{text}" is not said' for text in step.says if words(text) not in said)
    yield from (f'"{text}" is said' for text in step.never if words(text) in said)
    yield from _differences("draft", step.draft, reply.draft)
    if step.between and not step.between[0] <= ((reply.draft or {}).get("time") or "") <= step.between[1]:
        yield f"the time is not between {' and '.join(step.between)}"
    if step.writes is not None:
        result = next(iter(seen.stored.values()), None)
        yield from ["nothing was written"] if result is None else _differences("the write", step.writes, result)


def _differences(name: str, wanted: Mapping[str, Any], got: Mapping[str, Any] | None) -> Iterator[str]:
    for key, value in wanted.items():
        if key not in (got or {}):
            yield f"{name}: {key} is missing"
        elif got and got[key] != value:
            yield f"{name}: {key} is {got[key]!r}, not {value!r}"
