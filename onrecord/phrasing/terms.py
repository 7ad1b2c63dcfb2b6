"""A sentence as the checks read it: its terms, and what is negated, conditional or listed among them."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from onrecord.documents.prose import prose
from onrecord.language import pack

NOT = "¬"
# One letter for each token: an Article, a Link, a Coordinator, a Negation, a Word or punctuation.
_LIST = re.compile(r"W+(?:,A?W+)*,?CA?W+")
_NEGATED = re.compile(r"N[^,.N]*")


@dataclass(frozen=True)
class Statement:
    text: str
    terms: tuple[str, ...]
    """In order, with `NOT` for each negation."""
    negated: frozenset[str]
    affirmed: frozenset[str]
    conditions: tuple[tuple[str, ...], ...]
    neighbours: tuple[tuple[str, str], ...]
    """Words with nothing between them, of which one mostly bears on the other."""
    lists: tuple[tuple[frozenset[str], ...], ...]
    """The members of each "a, b and c"."""

    def holds(self, run: tuple[str, ...]) -> bool:
        return any(self.terms[start : start + len(run)] == run for start in range(len(self.terms)))


class Reader:
    def __init__(self, language: str) -> None:
        self.prose = prose(language)
        data = pack(language, "phrasing")
        words, stems = data["words"], self.prose.lexicon.stems
        patterns = {name: re.compile(rf"(?:\b|(?='))(?:{p})\b", re.IGNORECASE) for name, p in data["patterns"].items()}
        self.quantity, self.pledge, self.reference = patterns["quantity"], patterns["pledge"], patterns["reference"]
        self._condition = patterns["condition"]
        self._contractions = words["contractions"]
        kinds = {"articles": "A", "links": "L", "coordinators": "C", "negations": "N"}
        self._kinds = {word: kind for key, kind in kinds.items() for word in words[key].split()}
        self._same = {stem: group[0] for group in map(stems, words["same"]) for stem in group}

    def statements(self, text: str) -> list[Statement]:
        return list(map(self.statement, self.prose.sentences(text)))

    def statement(self, text: str) -> Statement:
        tokens = self._tokens(text)
        shape = "".join(kind for kind, _ in tokens)

        def words(start: int, end: int) -> frozenset[str]:
            return frozenset(term for kind, term in tokens[start:end] if kind == "W")

        negated = {at for found in _NEGATED.finditer(shape) for at in range(*found.span())}
        clauses = (re.split(r"[,;:.()]", text[found.start() :])[0] for found in self._condition.finditer(text))
        return Statement(
            text,
            _terms(tokens),
            negated=frozenset().union(*(words(at, at + 1) for at in negated)),
            affirmed=frozenset().union(*(words(at, at + 1) for at in range(len(shape)) if at not in negated)),
            conditions=tuple(_terms(self._tokens(clause)) for clause in clauses),
            neighbours=tuple((a, b) for (first, a), (second, b) in pairwise(tokens) if first == second == "W"),
            lists=tuple(
                tuple(words(*member.span()) for member in re.compile("W+").finditer(shape, *found.span()))
                for found in _LIST.finditer(shape)
            ),
        )

    def _tokens(self, text: str) -> list[tuple[str, str]]:
        """Each one's letter and term."""
        text = text.casefold().replace("’", "'")
        for short, long in self._contractions:
            text = re.sub(short, long, text)
        return [self._token(token) for token in re.findall(r"[^\W_]+|[,;:.()]", text)]

    def _token(self, token: str) -> tuple[str, str]:
        if not token.isalnum():
            return "," if token == "," else ".", ""
        kind, stem = self._kinds.get(token, "W"), "".join(self.prose.lexicon.stems(token))
        return kind, NOT if kind == "N" else self._same.get(stem, stem)


def _terms(tokens: list[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(term for kind, term in tokens if kind in "WNC")


@cache
def reader(language: str) -> Reader:
    return Reader(language)
