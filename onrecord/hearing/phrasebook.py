"""Finding known phrases in a turn, whatever their inflection."""

from collections.abc import Iterable, Iterator

from onrecord.hearing.utterance import Span, Tongue, Utterance

AS_WRITTEN = "="


class Phrasebook[Meaning]:
    def __init__(self, tongue: Tongue, entries: Iterable[tuple[str, Meaning]] = ()) -> None:
        self._tongue = tongue
        self._meanings: dict[tuple[str, ...], list[Meaning]] = {}
        self._longest = 0
        for phrase, meaning in entries:
            self.add(phrase, meaning)

    def add(self, phrase: str, meaning: Meaning, name: bool = False) -> None:
        """A `name` that shares its stem with a small word, as "Anne" does with "année", is found only as written."""
        tokens = self._tongue.tokens(phrase)
        stems = tuple(token.stem for token in tokens)
        if name and len(tokens) == 1 and stems[0] in self._tongue.neutral:
            stems = (AS_WRITTEN + tokens[0].word,)
        if stems and meaning not in self._meanings.setdefault(stems, []):
            self._meanings[stems].append(meaning)
            self._longest = max(self._longest, len(stems))

    def everywhere(self, utterance: Utterance) -> Iterator[tuple[Span, list[Meaning]]]:
        """Each phrase among the unclaimed tokens, the longest first, with its meanings in the order added."""
        stems = tuple(token.stem for token in utterance.tokens)
        for length in range(self._longest, 0, -1):
            for first in range(len(stems) - length + 1):
                span = range(first, first + length)
                exact = self._meanings.get((AS_WRITTEN + utterance.word(first),), []) if length == 1 else []
                if (meanings := exact + self._meanings.get(stems[first : span.stop], [])) and utterance.free(span):
                    yield span, meanings

    def claim(self, utterance: Utterance, name: str) -> list[tuple[Span, list[Meaning]]]:
        """Claims the longest phrases that do not overlap, and returns them in the order spoken."""
        found = []
        for span, meanings in self.everywhere(utterance):
            utterance.claim(span, name)
            found.append((span, meanings))
        return sorted(found, key=lambda hit: hit[0].start)
