"""Matching a caller's words to the catalog's names, references and addresses, by spelling and by sound."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import dropwhile

from jellyfish import metaphone
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from onrecord.catalog.values import Directory
from onrecord.hearing.utterance import ORDINAL, Span, Tongue, Utterance, fold

LONGEST_NAME = 9
SHORTEST_GUESS = 6
"""Letters. Shorter names resemble too many ordinary words."""
GUESSES = 40
"""Runs of words tried by sound in one turn, which bounds the cost of a monologue."""
BRANDED = 0.8
"""The share of names that must begin with a field's values for those to be makes or brands."""
YEAR = re.compile(r"(?:19|20)\d\d")
MODEL = re.compile(r"\d{3,4}|[a-z]\d{1,3}")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(name).replace("'", "").replace("’", ""))


def name_key(name: str) -> str:
    """A name without what cannot be heard in it."""
    return "".join(_words(name))


def _trimmed(words: list[str], articles: Collection[str]) -> list[str]:
    return list(dropwhile(articles.__contains__, words))


def _brands(directory: Directory) -> frozenset[str]:
    """The first words of names such as "Ford Focus", where a field holds the make."""
    firsts = [words[0] for name in directory.names.values() if len(words := _words(name)) > 1]
    for values in directory.choices.values():
        keys = frozenset(map(name_key, values))
        if sum(first in keys for first in firsts) >= BRANDED * len(directory.names):
            return keys
    return frozenset()


def _spans(utterance: Utterance) -> Iterator[Span]:
    """Every unclaimed run of tokens that could be a name, the longest first."""
    for length in range(min(LONGEST_NAME, len(utterance)), 0, -1):
        for first in range(len(utterance) - length + 1):
            if utterance.free(span := range(first, first + length)):
                yield span


def _keys(utterance: Utterance, span: Span) -> list[str]:
    """The run without its spaces: as it was written, and with its numbers in digits."""
    tokens, rules = utterance.tokens[span.start : span.stop], utterance.tongue.data
    digits = "".join(rules["digits"]["signs"].get(token.word, token.word) for token in tokens)
    return [name_key("".join(token.raw for token in tokens)), digits]


class Sounds[Meaning]:
    """Finds a name that the recogniser mangled."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self._meanings = {name_key(name): meaning for name, meaning in meanings.items()}
        self._by_shape = defaultdict(list)
        for key in self._meanings:
            if len(key) >= SHORTEST_GUESS:
                self._by_shape[metaphone(key)[:1], len(key)].append(key)

    def best(self, utterance: Utterance, unknown: set[int]) -> tuple[Span, Meaning] | None:
        found, alike = [], utterance.tongue.data["items"]["alike"]
        spans = [span for span in _spans(utterance) if len(span) <= 4 and unknown.intersection(span)]
        for span in sorted(spans, key=lambda span: len(span) - len(unknown.intersection(span)))[:GUESSES]:
            key = _keys(utterance, span)[0]
            common_noun = utterance.before(span.start, utterance.tongue.data["items"]["indefinite"])
            if len(key) < SHORTEST_GUESS - 1 or common_noun or _amid(utterance, span, unknown):
                continue
            sound = metaphone(key)
            sizes = range(len(key) - 3, len(key) + 4)
            near = [name for size in sizes for name in self._by_shape.get((sound[:1], size), ())]
            for name, spelling, _ in process.extract(key, near, scorer=fuzz.ratio, score_cutoff=alike[0]):
                # One sound off is much, in a short name.
                slips = min(Levenshtein.distance(sound, metaphone(name)) * (1 + (len(sound) < 4)), len(alike) - 1)
                # A figure is either right or names something else.
                if spelling >= alike[slips] and re.sub(r"\D", "", name) == re.sub(r"\D", "", key):
                    found.append((spelling, len(span), span, name))
        if not found:
            return None
        _, _, span, key = max(found, key=lambda guess: guess[:2])
        return span, self._meanings[key]


def _proper(utterance: Utterance, index: int) -> bool:
    """Whether a word is written as a name is, and not just as the first of its sentence."""
    token = utterance.tokens[index]
    opens = index == 0 or utterance.tokens[index - 1].sentence != token.sentence
    return token.raw.istitle() and not opens and not utterance.among(index - 1, "possessives")


def ends_a_name(utterance: Utterance, span: Span) -> bool:
    """Whether a word of the catalog's is only the end of an unknown name, as in "Hawthorn House"."""
    before = span.start - 1
    return before in utterance.leftover() and _proper(utterance, before) and _proper(utterance, span.start)


