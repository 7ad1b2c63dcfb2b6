"""Searching: say back the criteria and the true total, then present, narrow or relax."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from onrecord.actions import Search
from onrecord.catalog.values import Criterion, Matches, Order, plain
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Hunt, Offer
from onrecord.hearing.criteria import merged
from onrecord.sentence import Sentence, Source

AT_ONCE = 3
"""The most items that a listener keeps in mind."""
MOST_QUESTIONS = 3
"""After this many narrowing questions the first matches are presented, however many there are."""
NAMED_CHOICES = 4


def search(scene: Scene) -> Step:
    hunt, heard = scene.state.hunt or Hunt(), scene.evidence.heard
    wishes = heard.wishes
    fresh = not wishes and not hunt.narrowing
    kept = tuple(criterion for criterion in hunt.criteria if criterion.column not in wishes.dropped and not fresh)
    step = run(scene, merged(kept, wishes.criteria), wishes.order)
    return step.after(scene.phrase("partly_searched")) if heard.unmet_wish else step


def run(scene: Scene, criteria: tuple[Criterion, ...], order: Order | None = None) -> Step:
    hunt = Hunt(criteria, asked=scene.state.hunt.asked if scene.state.hunt else ())
    scene = scene.having(hunt=hunt, focus=None, shown=(), fields=())
    if order and order.column in scene.catalog.price_columns:
        order = _price_order(scene, criteria, order)
    matches = scene.catalog.search(criteria, order, 1 if order else AT_ONCE)
    counted = replace(scene.say("search", *_count(scene, criteria, matches.total)), total=matches.total)
    if matches.total == 0:
        return counted.then(_relax(scene, criteria))
    narrowing = None if order or matches.total <= AT_ONCE or len(hunt.asked) >= MOST_QUESTIONS else _narrow(scene, hunt)
    return counted.then(narrowing or _present(scene.having(hunt=replace(hunt, order=order)), matches))


def more(scene: Scene) -> Step:
    hunt = scene.state.hunt or Hunt()
    matches = scene.catalog.search(hunt.criteria, hunt.order, AT_ONCE, hunt.presented)
    counted = replace(scene.say("search", scene.agent.describer.total("in_all", matches.total)), total=matches.total)
    return counted.then(_present(scene, matches) if matches.items else scene.say("search", "no_more"))


def _price_order(scene: Scene, criteria: tuple[Criterion, ...], order: Order) -> Order:
    """Of several price fields, sorts by the first that the matches have."""
    for column in scene.catalog.price_columns:
        first = scene.catalog.search(criteria, Order(column), 1).items
        if first and first[0].values[column] is not None:
            return replace(order, column=column)
    return order


def _read(criteria: Sequence[Criterion]) -> dict[str, Any]:
    return {"criteria": [[criterion.column, criterion.test, plain(criterion.value)] for criterion in criteria]}


def _count(scene: Scene, criteria: tuple[Criterion, ...], total: int) -> list[Sentence]:
    """The total comes first: it is the answer, and its sound is ready while the criteria are being synthesised."""
    agent = scene.agent
    if not criteria:
        return [agent.describer.total("found_all", total)]
    said_back = agent.wording.tool("search", "criteria", _read(criteria), criteria=agent.describer.criteria(criteria))
    return [agent.describer.total("found", total), said_back]


def _present(scene: Scene, matches: Matches) -> Step:
    hunt, describer, items = scene.state.hunt or Hunt(), scene.agent.describer, matches.items
    sentences: list[Sentence] = []
    if not hunt.presented and matches.total > len(items):
        sentences.append(scene.phrase("best_match" if hunt.order else "first_few"))
    for item in items:
        summary, columns = describer.summary(item)
        sentences += summary
        if hunt.order and hunt.order.column not in columns:
            sentences += describer.field(item, hunt.order.column, again=True)
    sentences = list({sentence.text: sentence for sentence in sentences}.values())
    references, one = tuple(item.reference for item in items), len(items) == 1
    hunt = replace(hunt, presented=hunt.presented + len(items), narrowing=None)
    scene = scene.having(hunt=hunt, shown=references, focus=references[0] if one else None, fields=())
    screen = [replace(scene.phrase("on_screen"), needs_cards=True)] if hunt.presented == len(items) else []
    step = scene.say("search", *sentences, *screen, "what_to_know" if one else "which_interests")
    return replace(step, cards=tuple(describer.card(item) for item in items))


def _relax(scene: Scene, criteria: tuple[Criterion, ...]) -> Step:
    """Names the criterion whose removal brings back the most items."""
    options = [(column, tuple(c for c in criteria if c.column != column)) for column in {c.column: 0 for c in criteria}]
    totals = [scene.catalog.search(rest, limit=0).total for _, rest in options]
    if not any(totals):
        return scene.say("search", "change_search")
    column, rest = options[totals.index(max(totals))]
    agent, without = scene.agent, [criterion for criterion in criteria if criterion.column == column]
    read, dropped = _read(without) | {"total": max(totals)}, agent.describer.criteria(without)
    hint = agent.wording.tool("search", "relax", read, criterion=dropped, total=agent.values.count(max(totals)))
    return scene.say("search", hint, "offer_relax", offer=Offer(Search(columns=(column,)), rest))


def _narrow(scene: Scene, hunt: Hunt) -> Step | None:
    """Asks about the first field, in the order that callers care, on which the matches differ."""
    agent, fields, prices = scene.agent, scene.catalog.fields, scene.catalog.price_columns
    settled = {criterion.column for criterion in hunt.criteria} | set(hunt.asked)
    settled |= set(prices) if settled & set(prices) else set()
    known = [c for c, field in fields.items() if agent.describer.concepts[c].ask and field.type != "yes_no"]
    choices = [column for column, field in fields.items() if field.type == "choice"]
    columns = [c for c in dict.fromkeys((*known[:3], *prices, *choices, *known)) if c not in settled]
    for column in columns:
        values = scene.catalog.facets(hunt.criteria, [column])[column]
        if len(values) < 2:
            continue
        few = fields[column].type == "choice" and len(values) <= NAMED_CHOICES
        template, phrases = agent.describer.concepts[column].ask, agent.wording.phrases
        if column in prices:
            template = phrases["narrow_budget"]
        elif not template or (few and "{label}" in template) or (not few and "{choices}" in template):
            template = phrases["narrow_choice" if few else "narrow_open"]
        named = [str(value) for value in values] if few else []
        said = agent.wording.fill(template, label=fields[column].label, choices=agent.wording.series(named, "or"))
        question = agent.wording.sentence(said, Source("tool", "search"), {"narrow": column, "choices": named})
        return scene.having(hunt=replace(hunt, narrowing=column, asked=(*hunt.asked, column))).say("search", question)
    return None
