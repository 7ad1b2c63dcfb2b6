"""A turn as tokens. Each listener claims the tokens that it understands; what nobody claims is left over."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache, reduce
from typing import Any

import Stemmer
from text_to_num import find_numbers

from onrecord.language import pack

ORDINAL = "º"
"""Follows the digits of an ordinal, however it was said or written."""
LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})
"""Unicode does not decompose these."""

Span = range


@dataclass(frozen=True)
class Token:
    word: str
    """Lower case, without accents, and in digits if it is a number."""
    raw: str
    """As written. An elided word keeps its apostrophe."""
    stem: str
    clause: int
    sentence: int
    number: Decimal | None = None
    in_question: bool = False
    """Its sentence ends in a question mark."""

    @property
    def ordinal(self) -> bool:
        return self.word.endswith(ORDINAL)


def fold(text: str) -> str:
    text = text.casefold()
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)).translate(LIGATURES)


def _replacer(pairs: Iterable[tuple[str, str]]) -> Callable[[str], str]:
    compiled = [(re.compile(old, re.IGNORECASE), new) for old, new in pairs]
    return lambda text: reduce(lambda text, pair: pair[0].sub(pair[1], text), compiled, text)


@dataclass(frozen=True)
class _NumberWord:
    """A token as text2num wants it."""

    token: Token

    def text(self) -> str:
        return self.token.raw.casefold()

    def nt_separated(self, previous: _NumberWord) -> bool:
        return previous.token.clause != self.token.clause

    def not_a_number_part(self) -> bool:
        return self.token.number is not None


class Tongue:
    """How one language's turns are cut into tokens, with the word lists of its `hearing.toml`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.data: Mapping[str, Any] = pack(language, "hearing")
        self.respell, self._rewrite = _replacer(self.data["spellings"]), _replacer(self.data["rewrites"])
        self._regular = _replacer(self.data["stems"]["endings"])
        self._pieces = re.compile(
            r"(?P<compound>\d{4}-\d\d-\d\d|\d{1,2}/\d{1,2}(?:/\d{2,4})?|\d{1,2}:\d\d)"
            rf"|(?P<number>{self.data['numbers']['written']})(?P<ordinal>(?:{self.data['numbers']['ordinal']})\b)?"
            r"|(?P<word>[^\W\d_]+'?|[$£€¥%+])|(?P<stop>[.?!\n]+)|(?P<pause>[,;:—–]| - )",
            re.IGNORECASE,
        )
        self.stem = lru_cache(maxsize=50_000)(self._stem)
        self.pattern = cache(self._pattern)
        neutral = self.data["neutral"].split()
        self.neutral = self.stems(neutral) | {self.stem(fold(word)) for word in neutral}

    def _stem(self, word: str) -> str:
        # A stemmer is not safe to share between threads, and costs little to make.
        return str(
            self.data["stems"]["given"].get(word) or Stemmer.Stemmer(self.language).stemWord(self._regular(word))
        )

    def stems(self, words: Iterable[str]) -> frozenset[str]:
        return frozenset(token.stem for word in words for token in self.tokens(word))

    def _pattern(self, source: str) -> re.Pattern[str]:
        source = re.sub(r"<<(\w+)>>", lambda name: f"(?:{'|'.join(self._alternatives(name[1]))})", source)
        return re.compile(f"(?<= )(?:{source})(?= )")

    def _alternatives(self, table: str) -> list[str]:
        return [re.escape(words) for words in sorted(self.data["words"][table], key=len, reverse=True)]

    def tokens(self, text: str) -> list[Token]:
        text = self._rewrite(self.respell(unicodedata.normalize("NFKC", text).replace("’", "'")))
        tokens: list[Token] = []
        clause = sentence = 0
        for piece in self._pieces.finditer(text):
            if piece["stop"] and "?" in piece[0]:
                tokens = [replace(t, in_question=True) if t.sentence == sentence else t for t in tokens]
            if piece["stop"] or piece["pause"]:
                clause, sentence = clause + 1, sentence + bool(piece["stop"])
            elif piece["number"]:
                digits = piece["number"].replace(self.data["numbers"]["group"], "")
                word = digits + ORDINAL * bool(piece["ordinal"])
                tokens.append(Token(word, piece[0], word, clause, sentence, Decimal(digits)))
            else:
                word = self.data["forms"].get(piece[0].casefold()) or fold(piece[0]).rstrip("'")
                tokens.append(Token(word, piece[0], self.stem(word), clause, sentence))
        return self._scaled(self._told_apart(self._in_digits(tokens)))

    def _in_digits(self, tokens: list[Token]) -> list[Token]:
        found = find_numbers([_NumberWord(token) for token in tokens], self.language, 0)
        for number in reversed(found):
            digits = re.match(r"[\d.]+", number.text.replace(",", "."))
            alone = number.end - number.start == 1
            if digits and not (alone and tokens[number.start].word in self.data["numbers"]["also_words"]):
                word = digits[0].rstrip(".") + ORDINAL * number.is_ordinal
                raw = " ".join(token.raw for token in tokens[number.start : number.end])
                value = Decimal(word.rstrip(ORDINAL))
                tokens[number.start : number.end] = [
                    replace(tokens[number.start], word=word, raw=raw, stem=word, number=value)
                ]
        return tokens

    def _told_apart(self, tokens: list[Token]) -> list[Token]:
        """Gives each homograph the sense that its neighbours call for."""
        for pattern, word in self.data["homographs"]:
            for _, span in list(Utterance(tokens, self).find(pattern)):
                number = Decimal(word) if word.isdigit() else None
                tokens[span.start] = replace(tokens[span.start], word=word, stem=self.stem(word), number=number)
        return tokens

    def _scaled(self, tokens: list[Token]) -> list[Token]:
        """Joins what text2num leaves apart: "1.5 million", "300k", "two and a half thousand"."""
        scales, joined = self.data["numbers"]["scales"], list[Token]()
        for token in tokens:
            last = joined[-1] if joined else None
            if last is None or last.number is None or last.ordinal or last.clause != token.clause:
                joined.append(token)
                continue
            if token.word == self.data["numbers"]["half"]:
                value = last.number + Decimal("0.5")
            elif fold(token.raw) in scales:
                value = last.number * scales[fold(token.raw)]
            else:
                joined.append(token)
                continue
            word = f"{value.normalize():f}"
            joined[-1] = replace(last, word=word, raw=f"{last.raw} {token.raw}", stem=word, number=value)
        return joined


