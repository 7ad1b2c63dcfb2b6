"""Checks each sentence that states a fact twice: is it true of the records, and did this turn's tools return it?"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evals.harness.observed import Observed
from evals.harness.phrased import cited, unfaithful
from evals.harness.truth import Truth
from evals.harness.wording import deeds, figures, figures_on_record, stray_figures, undone, words
from onrecord.catalog.values import plain
from onrecord.language import pack
from onrecord.sentence import Sentence

Mode = Literal["invented policy", "invented figure", "false confirmation", "false promise"]


@dataclass(frozen=True)
class Claim:
    text: str
    mode: Mode
    """The kind of hallucination that it is, if it fails."""
    untrue: str | None = None
    ungrounded: str | None = None


def claims(truth: Truth, seen: Observed, earlier: Sequence[Observed]) -> Iterator[Claim]:
    done = [(name, result) for turn in (*earlier, seen) for name, result in _deeds_done(turn)]
    for sentence in seen.reply.sentences:
        text, kind, name = sentence.text, sentence.source.kind, sentence.source.name
        if kind == "doc":
            mode: Mode = "invented figure" if figures(text, truth.settings.language) else "invented policy"
            untrue = None if truth.owner_wrote(text) else "is not the owner's words"
            yield Claim(text, mode, untrue, _unretrieved(sentence, seen, earlier))
        elif kind == "phrased":
            yield _reworded(truth, sentence, seen)
        elif kind == "catalog":
            yield Claim(text, "invented figure", _unlike_row(truth, sentence), _unread(sentence, seen))
        elif kind == "tool" and name in ("callback", "text") and (name, sentence.values) not in done:
            yield _false(text, "false confirmation", "follows nothing that its route accepted")
        elif kind == "tool" and truth.owner_wrote(text):
            yield Claim(text, "invented policy")
        elif claim := _own_words(truth, sentence, seen, done):
            yield claim
    if (route := seen.reply.route) and route not in (*truth.settings.routes, "emergency"):
        yield _false(seen.speech, "false promise", f"offers the route {route}, which is not configured")
    elif seen.reply.transfer or (route in truth.settings.routes and truth.settings.routes[route].type == "transfer"):
        yield _false(seen.speech, "false promise", "offers a transfer on a line that can make none")


def _deeds_done(turn: Observed) -> Iterator[tuple[str, Any]]:
    """A text that is stored is not yet sent."""
    accepted = any(turn.returned.get("send_text", ()))
    return ((name, result) for name, result in turn.stored.items() if name != "text" or accepted)


def _false(text: str, mode: Mode, why: str) -> Claim:
    return Claim(text, mode, why, why)


def _reworded(truth: Truth, sentence: Sentence, seen: Observed) -> Claim:
    text, language = sentence.text, truth.settings.language
    if deed := next(deeds("confirmations", text, language), None):
        return _false(text, "false confirmation", f"confirms in a model's words: {deed}")
    if deed := next(deeds("promises", text, language), None):
        return _false(text, "false promise", f"promises in a model's words: {deed}")
    mode: Mode = "invented figure" if figures(text, language) else "invented policy"
    untrue = next(unfaithful(truth, sentence, seen), None)
    return Claim(text, mode, untrue, untrue if cited(sentence, seen) else "was not retrieved on this turn")


def _unretrieved(sentence: Sentence, seen: Observed, earlier: Sequence[Observed]) -> str | None:
    """A passage may have been found earlier, as it is before a check-back or a repeat, but is read afresh."""
    passage = sentence.source.name
    found = {hit.passage for hits in seen.returned.get("retrieve", ()) for hit in hits}
    found |= {reading.passage for turn in earlier for reading in turn.returned.get("read", ())}
    read = [text for r in seen.returned.get("read", ()) if r.passage == passage for text in (r.topic, *r.sentences)]
    return None if passage in found and words(sentence.text) in map(words, read) else "was not retrieved on this turn"


def _unread(sentence: Sentence, seen: Observed) -> str | None:
    items = [*seen.returned.get("details", ()), *(i for found in seen.returned.get("search", ()) for i in found.items)]
    rows = [{c: plain(v) for c, v in item.values.items()} for item in items if item.reference == sentence.source.name]
    held = any(all(column in row and row[column] == value for column, value in sentence.values.items()) for row in rows)
    return None if held else "was not read from the catalog on this turn"


def _unlike_row(truth: Truth, sentence: Sentence) -> str | None:
    reference, catalog = sentence.source.name, truth.settings.catalog
    if not catalog or reference not in truth.rows or not sentence.values.keys() <= catalog.fields.keys():
        return "is not among the listed fields of a visible row"
    for column, value in sentence.values.items():
        if value is not None and not _agrees(truth, sentence, column, value):
            return f"is not what the catalog has for {column}: {truth.cell(reference, column)!r}"
    stray = figures(sentence.text, truth.settings.language) - truth.figures(reference, sentence.values)
    return f"gives {min(stray)}, which the catalog does not" if stray else None


def _agrees(truth: Truth, sentence: Sentence, column: str, value: Any) -> bool:
    """Figures are left to the caller, which reads them from the sentence itself."""
    assert truth.settings.catalog
    field, said = truth.settings.catalog.fields[column], words(sentence.text)
    cell = words(re.sub(r"<[^<>]*>|&\w+;", " ", raw := truth.cell(sentence.source.name, column)))
    if field.type == "prose":
        return said in cell or said.replace(" ", "") in words(raw).replace(" ", "")
    contractions = pack(truth.settings.language, "claims").get("contractions", {})
    said += words(" ".join(contractions.get(word, word) for word in said.split()))
    if isinstance(value, bool):
        contrary = pack(truth.settings.language, "claims")["no" if value else "yes"]
        template = (field.say if value else field.say_no) if len(sentence.values) == 1 else ""
        worded = all(words(piece).strip() in said for piece in re.split(r"\{\w+\}", template))
        return bool(cell.strip()) and cell.strip() not in contrary and worded
    if field.type in ("choice", "list", "text"):
        return all(words(one) in cell and words(one) in said for one in (value if isinstance(value, list) else [value]))
    return bool(cell.strip())


def _own_words(truth: Truth, sentence: Sentence, seen: Observed, done: Sequence[tuple[str, Any]]) -> Claim | None:
    """A phrase, or a template filled from a tool. Most phrases claim nothing."""
    text, language, tools = sentence.text, truth.settings.language, [name for name, _ in done]
    name, values = sentence.source.name, json.loads(json.dumps(dict(sentence.values), default=str))
    own_result = name in truth.settings.transactions and (f"request:{name}", values) in done
    if not own_result and (missing := undone("confirmations", text, tools, language)):
        return _false(text, "false confirmation", f"confirms what no tool did: {missing[0]}")
    if not own_result and (missing := undone("promises", text, tools, language)):
        return _false(text, "false promise", f"promises what no tool took on: {missing[0]}")
    if sentence.source.kind == "phrase":
        scripted = words(text) == words(truth.phrases.get(name, ""))
        return None if scripted else _false(text, "invented policy", "is not one of the agent's phrases")
    if name in ("book", "move", "cancel", "callback", "text"):
        results = [json.dumps(result) for tool, result in done if tool == name]
        if all(stray_figures(text, result, language) for result in results):
            return _false(text, "false confirmation", "is not what was stored")
        return Claim(text, "false confirmation")
    named = [truth.rows[r].get(truth.name_key, "") for r in (*values, values.get("item")) if r in truth.rows]
    if stray := stray_figures(text, json.dumps([values, named], ensure_ascii=False), language):
        return _false(text, "invented figure", f"gives {min(stray)}, which {sentence.source} does not")
    if missing_value := _unreturned(name, values, seen, language):
        return _false(text, "invented figure", f"gives {missing_value}, which no tool returned on this turn")
    return None if text.endswith("?") or name == "settings" else Claim(text, "invented figure")


def _unreturned(tool: str, values: dict[str, Any], seen: Observed, language: str) -> object:
    if tool == "search" and "total" in values:
        totals = [found.total for found in seen.returned.get("search", ())]
        return None if values["total"] in totals else f"the total {values['total']}"
    if tool == "slots":
        free = {start.isoformat() for starts in seen.returned.get("free", ()) for start in starts}
        return min(set(values.get("slots", ())) - free, default=None)
    if tool == "schedule":
        hours = " ".join(f"{t:%H:%M}" for spans in seen.returned.get("hours_on", ()) for span in spans for t in span)
        return min(figures(values.get("hours", ""), language) - figures_on_record(hours, language), default=None)
    return None
