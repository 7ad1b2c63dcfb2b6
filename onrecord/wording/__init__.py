"""Turns phrases, templates and values into sentences."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

from onrecord.errors import OnRecordError
from onrecord.figures import has_figure
from onrecord.grammar import CLOSES, OPENS, Grammar
from onrecord.language import pack
from onrecord.sentence import Sentence, Source
from onrecord.settings import Settings
from onrecord.speech import Speller


@dataclass(frozen=True)
class Said:
    """A piece of a sentence, as written and as spoken."""

    text: str
    speech: str

    @classmethod
    def of(cls, piece: Said | str) -> Said:
        return piece if isinstance(piece, Said) else cls(piece, piece)


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


class Wording:
    def __init__(self, settings: Settings) -> None:
        language = pack(settings.language, "phrases")
        self.grammar = Grammar(settings.language, settings.genders)
        for key, text in settings.phrases.items():
            self._check_override(key, text, language["phrases"], settings.language)
        self.phrases: Mapping[str, str] = language["phrases"] | settings.phrases
        self.parts: Mapping[str, Any] = language["parts"]
        self.speller = Speller(settings)

    def fill(self, template: str, /, **pieces: Said | str) -> Said:
        """`{name:rule}` is the piece as that rule of grammar leaves it, and `{name:this/that}` the form that agrees."""
        text = speech = ""
        for words, name, form, _ in Formatter().parse(template):
            text, speech = text + words, speech + words
            if name is None:
                continue
            piece = Said.of(pieces[name])
            if form and "/" in form:
                piece = Said.of(self.grammar.agreeing(form, piece.text))
            elif form:
                piece = Said(*(self.grammar.inflect(form, said, piece.text) for said in (piece.text, piece.speech)))
            text, speech = text + OPENS + piece.text + CLOSES, speech + OPENS + piece.speech + CLOSES
        return Said(self.grammar.joined(text), self.grammar.joined(speech))

    def sentence(self, said: Said | str, source: Source, values: Mapping[str, Any] | None = None) -> Sentence:
        said = Said.of(said)
        return Sentence(said.text[:1].upper() + said.text[1:], source, self.speller.words(said.speech), values or {})

    def phrase(self, key: str) -> Sentence:
        """A fixed phrase, which states no fact."""
        return self.sentence(self.phrases[key], Source("phrase", key))

    def tool(self, tool: str, key: str, values: Mapping[str, Any], /, **pieces: Said | str) -> Sentence:
        """A template filled from what a tool returned. `values` is that result, for the ledger."""
        return self.sentence(self.fill(self.phrases[key], **pieces), Source("tool", tool), values)

    def part(self, key: str, /, **pieces: Said | str) -> Said:
        return self.fill(self.parts[key], **pieces)

    def series(self, pieces: Sequence[Said | str], conjunction: str | None = None) -> Said:
        said = [Said.of(piece) for piece in pieces]
        if conjunction and len(said) > 1:
            return self.part(conjunction, first=self.series(said[:-1]), last=said[-1])
        return Said(", ".join(piece.text for piece in said), ", ".join(piece.speech for piece in said))

    def inflect(self, rule: str, words: str) -> str:
        """Applies one of the language's rules, such as `singular` or `indefinite`."""
        return self.grammar.inflect(rule, words)

    def _check_override(self, key: str, text: str, defaults: Mapping[str, str], language: str) -> None:
        where = f"agent.toml: phrases.{key}"
        if key not in defaults:
            nearest = difflib.get_close_matches(key, list(defaults), 1, 0)[0]
            raise OnRecordError(f"{where} is not a phrase. Did you mean {nearest}?")
        wanted = placeholders(defaults[key])
        try:
            fits = placeholders(text) == wanted and bool(text.strip())
        except ValueError:
            fits = False
        if not fits:
            needs = ", ".join(f"{{{name}}}" for name in sorted(wanted)) or "none"
            raise OnRecordError(
                f"{where} must have words, and the same placeholders as the phrase it replaces: {needs}."
            )
        for _, name, form, _ in Formatter().parse(text):
            if form and "/" not in form and form not in self.grammar.rules:
                raise OnRecordError(f"{where}: the language has no form called {form}. Write {{{name}}} alone.")
        if re.search(r"\d", text) or (has_figure(text, language) and not has_figure(defaults[key], language)):
            raise OnRecordError(
                f"{where} holds a figure. Put figures in a document or the catalog, where they are on record."
            )
