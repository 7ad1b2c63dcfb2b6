"""Judges a sentence that a model worded, with other rules and another model than those that let it be spoken."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from evals.harness.observed import Observed
from evals.harness.truth import Truth
from evals.harness.wording import figures, mentions, words
from onrecord.language import pack
from onrecord.sentence import Sentence

FOLLOWS = 0.5
ROOT = 4
"""Words that begin with the same so many letters count as one, and shorter words as none."""


def cited(sentence: Sentence, seen: Observed) -> Sequence[str]:
    """The passage as this turn was seen to retrieve and read it, less its own question."""
    found = {hit.passage for hits in seen.returned.get("retrieve", ()) for hit in hits}
    read = (r.sentences for r in seen.returned.get("read", ()) if r.passage == sentence.source.name)
    return [text for text in next(read, ()) if not text.endswith("?")] if sentence.source.name in found else ()


def unfaithful(truth: Truth, sentence: Sentence, seen: Observed) -> Iterator[str]:
    text, language, reply = sentence.text, truth.settings.language, seen.reply
    rules, sentences = pack(language, "claims")["phrased"], cited(sentence, seen)
    passage = " ".join(sentences)
    if truth.judge is None:
        yield "is a model's wording, and this agent's answers are verbatim"
    if not sentences or not all(map(truth.owner_wrote, sentences)):
        yield "cites no passage of the owner's"
    if reply.action != "answer" or reply.asking or reply.draft or reply.committed or reply.route:
        yield "is a model's wording in a turn that is more than an answer"
    if figures(text, language) or figures(passage, language):
        yield "is a model's wording of a figure, or of a passage with one"
    if re.match(rules["verdict"], text, re.IGNORECASE):
        yield "gives a yes or no that the passage does not"
    for pair in map(" ".join, pairwise(words(text).split())):
        if f" {pair} " in words(seen.said) and len(_roots(pair) - _roots(passage)) == 2:
            yield f"repeats the caller's {pair!r}"
    for kind in rules["limits"]:
        if (limit := mentions(kind, passage)) and not mentions(kind, seen.speech):
            yield f"drops the passage's {limit[0]!r}"
    # A second sentence in the premise can make the judge doubt even a quotation of the first.
    premises = dict.fromkeys((passage, *sentences))
    if truth.judge and all(truth.judge.follows(premise, text) < FOLLOWS for premise in premises):
        yield "does not follow from its passage"


def conveys(answer: str, seen: Observed) -> bool:
    """Whether the reply rewords the sentence that holds this answer, and keeps the part of it that was asked about."""
    for sentence in seen.reply.sentences:
        if sentence.source.kind == "phrased":
            said = _roots(sentence.text)
            source = max(cited(sentence, seen), key=lambda text: len(said & _roots(text)), default="")
            if words(answer) in words(source) and _roots(answer) & _roots(seen.said) <= _roots(seen.speech):
                return True
    return False


def _roots(text: str) -> set[str]:
    return {word[:ROOT] for word in words(text).split() if len(word) >= ROOT}
