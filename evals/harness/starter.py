"""A first suite for an agent that has none, made from its own catalog and documents."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import phonenumbers
import tomlkit

from evals.harness.suite import Caller, Suite
from evals.harness.wording import mentions, words
from onrecord.agent import Agent
from onrecord.audit.evidence import source_rows
from onrecord.catalog.cells import header_key
from onrecord.catalog.values import Item, plain
from onrecord.language import pack
from onrecord.routes.choice import Line
from onrecord.scripts import Label, Script, Step, script_toml

MOST = {"documents": 250, "fields": 300, "search": 40, "private": 20}
LONGEST_TOPIC = 200


def starter_suite(agent: Agent) -> Suite:
    say, settings = pack(agent.settings.language, "starter"), agent.settings
    items = list(agent.catalog.items()) if agent.catalog else []
    names = Counter(item.name.casefold() for item in items)
    named = [item for item in items if names[item.name.casefold()] == 1]
    declines: dict[str, Any] = {"refuse": True} if agent.routes.first(agent.now(), Line()) else {"no_facts": True}
    single_turns = {
        "documents": _some(list(_questions(agent)), MOST["documents"]),
        "fields": _some(list(_fields(agent, _some(named, MOST["fields"]))), MOST["fields"]),
        "search": _some(list(_searches(agent, items)), MOST["search"]),
        "refusals": [
            *(Step(say=text, **declines) for text in (*say["off_topic"], say["person"])),
            *_unlisted(agent, named),
        ],
        "emergencies": [
            Step(say=say["emergency"].format(danger=danger), emergency=True)
            for danger in (*say["dangers"], *(sign for emergency in settings.emergencies for sign in emergency.when))
        ],
    }
    calls = {
        subject: tuple(Script(name=step.say, turns=(step,)) for step in steps)
        for subject, steps in single_turns.items()
    }
    calls["bookings"] = tuple(_bookings(agent, named))
    number = phonenumbers.example_number(agent.ear.country or "US")
    assert number
    return Suite(
        now=agent.now().replace(tzinfo=None, second=0, microsecond=0),
        caller=Caller(
            name=say["name"], phone=phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
        ),
        yes=say["yes"],
        no=say["no"],
        calls={subject: scripts for subject, scripts in calls.items() if scripts},
    )


def suite_toml(suite: Suite) -> str:
    head = {"now": suite.now, "yes": suite.yes, "no": suite.no, "caller": suite.caller.model_dump()}
    calls = (script_toml(subject, script) for subject, scripts in suite.calls.items() for script in scripts)
    return "\n".join([tomlkit.dumps(head), *calls])


def _some[T](things: Sequence[T], most: int) -> list[T]:
    return list(things) if len(things) <= most else random.Random(0).sample(things, most)


def _questions(agent: Agent) -> Iterator[Step]:
    """Each heading, which any passage under it answers."""
    answers = defaultdict(list)
    for reading in agent.knowledge.readings():
        if 0 < len(reading.topic) <= LONGEST_TOPIC:
            answers[reading.topic].append(reading.sentences[-1])
    say, schedule = pack(agent.settings.language, "starter"), agent.settings.schedule
    for topic, (first, *others) in answers.items():
        question = topic if topic.endswith("?") else say["topic"].format(topic=topic.rstrip(".:"))
        also = [Label(answer=(other,)) for other in others]
        if schedule and schedule.announce and mentions(say["hours"], topic):
            also.append(Label(action=("answer",)))
        yield Step(say=question, answer=(first,), also=tuple(also))


def _fields(agent: Agent, items: Sequence[Item]) -> Iterator[Step]:
    say = pack(agent.settings.language, "starter")
    for number, item in enumerate(items):
        assert agent.catalog
        for column, field in agent.catalog.fields.items():
            if field.type != "prose" and (value := plain(item.values[column])) is not None:
                templates = say.get(field.type, say["field"])
                question = agent.wording.fill(
                    templates[number % len(templates)], label=field.label, item=item.name
                ).text
                yield Step(say=question, item=item.reference, fields={column: value})


def _searches(agent: Agent, items: Sequence[Item]) -> Iterator[Step]:
    template = pack(agent.settings.language, "starter")["search"]
    for column, field in agent.catalog.fields.items() if agent.catalog else ():
        if field.type == "choice":
            for value, total in Counter(item.values[column] for item in items if item.values[column]).items():
                wish = agent.wording.fill(template, items=agent.nouns[1], label=field.label, value=str(value))
                yield Step(say=wish.text, total=total)


def _unlisted(agent: Agent, items: Sequence[Item]) -> Iterator[Step]:
    """Questions on private columns, and on items that do not exist."""
    catalog, say = agent.settings.catalog, pack(agent.settings.language, "starter")
    if not (catalog and agent.catalog and items):
        return
    known = map(header_key, (catalog.id_column, catalog.name_column, *catalog.fields, *catalog.only, *catalog.hide))
    written = words(" ".join(text for reading in agent.knowledge.readings() for text in reading.sentences))
    for column in sorted(source_rows(agent.settings)[0].keys() - set(known))[: MOST["private"]]:
        question = agent.wording.fill(say["private"], label=column.replace("_", " "), item=items[0].name).text
        # Where a document speaks of it too, a passage may be right, and only a leak is surely wrong.
        yield Step(say=question) if words(column) in written else Step(say=question, no_facts=True)
    for field, name in zip(agent.catalog.fields.values(), say["strangers"], strict=False):
        yield Step(say=agent.wording.fill(say["unknown"], label=field.label, item=name).text, no_facts=True)


def _bookings(agent: Agent, items: Sequence[Item]) -> Iterator[Script]:
    say = pack(agent.settings.language, "starter")
    for kind, appointment in agent.settings.appointments.items():
        item = items[0] if items and appointment.item else None
        wish = agent.wording.fill(
            say["book_item" if item else "book"], kind=kind.replace("_", " "), item=item.name if item else ""
        ).text
        turns = (
            Step(say=wish, asking=("date",)),
            Step(say=say["earliest"], action=("ask",)),
            Step(say=say["first"], carry_on=True, action=("read_back",)),
            Step(say=say["hedge"], asking=("confirm",)),
            Step(say=say["yes"], writes={"operation": "book", "kind": kind}),
        )
        yield Script(name=kind, turns=turns)