def begins_a_name(utterance: Utterance, span: Span) -> bool:
    """The same where the common word comes first, as in "the Villa Hortensia"."""
    rules = utterance.tongue.data["items"]
    rest = utterance.before(span.start, rules["definite"]) and utterance.after(span[-1], rules["rest_of_name"])
    return bool(rest and rest[-1] in utterance.leftover() and _proper(utterance, rest[-1]))


def _before_a_code(utterance: Utterance, span: Span) -> bool:
    """Whether a model such as "A4" or "308" follows, which need not be the one on record."""
    at = span.stop + (len(utterance.word(span.stop)) == 1 and utterance.word(span.stop).isalpha())
    return at < len(utterance) and utterance.tokens[at].raw.isdigit() and utterance.free([at])


def _one_of_its_make(utterance: Utterance, span: Span, known: set[int]) -> bool:
    """ "The Audi" and "the blue Audi" are one item, where "an Audi" and "the Audi hatchbacks" are wishes."""
    start, definite = span.start, utterance.tongue.data["items"]["definite"]
    while not utterance.before(start, definite):
        if start - 1 not in known and not YEAR.fullmatch(utterance.word(start - 1)):
            return False
        start -= 1
    return span.stop not in known and not _before_a_code(utterance, span)


def _amid(utterance: Utterance, span: Span, unknown: set[int]) -> bool:
    """Whether the run is only a part of some longer, unknown name."""
    edges = ((span.start - 1, span.start), (span.stop, span[-1]))
    return any(
        outer in unknown
        and utterance.tokens[outer].clause == utterance.tokens[inner].clause
        and utterance.tokens[outer].raw.istitle() == utterance.tokens[inner].raw.istitle()
        for outer, inner in edges
    )


@dataclass(frozen=True)
class Naming:
    span: Span
    references: tuple[str, ...]
    """More than one when items share the name."""