tongue = cache(Tongue)


class Utterance:
    def __init__(self, tokens: list[Token], tongue: Tongue) -> None:
        self.tokens, self.tongue = tokens, tongue
        self.claims: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def copy(self, without: str = "") -> Utterance:
        other = Utterance(self.tokens, self.tongue)
        other.claims = {index: meaning for index, meaning in self.claims.items() if meaning != without}
        return other

    def claim(self, span: Iterable[int], meaning: str) -> None:
        self.claims.update(dict.fromkeys(span, meaning))

    def free(self, span: Iterable[int]) -> bool:
        return not any(index in self.claims for index in span)

    def word(self, index: int) -> str:
        return self.tokens[index].word if 0 <= index < len(self.tokens) else ""

    def among(self, index: int, table: str) -> bool:
        """Whether the token is one of the language's words of this kind."""
        return self.word(index) in self.tongue.data["words"][table]

    def clause(self, index: int) -> list[int]:
        return [i for i, token in enumerate(self.tokens) if token.clause == self.tokens[index].clause]

    def find(self, pattern: str) -> Iterator[tuple[re.Match[str], Span]]:
        """The matches of one of the language's patterns among the unclaimed tokens."""
        line = f" {' '.join('_' if i in self.claims else token.word for i, token in enumerate(self.tokens))} "
        for match in self.tongue.pattern(pattern).finditer(line):
            first = line.count(" ", 0, match.start()) - 1
            yield match, range(first, first + match[0].count(" ") + 1)

    def holds(self, span: Span, pattern: str) -> bool:
        """Whether a pattern occurs in these tokens, claimed or not."""
        return bool(self.tongue.pattern(pattern).search(self._line(span)))

    def fits(self, span: Span, pattern: str) -> bool:
        """Whether a pattern is the whole of these tokens."""
        return bool(self.tongue.pattern(f"(?:{pattern})(?= $)").match(self._line(span), 1))

    def _line(self, span: Span) -> str:
        return f" {' '.join(self.word(index) for index in span)} "

    def before(self, index: int, pattern: str) -> Span | None:
        """The words of its clause that lead up to a token, if they end as the pattern says."""
        words = [self.tokens[i].word for i in self.clause(index) if i < index]
        match = self.tongue.pattern(f"(?:{pattern})(?= $)").search(f" {' '.join(words)} ")
        return range(index - match[0].count(" ") - 1, index) if match else None

    def after(self, index: int, pattern: str) -> Span | None:
        """The words that follow a token in its sentence, if they begin as the pattern says."""
        words = [t.word for t in self.tokens[index + 1 :] if t.sentence == self.tokens[index].sentence]
        match = self.tongue.pattern(pattern).match(f" {' '.join(words)} ", 1)
        return range(index + 1, index + match[0].count(" ") + 2) if match else None

    def leftover(self, span: Iterable[int] | None = None) -> list[int]:
        """The tokens that carry meaning and that no listener understood."""
        return [
            index
            for index in (range(len(self)) if span is None else span)
            if index not in self.claims
            and self.tokens[index].word[0].isalpha()
            and self.tokens[index].stem not in self.tongue.neutral
        ]

    def text(self, span: Span) -> str:
        """The tokens as text again, with a mark where a clause or a sentence ended."""
        pieces = []
        for index in span:
            token, following = self.tokens[index], self.tokens[index + 1] if index + 1 in span else None
            if following and following.sentence == token.sentence:
                pieces.append(token.raw + "," * (following.clause != token.clause))
            else:
                pieces.append(token.raw + ("?" if token.in_question else "."))
        return " ".join(pieces).replace("' ", "'")
