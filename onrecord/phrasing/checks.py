"""What an entailment model lets through. "Dogs are welcome" follows, by its lights, from "Small dogs are welcome"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from onrecord.figures import has_figure
from onrecord.language import pack
from onrecord.phrasing.terms import NOT, Statement, reader

MOST_SENTENCES = 3
MARKS = " ,'-"


def grammar(language: str) -> str:
    """Whole sentences of letters, so no digit or symbol. Figures in words are left to `states_figure`."""
    letters = pack(language, "phrasing")["prompt"]["letters"]
    return (
        f'root ::= sentence (" " sentence){{0,{MOST_SENTENCES - 1}}}\nsentence ::= [{letters}] [{letters}{MARKS}]* "."'
    )


def states_figure(text: str, language: str) -> bool:
    return has_figure(text, language) or bool(reader(language).quantity.search(text))


@dataclass(frozen=True)
class Rewording:
    language: str
    question: str
    passage: Sequence[str]
    text: str

    @cached_property
    def said(self) -> list[Statement]:
        """Less an opening yes or no, which is true only of the question as the writer understood it."""
        read = reader(self.language)
        return read.statements(_capital(read.prose.verdict.sub("", self.text)))

    @cached_property
    def sources(self) -> list[Statement]:
        return list(map(reader(self.language).statement, self.passage))

    @cached_property
    def asked(self) -> set[str]:
        return set(reader(self.language).statement(self.question).terms)

    @cached_property
    def added(self) -> set[str]:
        return {term for said in self.said for term in said.terms}.difference([NOT], *(s.terms for s in self.sources))

    @cached_property
    def pairs(self) -> list[tuple[Statement, Statement]]:
        """Each sentence, with the one of the passage that it rewords."""
        return [(said, max(self.sources, key=lambda source: _likeness(said, source))) for said in self.said]

    @cached_property
    def left_out(self) -> list[Statement]:
        return [source for source in self.sources if all(source is not reworded for _, reworded in self.pairs)]

    def objection(self) -> str | None:
        return next((name for name, fails in CHECKS.items() if fails(self)), None)


def _figure(it: Rewording) -> bool:
    return states_figure(it.text, it.language)


def _form(it: Rewording) -> bool:
    """The grammar again, for a writer that is not held to it, and nothing said twice."""
    letters = pack(it.language, "phrasing")["prompt"]["letters"]
    fits = re.fullmatch(rf"[.{letters}{MARKS}]+\.", it.text) and len(it.said) <= MOST_SENTENCES
    return not fits or len({said.terms for said in it.said}) < len(it.said)


def _yes_or_no(it: Rewording) -> bool:
    """Such as "We do" or "You can", which take their subject from the question."""
    prose = reader(it.language).prose
    return not it.said or any(prose.verdict.match(said.text) or not prose.lexicon.terms(said.text) for said in it.said)


def _pledge(it: Rewording) -> bool:
    return bool(reader(it.language).pledge.search(it.text))


def _callers_words(it: Rewording) -> bool:
    return bool(it.added & it.asked)


def _new_words(it: Rewording) -> bool:
    """Only a sentence that leans on another ("It is free") may take words from elsewhere in the passage."""
    leans = reader(it.language).prose.leaning.match
    borrows = any(set(said.terms) - {NOT, *source.terms} and not leans(source.text) for said, source in it.pairs)
    return bool(it.added) or borrows


def _negation(it: Rewording) -> bool:
    moved = any(
        said.terms.count(NOT) != source.terms.count(NOT)
        or said.negated & (source.affirmed - source.negated)
        or said.affirmed & (source.negated - source.affirmed)
        for said, source in it.pairs
    )
    return moved or any(NOT in source.terms for source in it.left_out)


def _condition(it: Rewording) -> bool:
    """Wherever it stands: one sentence may be the exception to another."""
    leans = reader(it.language).prose.leaning.match
    altered = any(
        not said.holds(condition) or set(source.terms) - set(said.terms)
        for said, source in it.pairs
        for condition in source.conditions
    )
    return altered or any(source.conditions or leans(source.text) for source in it.left_out)


def _detail(it: Rewording) -> bool:
    """Any word may be a limit ("small", "on the terrace"). So a sentence loses only members of a list, and only if the
    caller asked for a member that stays."""
    read = reader(it.language)
    subjects = set(read.statement(" ".join(word for _, word in read.prose.lexicon.spelled(it.question))).terms)
    for said, source in it.pairs:
        kept = set(said.terms)
        missing = (source.affirmed | source.negated) - kept
        for members in source.lists:
            if any(member <= kept and member & subjects for member in members):
                missing = missing.difference(*members)
        if missing:
            return True
    return False


def _moved(it: Rewording) -> bool:
    """With all the same words, "small dogs and large cats" can become "large dogs and small cats"."""
    return any(
        set(pair) <= set(said.terms) and not said.holds(pair) for said, source in it.pairs for pair in source.neighbours
    )


def _dangling(it: Rewording) -> bool:
    """A sentence with "it" or "those" must still follow the one that it followed."""
    read, before = reader(it.language), dict(zip(it.sources, [None, *it.sources], strict=False))

    def refers(statement: Statement) -> bool:
        return bool(read.reference.search(statement.text) or read.prose.leaning.match(statement.text))

    return any(
        refers(said) and not (refers(source) and before[source] is previous)
        for (said, source), (_, previous) in zip(it.pairs, [(None, None), *it.pairs], strict=False)
    )


def _beside_the_point(it: Rewording) -> bool:
    """A sentence is left out only if another has more to do with the question, and it has no word of it to itself."""
    lexicon = reader(it.language).prose.lexicon
    asked = set(lexicon.broadened(lexicon.terms(it.question)))
    answered = asked.intersection(term for said in it.said for term in lexicon.terms(said.text))
    return any(not asked.intersection(lexicon.terms(source.text)) < answered for source in it.left_out)


CHECKS: dict[str, Callable[[Rewording], bool]] = {
    "figure": _figure,
    "form": _form,
    "yes_or_no": _yes_or_no,
    "pledge": _pledge,
    "callers_words": _callers_words,
    "new_words": _new_words,
    "negation": _negation,
    "condition": _condition,
    "detail": _detail,
    "moved": _moved,
    "dangling": _dangling,
    "beside_the_point": _beside_the_point,
}
"""Each is true of an answer that must not be spoken. The ledger gets the name of the first."""


def _likeness(said: Statement, source: Statement) -> float:
    ours, theirs = set(said.terms), set(source.terms)
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