class Names:
    def __init__(self, directory: Directory, tongue: Tongue, nouns: frozenset[str]) -> None:
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._parts: dict[str, list[str]] = defaultdict(list)
        self._numbers: dict[str, list[str]] = defaultdict(list)
        worded = {reference: _words(tongue.respell(name)) for reference, name in directory.names.items()}
        endings = Counter(words[-1] for words in worded.values() if len(words) > 1)
        self.common = frozenset(word for word, count in endings.items() if count >= max(3, len(worded) / 5))
        """Words that end many names, as "Apartments" does, and so tell none apart."""
        articles, spoken = tongue.data["words"]["articles"], defaultdict(list)
        self._brands = _brands(directory)
        self._models: set[str] = set()
        self._plain: set[str] = set()
        """After an article these name an item with no capital: a model, or the "ultrasound" of "Ultrasound scan"."""
        for reference, words in worded.items():
            core = _trimmed([w for w in words if w not in self.common and tongue.stem(w) not in nouns], articles)
            code = name_key(tongue.respell(reference))
            self._add_whole("".join(words), reference)
            self._add_whole(code, reference)
            self._numbers[re.sub(r"\D", "", code)].append(reference)
            parts = {"".join(core[:end]) for end in range(1, len(core) + 1)} | {"".join(_trimmed(core[1:], articles))}
            heard_as = {"".join(words), "".join(core)}
            if core[1:] and core[0] in self._brands:
                parts |= {"".join(core[1:end]) for end in range(2, len(core))}
                self._models.add("".join(core[:2]))
                heard_as.add("".join(core[: 2 + "".join(core[2:3]).isdigit()]))
                self._plain.add(core[1])
            elif core and directory.names[reference][1:].islower():
                self._plain.add(core[0])
            for alias in map(tongue.respell, directory.aliases.get(reference, ())):
                for written in (_words(alias), _words(alias.partition(",")[0])):
                    self._add_whole("".join(written), reference)
                    street = "".join(word for word in written if not word.isdigit())
                    parts.add(street)
                    heard_as.add(street)
            for key in parts:
                self._parts[key].append(reference)
            for key in heard_as:
                spoken[key].append(reference)
        self._cores = dict(spoken)
        self._sounds = Sounds(self._cores)
        self._ordinal = re.compile(rf"(?<=\d)(?:{tongue.data['numbers']['ordinal']})")
        self._whole |= {self._ordinal.sub(ORDINAL, key): found for key, found in self._whole.items()}

    def _add_whole(self, key: str, reference: str) -> None:
        """A bare number names nothing: it is more likely a time or a price."""
        if not key.isdigit() and self._whole[key][-1:] != [reference]:
            self._whole[key].append(reference)

    def whole(self, utterance: Utterance, places: set[Span], asked: bool) -> list[Naming]:
        """Full names, addresses and references. `places` are runs that also name a choice, such as a town."""
        found, rules = [], utterance.tongue.data["items"]
        for span in _spans(utterance):
            references = next(filter(None, (self._whole.get(key) for key in _keys(utterance, span) if key)), None)
            numbered = references is None and (digits := _keys(utterance, span)[1]).isdigit()
            if numbered and (utterance.before(span.start, rules["reference"]) or (asked and len(digits) > 1)):
                references = self._numbers.get(digits)
            inside = any(set(span) < set(place) for place in places)
            if references and not inside and not (span in places and utterance.before(span.start, rules["place"])):
                utterance.claim(span, "item")
                found.append(Naming(span, tuple(references)))
        return found

    def shortened(self, utterance: Utterance, taken: set[Span], at_hand: Collection[str]) -> list[Naming]:
        """Names without their common words, their first words alone, and streets. `taken` runs mean something else."""
        found, known = [], {index for span in taken for index in span}
        unknown, lead = set(utterance.leftover()) - known, utterance.tongue.data["items"]["model"]
        for span in _spans(utterance):
            written, in_digits = _keys(utterance, span)
            # "The 208" and "the C3" hold no unknown word.
            model = MODEL.fullmatch(in_digits) and span.stop not in known and utterance.before(span.start, lead)
            key = in_digits if model else written
            references = self._cores.get(key) or self._parts.get(key, [])
            brand = key in self._models or (key in self._brands and _one_of_its_make(utterance, span, known))
            dated = (brand or key in self._plain) and YEAR.fullmatch(utterance.word(span.start - 1))
            plain = dated or (key in self._plain and utterance.among(span.start - 1, "articles"))
            marked = model or brand or plain or _proper(utterance, span.start)
            if key not in self._cores and len(span) == 1 and not marked:
                # One ordinary word is a name only among the items at hand.
                references = [reference for reference in references if reference in at_hand]
            numbered = (
                span.start > 0 and utterance.word(span.start - 1).isdigit() and len(utterance.word(span.start - 1)) > 1
            )
            if (
                references
                and (model or brand or unknown.intersection(span))
                and (dated or not numbered)
                and not _amid(utterance, span, unknown)
            ):
                utterance.claim(span, "item")
                found.append(Naming(span, tuple(references)))
        return found

    def lacks(self, utterance: Utterance) -> bool:
        """Whether a make is followed by a model's code that nothing has recognised."""
        makes = (range(i, i + 1) for i in range(len(utterance)) if utterance.word(i) in self._brands)
        return any(_before_a_code(utterance, make) for make in makes)

    def mangled(self, utterance: Utterance, unknown: set[int]) -> list[Naming]:
        guess = self._sounds.best(utterance, unknown)
        if guess is None:
            return []
        return [Naming(guess[0], tuple(guess[1]))]


def names_a_stranger(utterance: Utterance) -> bool:
    """Whether the turn seems to name an item that the catalog does not have."""
    rules = utterance.tongue.data["items"]
    for index in utterance.leftover():
        if _proper(utterance, index) or utterance.before(index, rules["names_follow"]):
            return True
    return any(utterance.find(rules["unknown_reference"]))
