"""The words that one catalog gives a meaning to: its fields, their values and its items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from onrecord.catalog.values import Directory
from onrecord.concepts import Concept, concept, plainly, subject
from onrecord.hearing.names import Names, Sounds
from onrecord.hearing.phrasebook import Phrasebook
from onrecord.hearing.utterance import Span, Tongue
from onrecord.language import pack
from onrecord.settings import CatalogSettings, Field

Role = Literal["field", "hint", "opposite", "value", "less", "more", "unit", "noun"]


@dataclass(frozen=True)
class Sense:
    """What a phrase can mean. A hint ("how much") stands for its field only if nothing else is being asked about."""

    role: Role
    column: str = ""
    value: str = ""


@dataclass(frozen=True)
class Mention:
    span: Span
    senses: tuple[Sense, ...]

    def sense(self, *roles: Role) -> Sense | None:
        return next((sense for sense in self.senses if sense.role in roles), None)


def _alike(groups: Sequence[Sequence[str]]) -> dict[str, Sequence[str]]:
    return {plainly(word): group for group in groups for word in group}


class Lexicon:
    def __init__(
        self,
        settings: CatalogSettings,
        fields: Mapping[str, Field],
        prices: tuple[str, ...],
        directory: Directory,
        tongue: Tongue,
    ) -> None:
        self.fields, self.prices, self.directory = fields, prices, directory
        general = pack(tongue.language, "concepts")
        self.phrases: Phrasebook[Sense] = Phrasebook(tongue)
        concepts = {column: concept(field, tongue.language) for column, field in fields.items()}
        self.ceilings = frozenset(column for column, known in concepts.items() if known.ceiling)
        # A phrase's first sense wins, so the owner's own words go in before the language's.
        for column, field in fields.items():
            for phrase in (field.label, *field.synonyms):
                self.phrases.add(phrase, Sense("field", column))
        places, same_values, same_units = {}, _alike(general["same_values"]), _alike(general["same_units"])
        for column, values in directory.choices.items():
            for value in values:
                sense, field = Sense("value", column, value), fields[column]
                own = next((words for key, words in field.values.items() if key.casefold() == value.casefold()), ())
                alike = same_values.get(plainly(value), ())
                unclear = all(len(t.word) == 1 or t.number is not None for t in tongue.tokens(value))
                if not unclear and plainly(value) not in general["unclear_values"]:
                    places[value] = sense
                    self.phrases.add(value, sense, name=value.istitle())
                for phrase in (*own, *(word for word in alike if plainly(word) not in map(plainly, values))):
                    self.phrases.add(phrase, sense)
        self.values = Sounds(places)
        for column, field in fields.items():
            self.phrases.add(subject(field, tongue.language), Sense("field", column))
            self._learn(column, concepts[column])
            for label in general["area_of"]["labels"] if field.type == "area" else ():
                if thing := re.fullmatch(label, field.label.lower()):
                    self._learn(column, Concept(**general["area_of"]), thing[1])
            for unit in same_units.get(plainly(field.unit), [field.unit]):
                self.phrases.add(unit, Sense("unit", column))
        if prices:
            self._learn(prices[0], Concept(**general["price"]))
        nouns = [*(settings.noun or ()), *settings.synonyms, *(n for c in concepts.values() for n in c.nouns)]
        self.names = Names(directory, tongue, tongue.stems([*(settings.noun or ()), *settings.synonyms]))
        for noun in (*nouns, *general["nouns"], *self.names.common):
            self.phrases.add(noun, Sense("noun"))

    def _learn(self, column: str, known: Concept, thing: str = "") -> None:
        roles: dict[Role, tuple[str, ...]] = {
            "field": known.words,
            "hint": known.hints,
            "opposite": known.opposites,
            "less": known.less,
            "more": known.more,
        }
        for role, phrases in roles.items():
            for phrase in phrases:
                self.phrases.add(phrase.format(thing=thing), Sense(role, column))
