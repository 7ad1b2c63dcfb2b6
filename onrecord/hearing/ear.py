"""Runs the listeners over a turn, from the most certain to the least, and gathers what they heard."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from onrecord.catalog.catalog import Catalog
from onrecord.errors import SourceUnavailable
from onrecord.hearing.contact import hear_bare_name, hear_digits, hear_introduction, region
from onrecord.hearing.criteria import Wishes, hear_wishes
from onrecord.hearing.figures import hear_figures
from onrecord.hearing.lexicon import Lexicon, Mention, Sense
from onrecord.hearing.names import Naming, begins_a_name, ends_a_name, names_a_stranger
from onrecord.hearing.phrasebook import Phrasebook
from onrecord.hearing.questions import Asked, asks, hear_questions, parts
from onrecord.hearing.utterance import Span, Utterance, tongue
from onrecord.hearing.when import When, hear_when
from onrecord.settings import Settings

ITEM = "X"
NEVER_NAMES = frozenset({"goodbye", "repeat", "slower", "restart", "drop", "cancel", "person", "robot"})


@dataclass(frozen=True)
class Expecting:
    """What the conversation so far makes likely."""

    asking: str | None = None
    digits: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    """What a bare number may measure, the likeliest first, and by which test."""
    items: tuple[str, ...] = ()
    """Those under discussion."""


@dataclass(frozen=True)
class Heard:
    text: str = ""
    """The turn with each item's name replaced by one word, as the decision model reads it."""
    cues: Mapping[str, bool] = field(default_factory=dict)
    """The cues of `hearing.toml` that occur, and for each whether the turn holds nothing else."""
    unknown: tuple[str, ...] = ()
    question: bool = False
    items: tuple[tuple[str, ...], ...] = ()
    """For each item named, the references that go by that name."""
    stranger: bool = False
    place: int | None = None
    """ "The second one" is 1, and "the last one" is -1."""
    noun: bool = False
    """It speaks of items in general."""
    wishes: Wishes = field(default_factory=Wishes)
    unmet_wish: bool = False
    """It asks for something that no field can filter on."""
    asked: Asked = field(default_factory=Asked)
    when: When = field(default_factory=When)
    appointment: str | None = None
    name: str | None = None
    digits: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    """Any run of figures read as digits, though nobody asked for some."""
    amounts: tuple[Decimal, ...] = ()
    numbers: tuple[Decimal, ...] = ()


def _inside(span: Span, places: set[Span]) -> bool:
    """The "view" of "Lake View" asks for no viewing."""
    return any(set(span) < set(place) for place in places)


def _mention(utterance: Utterance, span: Span, senses: list[Sense]) -> Mention:
    """A word that is both a value and a field is the value in "to rent", and the field in "the rent"."""
    definite = bool(utterance.before(span.start, utterance.tongue.data["items"]["definite"]))
    return Mention(span, tuple(sorted(senses, key=lambda sense: sense.role != ("field" if definite else "value"))))


def _only_a_verb(utterance: Utterance, mention: Mention, lexicon: Lexicon) -> bool:
    """A small word is a field's label in "what make is it", and not in "make that three" or "make an offer"."""
    sense, start, data = mention.senses[0], mention.span.start, utterance.tongue.data
    if sense.role != "field" or len(mention.span) > 1 or lexicon.fields[sense.column].type != "choice":
        return False
    led = utterance.before(start, data["items"]["definite"]) or utterance.before(start, data["criteria"]["any"])
    return utterance.tokens[start].stem in utterance.tongue.neutral and not (
        led or utterance.among(start - 1, "asking_words") or utterance.among(start - 1, "conjunctions")
    )


def _in_general(utterance: Utterance, mention: Mention, lexicon: Lexicon) -> bool:
    """Whether it speaks of items at large ("a flat", "any bungalows") rather than of one ("the flat")."""
    rules = utterance.tongue.data["items"]
    if utterance.before(mention.span.start, rules["particular"]) or utterance.among(mention.span.start, "false_nouns"):
        return False
    if mention.sense("noun"):
        return not utterance.before(mention.span.start, rules["definite"])
    choice = (sense := mention.sense("value")) and lexicon.fields[sense.column].type == "choice"
    return bool(choice and utterance.before(mention.span.start, rules["indefinite"]))


