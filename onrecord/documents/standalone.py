"""What a passage needs, or must lose, to be true when it is heard with no page around it."""

import re
from collections.abc import Sequence

from onrecord.documents.blocks import BARE_LINK
from onrecord.documents.passages import Statement
from onrecord.documents.prose import Prose

_ADDRESS = re.compile(r"\w://\S|\w\.[a-z]{2,}/\w")
_MARKUP = re.compile(r"\{\{|\{%|\]\(|\]\[|\[\[|</?\w+>|\|.*\||\(cid:\d|[\ufffd\x00-\x08\x0e-\x1f]")


def fault(runs: Sequence[str], prose: Prose, introduces: bool = False) -> str | None:
    """Why these words cannot be spoken. `introduces`: what they announce is spoken right after them."""
    text = " ".join(runs)
    announces = text.endswith(":") or (prose.announcement.search(text) and ":" not in text)
    if BARE_LINK in text or _ADDRESS.search(text) or prose.links.search(text):
        return "it needs a link, which cannot be heard"
    if _MARKUP.search(text):
        return "it holds markup or unreadable characters"
    if prose.pointer.search(text) or (announces and not introduces):
        return "it points to another part of the page"
    if not all(any(map(str.isalnum, run)) for run in runs):
        return "it is a symbol, which cannot be heard"
    return None


def without_verdict(question: str, statements: list[Statement], title: str, prose: Prose) -> list[Statement]:
    """The caller may have asked the opposite question, so a yes or no goes wherever the rest is complete."""
    first = statements[0][0]
    if not (verdict := prose.verdict.match(first)):
        return statements
    rest = first[verdict.end() :]
    shorter = [(rest[0].upper() + rest[1:],), *statements[1:]] if rest else statements[1:]
    return shorter if shorter and _repeats(question, [run for run, *_ in shorter], title, prose) else statements


def needed_headings(headings: Sequence[str], title: str, runs: Sequence[str], bare: bool, prose: Prose) -> list[str]:
    """The headings to speak before these words. `bare`: they are a list or a row with no introduction."""
    leans = bool(prose.leaning.match(runs[0]) or prose.verdict.match(runs[0]))
    said = set(prose.lexicon.terms(" ".join(runs)))
    needed = []
    for heading in headings:
        terms, innermost = set(prose.lexicon.terms(heading)), heading == headings[-1]
        if innermost and prose.asks(heading):
            wanted = bare or not _repeats(heading, runs, title, prose)
        elif heading == title:
            wanted = innermost and (leans or bare)
        else:
            # A heading can limit what stands under it ("Members"), so it is heard unless the passage repeats it.
            wanted = not terms <= said or (innermost and (leans or not terms))
        needed += [heading] if wanted else []
    return needed


def _repeats(question: str, runs: Sequence[str], title: str, prose: Prose) -> bool:
    """Whether an answer is a whole sentence that says for itself what it is about."""
    first, lexicon = runs[0], prose.lexicon
    if prose.verdict.match(first) or prose.leaning.match(first) or prose.elliptical.search(first):
        return False
    asked = set(lexicon.terms(question)) - lexicon.light - set(lexicon.terms(title))
    unsaid = asked - set(lexicon.broadened(lexicon.terms(" ".join(runs))))
    limits = any(term in lexicon.subjects or term[0].isdigit() for term in unsaid)
    return len(first.split()) > 2 and 2 * len(unsaid) < len(asked) and not limits
