"""The terms of a text: its stems, less the words with no subject, with one stem for all the words for a thing."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import Stemmer

from onrecord.language import pack

WORD = re.compile(r"[^\W_]+")


def _plain(text: str) -> str:
    return (
        text
        if text.isascii()
        else "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    )


def words(text: str) -> list[str]:
    """In lower case and without accents."""
    return WORD.findall(_plain(text).casefold())


def _accented_words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


class Lexicon:
    def __init__(self, language: str) -> None:
        data = pack(language, "retrieval")
        set_stems = {word: stem for stem, forms in data.get("stems", {}).items() for word in forms.split()}
        # A stemmer must not be shared between threads, and making one is cheap.
        self.stem = lru_cache(200_000)(
            lambda word: set_stems.get(word) or _plain(Stemmer.Stemmer(data["stemmer"], 0).stemWord(word))
        )
        self._words = _accented_words if data.get("accents") else words
        self._function_words = frozenset(data["function_words"].split())
        self._asking = frozenset(map(self.stem, data["asking_words"].split()))
        self._same: dict[tuple[str, ...], str] = {}
        for group in data["same"]:
            phrases = [self.stems(phrase) for phrase in group.split(",")]
            self._same |= dict.fromkeys(phrases, phrases[0][0])
        for members in data["kinds"].values():
            self._same |= {p: "_".join(p) for p in map(self.stems, members.split(",")) if len(p) > 1}
        self._openers = {phrase[0] for phrase in self._same}
        self.light = frozenset(self.terms(data["light_words"].replace(" ", " and ")))
        self.kinds = {term: self._term(kind) for kind, members in data["kinds"].items() for term in self._list(members)}
        self.rivals: dict[str, set[str]] = {}
        for members in map(self._list, data["contrasts"]["sets"]):
            for term in members:
                self.rivals.setdefault(term, set()).update(set(members) - {term})
        self.subjects = {*self._same.values(), *self.kinds, *self.kinds.values(), *self.rivals}
        self.subjects -= set(self._list(data["facets"]))
        self.document_words = frozenset(self.stems(data["document_words"]))

    def _term(self, phrase: str) -> str:
        return self.terms(phrase)[0]

    def _list(self, phrases: str) -> list[str]:
        return [self._term(phrase) for phrase in phrases.split(",")]

    def stems(self, text: str) -> tuple[str, ...]:
        return tuple(map(self.stem, self._words(text)))

    def spelled(self, text: str) -> Iterator[tuple[str, str]]:
        """Each term, with the words that gave it."""
        written = self._words(text)
        stems = tuple(map(self.stem, written))
        at = 0
        while at < len(stems):
            lengths = (3, 2, 1) if stems[at] in self._openers else ()
            length = next((n for n in lengths if stems[at : at + n] in self._same), 0)
            if length:
                yield self._same[stems[at : at + length]], " ".join(written[at : at + length])
            elif _plain(written[at]) not in self._function_words and stems[at] not in self._asking:
                yield stems[at], written[at]
            at += length or 1

    def terms(self, text: str) -> list[str]:
        return [term for term, _ in self.spelled(text)]

    def broadened(self, terms: Iterable[str]) -> list[str]:
        """With the general word for each particular one: "pet" for "dog"."""
        return [word for term in terms for word in (term, self.kinds.get(term)) if word]


@cache
def lexicon(language: str) -> Lexicon:
    return Lexicon(language)
