"""The business's own name. Callers and documents both repeat it, and it tells no passage from another."""

from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import fuzz

from onrecord.language import pack
from onrecord.retrieval.terms import WORD, lexicon, words

LIKENESS = 80
"""Out of 100: a name is still the name with a letter or two wrong."""
LONGEST = 8


class Names:
    def __init__(self, names: Iterable[str], language: str, *, even_one_word: bool = False) -> None:
        rules, known = pack(language, "retrieval"), lexicon(language)
        self._stand_in, self._articles = rules["stand_in"], rules["articles"]
        names = [name for name in names if not known.document_words.intersection(known.stems(name))]
        self.terms = frozenset(term for name in names for term in known.terms(name))
        parts = [[word for word in words(name) if word not in self._articles][:LONGEST] for name in names]
        # Callers shorten a name from its end. One word alone, or plain words ("Bike Repair"), may be their subject.
        starts = [part[:length] for part in parts for length in range(2, len(part) + 1)]
        starts += filter(None, parts) if even_one_word else ()
        self._forms = {"".join(s) for s in starts if not set(known.terms(" ".join(s))) <= known.subjects}
        self._opens = lru_cache(50_000)(self._may_open)

    def replaced(self, text: str) -> str:
        """With a neutral word wherever the name stood."""
        found = list(WORD.finditer(text)) if self._forms else []
        tokens = [match[0].casefold() for match in found]
        result, at, end = "", 0, 0
        while at < len(tokens):
            length = self._length(tokens[at : at + LONGEST + 1]) if self._opens(tokens[at]) else 0
            if length:
                first = at - 1 if at and tokens[at - 1] in self._articles else at
                result += text[end : found[first].start()] + self._stand_in
                end = found[at + length - 1].end()
            at += length or 1
        return result + text[end:]

    def _may_open(self, token: str) -> bool:
        return any(token[0] == form[0] and fuzz.ratio(token, form[: len(token)]) >= 60 for form in self._forms)

    def _length(self, tokens: list[str]) -> int:
        likeness, length = max(
            (fuzz.ratio("".join(tokens[:length]), form, score_cutoff=LIKENESS) * (1 + len(form) / 50), length)
            for length in range(1, len(tokens) + 1)
            for form in self._forms
        )
        return length if likeness else 0
