"""A caller's turn, less what is not its question: the greeting, the lead-up and the business's name."""

import re
from dataclasses import dataclass

from onrecord.documents.prose import prose
from onrecord.language import pack

ASIDE = 0.4
"""The weight of a term in a sentence that only sets the scene."""
LIGHT = 0.25
MOST_TERMS = 24


@dataclass(frozen=True)
class Term:
    stem: str
    written: str
    weight: float


@dataclass(frozen=True)
class Question:
    whole: str
    core: str
    """The part that asks."""
    terms: tuple[Term, ...]
    light: frozenset[str]
    """The stems that say little, in this business."""


def parse(text: str, language: str, background: frozenset[str]) -> Question:
    """`background` holds the terms of what the whole business is about."""
    rules, lexicon = pack(language, "retrieval"), prose(language).lexicon
    light = lexicon.light | background
    sentences = [s for s in prose(language).sentences(text) if lexicon.terms(s)] or [text]
    asking = [s for s in sentences if re.search(rules["asks"], s, re.IGNORECASE)]
    core = " ".join(re.sub(rules["preamble"], "", s, flags=re.IGNORECASE).strip() for s in asking or sentences)
    whole = " ".join(sentences)
    if not set(lexicon.terms(core)) - light or re.search(rules["refers"], core, re.IGNORECASE):
        core = whole
    central = set(lexicon.terms(core))
    terms = {
        stem: Term(
            stem, written, (1 if stem in central else ASIDE) * (LIGHT if stem in light or not stem[0].isalpha() else 1)
        )
        for stem, written in lexicon.spelled(whole)
    }
    return Question(whole, core, tuple(terms.values())[-MOST_TERMS:], light)
