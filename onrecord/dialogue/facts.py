"""Replies that give what is on record: a passage, an item's fields, the opening hours."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby

from onrecord.actions import Answer
from onrecord.catalog.values import Item, plain
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Offer
from onrecord.hearing.names import name_key
from onrecord.knowledge import Reading
from onrecord.sentence import Sentence, Source
from onrecord.wording import Said

NAMED_APART = 3
"""The most namesakes that are listed aloud."""


def answer(scene: Scene, passage: str) -> Step:
    reading, source = scene.agent.knowledge.read(passage), Source("doc", passage)
    texts = reading.sentences[1:] if _just_asked(scene, reading) else reading.sentences
    sentences = (scene.agent.wording.sentence(text, source, {"passage": passage}) for text in texts)
    return scene.say("answer", *sentences, passage=passage)


def _just_asked(scene: Scene, reading: Reading) -> bool:
    """Whether a passage opens with its own question, and that very question has just been put, by either side."""
    if reading.sentences[0] != reading.topic or len(reading.sentences) == 1:
        return False
    checked_back = scene.evidence.reflex == "yes" and scene.state.last.asking == "topic"
    return checked_back or name_key(scene.evidence.turn.text).endswith(name_key(reading.topic))


def check_back(scene: Scene, passage: str) -> Step:
    reading = scene.agent.knowledge.read(passage)
    said: list[Sentence | str] = ["check_back_plain"]
    if reading.topic:
        said = ["check_back", scene.agent.wording.sentence(reading.topic, Source("doc", passage))]
    scene = scene.having(reason=scene.evidence.turn.text)
    step = scene.say("ask", *said, asking="topic", offer=Offer(Answer(passage=passage)))
    return replace(step, check_back=" ".join(text for text in reading.sentences if text != reading.topic))


def further(scene: Scene, step: Step) -> Step:
    """Adds the answers to the turn's other questions, or admits that there are none."""
    given, unanswered = {step.prompt.passage}, False
    for hit in scene.evidence.further:
        if hit is None:
            unanswered = True
        elif hit.item and hit.column and hit.column not in (step.fields or {}):
            step = step.then(quote(scene.following(step), [hit.item], [hit.column]))
        elif not hit.item and hit.passage not in given:
            step = step.then(answer(scene.following(step), hit.passage))
            given.add(hit.passage)
    partly = unanswered and (step.kind == "quote" or any(scene.evidence.further))
    return replace(step, sentences=(*step.sentences, scene.phrase("rest_not_on_record"))) if partly else step


def quote(scene: Scene, references: Sequence[str], columns: Sequence[str]) -> Step:
    """Reads the items now, so that what is said is what the catalog holds this turn."""
    describer, items = scene.agent.describer, [scene.catalog.details(reference) for reference in references]
    sentences, spoken = list[Sentence](), list[str]()
    for item in items:
        spoken = list(dict.fromkeys(_price_for(scene, item, column) for column in columns))
        if "reference" in scene.evidence.heard.cues and not scene.evidence.heard.items and not columns:
            sentences.append(describer.reference(item))
        elif not columns:
            summary, spoken = describer.summary(item)
            prose = [c for c, field in scene.catalog.fields.items() if field.type == "prose" and item.values[c]]
            sentences += summary + (describer.field(item, prose[0]) if prose and len(items) == 1 else ())
        else:
            sentences += (s for n, column in enumerate(spoken) for s in describer.field(item, column, again=n > 0))
    one = len(items) == 1
    previous = scene.state.previous if scene.state.focus in (None, *references) else scene.state.focus
    scene = scene.having(previous=previous, fields=tuple(columns), focus=references[0] if one else None)
    scene = scene if one else scene.having(shown=tuple(references))
    return replace(
        scene.say("quote", *sentences, quoted=(tuple(references), tuple(columns))),
        fields={column: plain(items[0].values[column]) for column in spoken} if one else None,
        cards=tuple(describer.card(item) for item in items),
    )


def _price_for(scene: Scene, item: Item, column: str) -> str:
    """Asked the price of a flat to let, the agent gives its rent, under that name."""
    prices = scene.catalog.price_columns
    if column in prices and item.values[column] is None:
        return next((price for price in prices if item.values[price] is not None), column)
    return column


def ask_which(scene: Scene, references: Sequence[str]) -> Step:
    """Asks for an item, or tells namesakes apart by a field in which they all differ."""
    agent, fields = scene.agent, scene.catalog.fields
    if not 1 < len(references) <= NAMED_APART:
        several = ["which_of"] if references else []
        question = agent.wording.tool("catalog", "which_item", {}, noun=agent.nouns[0])
        return scene.having(shown=tuple(references) or scene.state.shown).say("ask", *several, question, asking="item")
    items = [scene.catalog.details(reference) for reference in references]
    usable = [column for column, field in fields.items() if field.type in ("choice", "count") or field.identifies]
    usable.sort(key=lambda column: not agent.describer.concepts[column].place)
    column = next((c for c in usable if len({item.values[c] for item in items} - {None}) == len(items)), None)
    namesakes, phrases = len({name_key(item.name) for item in items}) < len(items), agent.wording.phrases
    choices: list[Said | str] = [item.name for item in items]
    if namesakes and column:
        briefs = [agent.describer.brief(column, item.values[column]) for item in items]
        choices = [agent.wording.fill(phrases["the_one"], brief=brief) for brief in briefs]
    elif namesakes:
        codes = [agent.values.code(item.reference) for item in items]
        choices = [agent.wording.fill(phrases["the_reference"], reference=code) for code in codes]
    read = {item.reference: plain(item.values[column]) if column else item.name for item in items}
    question = agent.wording.tool("details", "which_by", read, choices=agent.wording.series(choices, "or"))
    step = scene.having(shown=tuple(references), focus=None).say(
        "ask", *["which_of"] * namesakes, question, asking="item"
    )
    return replace(step, cards=tuple(agent.describer.card(item) for item in items))


def hours(scene: Scene) -> Step:
    agent, heard, now = scene.agent, scene.evidence.heard, scene.evidence.now
    assert agent.schedule
    schedule, wording = agent.schedule, agent.wording

    def times(day: date) -> Said:
        spans = [(agent.values.time(opens), agent.values.time(closes)) for opens, closes in schedule.hours_on(day)]
        return wording.series([wording.part("hours", opens=opens, closes=closes) for opens, closes in spans], "and")

    def on(day: date) -> Sentence:
        key, read = (
            "open_on" if schedule.hours_on(day) else "closed_on",
            {"date": day.isoformat(), "hours": times(day).text},
        )
        return wording.tool("schedule", key, read, day=agent.values.date(day), hours=times(day))

    if heard.when.day:
        return scene.say("answer", on(heard.when.day))
    if "now" in heard.cues:
        status = wording.tool(
            "schedule", "open_now" if schedule.is_open(now) else "closed_now", {"at": now.isoformat()}
        )
        return scene.say("answer", status, on(now.date()))
    first = heard.when.earliest or now.date()
    week = [first + timedelta(ahead) for ahead in range(7)]
    sentences: list[Sentence] = []
    for spans, run in groupby(week, key=schedule.hours_on):
        days = list(run)
        if len(days) == 1 or not spans:
            sentences += map(on, days)
            continue
        named = wording.part("day_run", first=agent.values.date(days[0]), last=agent.values.date(days[-1]))
        read = {"date": days[0].isoformat(), "until": days[-1].isoformat(), "hours": times(days[0]).text}
        sentences.append(wording.tool("schedule", "open_days", read, days=named, hours=times(days[0])))
    return scene.say("answer", *sentences)
