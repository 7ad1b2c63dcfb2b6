"""Writes a new `agent.toml`: short, and commented for an owner who has not read the manual."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

from onrecord.language import pack
from onrecord.scaffold.survey import Survey

USUAL_HOURS = "Mo-Fr 09:00-17:00"
COMMENTS = {
    "source": "The source of truth: save a change there, and it is spoken.",
    "noun": "What one item and several are called.",
    "summary": "What is said to introduce an item.",
    "only": "Row rule: a row with any other value does not exist for callers.",
    "hide": "Row rule: a row with one of these values does not exist for callers.",
    "price": '"How much is it?" gets the first of these that the item has.',
}


def agent_toml(top: Mapping[str, str], catalog: Survey | None, documents: str | None, hours: str | None) -> str:
    sections = [["# Every key is explained in the manual's docs/configuration.md.", *_pairs(top)]]
    known = pack(top["language"], "columns")
    examples = known["examples"]
    if catalog:
        sections += [list(_catalog(catalog, examples)), list(_fields(catalog, examples))]
    if documents:
        sections.append(["[documents]", f"path = {_value(documents)}  # Followed: an edit needs no restart."])
    if catalog or hours:
        schedule = ["[schedule]", f"hours = {_value(hours or USUAL_HOURS)}"]
        if not hours:
            schedule[-1] += "  # CHECK THIS: it is a default, and visits are booked in it."
            schedule.append("announce = false  # Remove this once the hours are right, and callers are told them.")
        sections.append(
            [*schedule, "# closed = [2030-01-01, [2030-12-24, 2030-12-26]]  # Days, or first and last day."]
        )
        words = known["appointments"]
        kind = {"synonyms": words["synonyms"]} if catalog else {"item": False}
        timing = {"minutes": 60, "notice_minutes": 60, "days_ahead": 180}
        name = catalog.kind.get("appointment", words["with_item"]) if catalog else words["without_item"]
        sections.append([f"[appointments.{name}]", *_pairs(kind | timing)])
    if catalog and "phrases" in catalog.kind:
        sections.append(["[phrases]  # In place of the usual wording.", *_pairs(catalog.kind["phrases"])])
    sections.append(["[routes.callback]  # Offered whenever the agent cannot answer.", 'type = "callback"'])
    sections.append(["# [pronunciations]", *(f"# {pair}" for pair in _pairs(examples["pronunciations"]))])
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _catalog(catalog: Survey, examples: Mapping[str, Any]) -> Iterator[str]:
    yield "[catalog]"
    for key, pair in zip(catalog.settings, _pairs(catalog.settings), strict=True):
        yield f"{pair}  # {COMMENTS[key]}" if key in COMMENTS else pair
    if "noun" not in catalog.settings:
        yield f"# noun = {_value(examples['noun'])}  # {COMMENTS['noun']}"
    if not catalog.settings.keys() & {"only", "hide"}:
        yield f"# hide = {_value(examples['hide'])}  # {COMMENTS['hide']}"


def _fields(catalog: Survey, examples: Mapping[str, Any]) -> Iterator[str]:
    yield "# Only these columns can be spoken or searched. Any other, and any added later, stays private."
    yield '# A field may also have synonyms = ["..."], and a note = "..." that is always spoken with it.'
    if any(field["type"] == "money" and "per" not in field for field in catalog.fields.values()):
        yield '# Where an amount recurs, as a rent does, add per = "month" (or "night", "week", "year").'
    if any(field["type"] == "area" and "unit" not in field for field in catalog.fields.values()):
        yield f"# The file does not give every area's unit: add unit = {' or '.join(map(_value, examples['areas']))}."
    yield "[catalog.fields]"
    yield from _pairs(catalog.fields)
    yield f'# total = {{ type = "money", formula = {_value(examples["formula"])} }}  # A computed field.'


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{tomlkit.key(key).as_string()} = {_value(value)}" for key, value in table.items()]


def _value(value: Any) -> str:
    return f"{{ {', '.join(_pairs(value))} }}" if isinstance(value, dict) else tomlkit.item(value).as_string()
