"""Sentences about items, and search criteria said back."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal

from onrecord.catalog.values import Amount, Criterion, Item, Value, plain
from onrecord.concepts import concept, subject
from onrecord.documents.prose import prose
from onrecord.sentence import Sentence, Source
from onrecord.settings import Field, Settings
from onrecord.turn import Card
from onrecord.wording import Said, Wording, placeholders
from onrecord.wording.values import Values

CARD_FACTS = 8


class Describer:
    def __init__(self, settings: Settings, fields: Mapping[str, Field], prices: Sequence[str] = ()) -> None:
        self._wording = wording = Wording(settings)
        self._values, self._parts, self._language = Values(settings, wording), wording.parts, settings.language
        self._grammar = wording.grammar
        self.nouns: tuple[str, str] = (settings.catalog and settings.catalog.noun) or wording.parts["item"]
        self._fields, self._prices = fields, tuple(prices)
        self.concepts = {column: concept(field, settings.language) for column, field in fields.items()}
        places = [column for column, known in self.concepts.items() if known.place]
        counts = [column for column, field in fields.items() if field.type == "count"]
        chosen = settings.catalog.summary if settings.catalog else ()
        self._summary = chosen or (*places[:1], *counts[:1], *prices)

    def field(self, item: Item, column: str, again: bool = False) -> tuple[Sentence, ...]:
        """One field of an item, with any wording that must go with it. `again` says "it" for the item's name."""
        field, value = self._fields[column], item.values[column]
        if field.type == "prose" and isinstance(value, str):
            said = [Said.of(text) for text in prose(self._language).sentences(value)]
        else:
            said = [self._statement(item, column, again)]
        return self._sentences(said, item, [column])

    def summary(self, item: Item) -> tuple[tuple[Sentence, ...], list[str]]:
        """An item in one breath, and the columns that it gives."""
        columns = [column for column in self._summary if item.values[column] is not None]
        columns = [c for c in columns if self._fields[c].type != "count" or plain(item.values[c]) != 0]
        facts = self._wording.series([self.brief(column, item.values[column]) for column in columns])
        said = (
            self._wording.fill(self._wording.phrases["summary"], item=item.name, facts=facts)
            if columns
            else Said.of(f"{item.name}.")
        )
        return self._sentences([said], item, columns), columns

    def total(self, key: str, total: int) -> Sentence:
        """One of the phrases that give a search's total."""
        template, items = self._wording.phrases[key], self.nouns[not self._grammar.takes_singular(total)]
        number = self._values.count(total, items)
        if not total:
            template, number = self._grammar.inflect("nought", template), Said("0", self._parts["none"])
        said = self._wording.fill(template, total=number, items=items)
        return self._wording.sentence(said, Source("tool", "search"), {"total": total})

    def reference(self, item: Item) -> Sentence:
        said = self._wording.fill(
            self._wording.phrases["reference"], item=item.name, reference=self._values.code(item.reference)
        )
        return self._sentences([said], item, [])[0]

    def card(self, item: Item) -> Card:
        columns = [c for c in (*self._summary, *self._fields) if self._fields[c].type not in ("prose", "yes_no")]
        known = [column for column in dict.fromkeys(columns) if item.values[column] is not None][:CARD_FACTS]
        facts = tuple((self._fields[c].label, self._values.of(item.values[c], self._fields[c]).text) for c in known)
        return Card(item.reference, item.name, facts)

    def criteria(self, criteria: Sequence[Criterion]) -> Said:
        return self._wording.series([self._criterion(criterion) for criterion in criteria])

    def brief(self, column: str, value: Value, test: str = "=") -> Said:
        """A fact or a criterion as a few words: "2 bedrooms", "in Fairhaven", "under £900 a month"."""
        field, known, pieces = self._fields[column], self.concepts[column], self._pieces(column, value)
        if isinstance(value, bool):
            stated = field.label.split()[-1] in self._parts["states"]
            default = "{label}" if stated and value else self._parts["with" if value else "without"]
            pieces |= {"label": field.label if stated and value else subject(field, self._language)}
            return self._wording.fill((known.brief if value else known.brief_no) or default, **pieces)
        tests = self._parts["date_tests" if isinstance(value, date) or field.type == "year" else "tests"]
        pieces["value"] = self._wording.fill(tests[test], value=pieces["value"])
        if (
            known.brief
            and (test == "=" or "value" in placeholders(known.brief))
            and placeholders(known.brief) <= pieces.keys()
        ):
            return self._wording.fill(known.brief, **pieces)
        if column in self._prices:
            return Said.of(pieces["value"])
        return self._wording.part("counted" if field.type == "count" and not field.unit else "labelled", **pieces)

    def _statement(self, item: Item, column: str, again: bool) -> Said:
        field, value, grammar = self._fields[column], item.values[column], self._grammar
        template, pieces = self._template(column, value), self._pieces(column, value)
        name, noun = self._named(item)
        if template in (self._wording.phrases["field"], self._wording.phrases["field_plural"]):
            pieces["value"] = self._wording.fill(grammar.predicates.get(field.type, "{value}"), **pieces)
        elif template in (field.say, field.say_no):
            name = item.name
        elif value == Amount(Decimal(0)):
            template = grammar.inflect("nought", template)
        if again:
            template = grammar.inflect("again", template, like=noun)
        return self._wording.fill(template, **pieces | {"item": name, "noun": noun})

    def _named(self, item: Item) -> tuple[str, str]:
        """An item's name as it stands in a sentence, and the words that the sentence agrees with."""
        name, noun = self._grammar.inflect("named", item.name), self.nouns[0]
        if self._grammar.has_article(name):
            return name, name
        opening, rest = name[: len(noun)], name[len(noun) :]
        if opening.casefold() == noun and rest.startswith(" "):
            noun, name = opening, rest.strip()
        return self._wording.fill(self._grammar.apposition, noun=noun, item=name).text, noun

    def _criterion(self, criterion: Criterion) -> Said:
        if not isinstance(criterion.value, tuple):
            return self.brief(criterion.column, criterion.value, criterion.test)
        choices = self._wording.series(criterion.value, "or").text
        if self._fields[criterion.column].type == "list":
            return self._wording.part("with" if criterion.test == "in" else "without", label=choices)
        said = self.brief(criterion.column, choices)
        return said if criterion.test == "in" else self._wording.part("not", value=said)

    def _sentences(self, said: Sequence[Said], item: Item, columns: Sequence[str]) -> tuple[Sentence, ...]:
        source, values = Source("catalog", item.reference), {column: plain(item.values[column]) for column in columns}
        notes = [self._fields[c].note for c in columns if self._fields[c].note and item.values[c] is not None]
        return (
            *(self._wording.sentence(piece, source, values) for piece in said),
            *(self._wording.sentence(note, Source("tool", "settings"), {"note": note}) for note in notes),
        )

    def _pieces(self, column: str, value: Value) -> dict[str, Said | str]:
        field, (*topic, state) = self._fields[column], self._fields[column].label.split()
        pieces: dict[str, Said | str] = {"label": field.label, "value": self._values.of(value, field)}
        if _whole(value) and isinstance(value, Amount):
            pieces["ordinal"] = self._values.ordinal(int(value.value))
            if field.type == "count" and self._grammar.takes_singular(value.value):
                pieces["label"] = self._wording.inflect("singular", field.label)
        verb = self._parts["verb"][self._grammar.is_plural(" ".join(topic))]
        return pieces | {"subject": " ".join(topic), "state": state, "verb": verb, "noun": self.nouns[0]}

    def _template(self, column: str, value: Value) -> str:
        field, known, phrases = self._fields[column], self.concepts[column], self._wording.phrases
        if value is None:
            return phrases["field_empty_yes_no" if field.type == "yes_no" else "field_empty"]
        if isinstance(value, bool):
            stated = " " in field.label and field.label.split()[-1] in self._parts["states"]
            if value:
                return field.say or known.say or phrases["field_state" if stated else "field_yes"]
            return field.say_no or known.say_no or phrases["field_state_no" if stated else "field_no"]
        if field.say or (known.say and ("ordinal" not in placeholders(known.say) or _whole(value))):
            return field.say or known.say
        if field.type == "count" and not field.unit and self._grammar.is_plural(field.label):
            return phrases["field_count"]
        return phrases["field_plural" if self._grammar.is_plural(field.label) else "field"]


def _whole(value: Value) -> bool:
    if not isinstance(value, Amount):
        return False
    return value.bound == "exactly" and value.high is None and 0 <= value.value == int(value.value)