class Ear:
    def __init__(self, settings: Settings, catalog: Catalog | None) -> None:
        self._settings, self._catalog = settings, catalog
        self.tongue = tongue(settings.language)
        self.country = region(settings.timezone, settings.currency)
        data = self.tongue.data
        self._idioms = Phrasebook(self.tongue, ((phrase, "idiom") for phrase in data["idioms"]))
        cues = {**data["cues"], "person_only": [*data["cues"]["person_only"], *settings.person_only]}
        cues["transaction"] = [word for name in settings.transactions for word in name.split("_")]
        self._cues = Phrasebook(self.tongue, ((phrase, cue) for cue, phrases in cues.items() for phrase in phrases))
        kinds = ((phrase, kind) for kind, it in settings.appointments.items() for phrase in (kind, *it.synonyms))
        self._appointments = Phrasebook(self.tongue, kinds)
        self._business = Phrasebook(self.tongue, [(settings.name, "business")])
        self._lexicon: Lexicon | None = None
        self._building = threading.Lock()

    def lexicon(self) -> Lexicon | None:
        """While the catalog is unreadable the last one serves, so that a question about it gets the right refusal."""
        if self._catalog and self._settings.catalog:
            try:
                directory = self._catalog.directory()
            except SourceUnavailable:
                return self._lexicon
            with self._building:
                if self._lexicon is None or self._lexicon.directory is not directory:
                    fields, prices = self._catalog.fields, self._catalog.price_columns
                    self._lexicon = Lexicon(self._settings.catalog, fields, prices, directory, self.tongue)
        return self._lexicon

    def utterance(self, text: str) -> Utterance:
        return Utterance(self.tongue.tokens(text), self.tongue)

    def hear(self, text: str, today: date, expecting: Expecting) -> Heard:
        utterance, lexicon, rules = self.utterance(text), self.lexicon(), self.tongue.data
        name = hear_introduction(utterance)
        known = list(lexicon.phrases.everywhere(utterance)) if lexicon else []
        places = {span for span, senses in known if any(sense.value for sense in senses)}
        namings = lexicon.names.whole(utterance, places, expecting.asking == "item") if lexicon else []
        self._idioms.claim(utterance, "idiom")
        literal = places | {span for _, span in utterance.find(rules["items"]["not_verbs"])}
        cues = self._cue_spans(utterance, literal)
        digits = hear_digits(utterance, expected=False)
        # The "first" of a label such as "first registered" is no date, nor is a weekday that is a field's value.
        labels = {span for span, senses in known if len(span) > 1 and senses[0].role == "field"}
        for span in labels | (set() if expecting.asking else places):
            utterance.claim([index for index in span if utterance.free([index])], "field")
        place = self._place(utterance, expecting)
        when = hear_when(utterance, today, expecting.asking, self.country not in rules["when"]["month_first"])
        utterance = utterance.copy(without="field")
        asks_back = any(asks(utterance, part) and utterance.leftover(part) for part in parts(utterance))
        digits += hear_digits(utterance, expected=True) if expecting.digits and not asks_back else ()
        runs = digits + hear_digits(utterance.copy(), expected=True)
        amounts, numbers = hear_figures(utterance)
        kinds = [hit for hit in self._appointments.everywhere(utterance) if not _inside(hit[0], literal)]
        utterance.claim((index for span, _ in kinds for index in span), "appointment")
        if expecting.asking == "name" and not (name or namings or cues.keys() & NEVER_NAMES):
            name = hear_bare_name(utterance)
        mentions = self._mentions(utterance, lexicon, namings, cues, expecting) if lexicon else []
        wishes = hear_wishes(utterance, mentions, lexicon, expecting.columns, when.day) if lexicon else Wishes()
        self._business.claim(utterance, "business")
        unknown = utterance.leftover()
        strange = set(unknown).difference(*cues["booking"], *cues["book"])
        for cue in ("book", "move", "cancel"):
            cues[cue] = [span for span in cues[cue] if not self._of_something_else(utterance, span, strange)]
        cues = {cue: spans for cue, spans in cues.items() if spans}
        cued = {index for spans in cues.values() for span in spans for index in span}
        bare = cued.issuperset(unknown) and not (namings or wishes)
        at_large = lexicon is not None and any(_in_general(utterance, mention, lexicon) for mention in mentions)
        return Heard(
            text=self._anonymous(utterance),
            cues=dict.fromkeys(cues, bare),
            unknown=tuple(utterance.word(index) for index in unknown if index not in cued),
            question=any(t.in_question for t in utterance.tokens) or any(asks(utterance, p) for p in parts(utterance)),
            items=tuple(naming.references for naming in sorted(namings, key=lambda naming: naming.span.start)),
            stranger=bool(lexicon and not namings and (names_a_stranger(utterance) or lexicon.names.lacks(utterance))),
            place=place,
            noun=at_large or bool(wishes and "at_large" in cues),
            wishes=wishes,
            unmet_wish=any(utterance.before(index, rules["criteria"]["wish"]) for index in unknown)
            or any(utterance.find(rules["criteria"]["included"])),
            asked=hear_questions(utterance, mentions, lexicon),
            when=when,
            appointment=kinds[0][1][0] if kinds else None,
            name=name,
            digits=digits,
            runs=runs,
            amounts=amounts,
            numbers=numbers,
        )

    def _mentions(
        self,
        utterance: Utterance,
        lexicon: Lexicon,
        namings: list[Naming],
        cues: dict[str, list[Span]],
        expecting: Expecting,
    ) -> list[Mention]:
        """Claims the catalog's words, and adds the names that are only recognisable once those are known."""
        taken = {span for span, _ in lexicon.phrases.everywhere(utterance)}
        namings += lexicon.names.shortened(utterance, taken.union(*cues.values()), expecting.items)
        found = [_mention(utterance, span, senses) for span, senses in lexicon.phrases.claim(utterance, "field")]
        guess, place = lexicon.values.best(utterance, set(utterance.leftover())), self.tongue.data["items"]["place"]
        if guess and (utterance.before(guess[0].start, place) or len(guess[0]) in (2, len(utterance))):
            utterance.claim(guess[0], "field")
            found.append(Mention(guess[0], (guess[1],)))
        # A mangled name may contain a field's word, as "Brier Wood Garden" does.
        for naming in lexicon.names.mangled(utterance.copy(without="field"), set(utterance.leftover())):
            utterance.claim(naming.span, "item")
            namings.append(naming)
            found = [mention for mention in found if not set(mention.span) & set(naming.span)]
        found = [m for m in found if not (ends_a_name(utterance, m.span) or _only_a_verb(utterance, m, lexicon))]
        found = [m for m in found if not (m.senses[0].role in ("noun", "value") and begins_a_name(utterance, m.span))]
        return sorted(found, key=lambda mention: mention.span.start)

    def _cue_spans(self, utterance: Utterance, places: set[Span]) -> dict[str, list[Span]]:
        spans = defaultdict(list)
        for span, cues in self._cues.everywhere(utterance):
            for cue in cues if not _inside(span, places) else ():
                spans[cue].append(span)
        for cue, pattern in self.tongue.data["cue_patterns"].items():
            for _, span in utterance.find(pattern):
                spans[cue].append(span)
        return spans

    def _of_something_else(self, utterance: Utterance, verb: Span, unknown: set[int]) -> bool:
        """ "Book a table" is not "book a visit"."""
        lead = utterance.after(verb[-1], self.tongue.data["items"]["object"])
        return lead is not None and lead.stop in unknown and utterance.claims.get(lead.stop + 1) != "appointment"

    def _place(self, utterance: Utterance, expecting: Expecting) -> int | None:
        rules = self.tongue.data["items"]
        patterns = [rules["position"]] if expecting.asking == "date" else [rules["position"], rules["bare_position"]]
        for match, span in (hit for pattern in patterns for hit in utterance.find(pattern)):
            utterance.claim(span, "position")
            return int(self.tongue.data["words"]["positions"][match["place"]])
        return None

    def _anonymous(self, utterance: Utterance) -> str:
        tokens = []
        for index, token in enumerate(utterance.tokens):
            if utterance.claims.get(index) != "item":
                tokens.append(replace(token, raw=token.raw.lower()))
            elif utterance.claims.get(index - 1) != "item":
                tokens.append(replace(token, raw=ITEM))
        return Utterance(tokens, self.tongue).text(range(len(tokens)))
