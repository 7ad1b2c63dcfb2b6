"""Finds the structure that an author typed rather than marked up: questions, headings and lines that stand apart."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from onrecord.documents.blocks import BARE_LINK, MINOR, Block, Entry, Heading, Paragraph, Table
from onrecord.documents.prose import Prose, closed, is_finished

QUESTION = MINOR + 1
LONGEST_HEADING = 6
"""Words, for a line that only its shortness sets apart."""
_LIGATURES = re.compile("[\ufb00-\ufb06]")
_UNSPOKEN = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff\ufe0f\U0001f000-\U0001faff]")


def outline(blocks: Iterable[Block], prose: Prose) -> Iterator[Block]:
    lines = _promoted([part for block in blocks for part in _split(_cleaned(block), prose)], prose)
    answering = False
    for block, following in zip(lines, [*lines[1:], None], strict=False):
        if isinstance(block, Paragraph) and _heads(block.text, following, answering, prose):
            block = Heading(block.text, MINOR)
        answering = isinstance(block, Heading) and prose.asks(block.text)
        if isinstance(block, Heading):
            text = " ".join(prose.question_label.sub("", block.text).replace(BARE_LINK, "").split())
            text = re.sub(r"^\d{1,2}(?:(?:\.\d+)*[.)]) ", "", text).strip("¶#§ ")
            if prose.asks(text):
                yield Heading(closed(text, "?"), QUESTION if block.level == MINOR else block.level)
            else:
                yield Heading(text, block.level)
        else:
            yield block


def _promoted(lines: list[Block], prose: Prose) -> list[Block]:
    """With headings for the questions that were typed as list items, and for a title typed above a first heading."""
    for at, (item, after) in enumerate(pairwise(lines)):
        if isinstance(item, Entry) and item.text.endswith("?") and isinstance(after, Paragraph):
            lines[at] = Heading(item.text, MINOR)
    match lines:
        case [Paragraph(title), Paragraph(first), third, *_] if not prose.asks(title):
            if _heads(title, third, False, prose) and _heads(first, third, False, prose):
                lines[0] = Heading(title, 0)
    return lines


def _clean(text: str) -> str:
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _UNSPOKEN.sub("", text))
    return unicodedata.normalize("NFC", re.sub(r"(?<![\d\s]) ?\*+(?! ?\d)|\*+(?=[^\W\d])|(?<=\d)\*+(?! ?\d)", "", text))


def _cleaned(block: Block) -> Block:
    if isinstance(block, Table):
        return replace(block, rows=tuple(tuple(" ".join(_clean(c).split()) for c in row) for row in block.rows))
    return replace(block, text=_clean(block.text).strip())


def _heads(text: str, following: Block | None, answering: bool, prose: Prose) -> bool:
    """`answering`: the line comes right after a question, so however short it is, it is the answer."""
    if answering or following is None or (isinstance(following, Heading) and following.level < MINOR):
        return False
    if text.endswith("?"):
        return len(prose.sentences(text)) == 1
    return not is_finished(text) and not re.search(r"[:,\d]", text) and len(text.split()) <= LONGEST_HEADING


def _split(block: Block, prose: Prose) -> Iterator[Block]:
    if isinstance(block, Entry) and "\n" in block.text:
        # Authors number their questions and sections, which makes list items of them.
        first, rest = block.text.split("\n", 1)
        if first.endswith("?") or (block.ordered and rest[0].isupper() and _heads(first, block, False, prose)):
            yield Heading(first, MINOR)
            block = Paragraph(rest)
    if not isinstance(block, Paragraph):
        yield block
        return
    lines = _unwrapped([line.strip() for line in block.text.splitlines() if line.strip()], prose)
    for line in lines:
        label = prose.question_label.match(line)
        question, mark, answer = line[label.end() if label else 0 :].partition("?")
        inline = not label and answer[:1] == " " and len(prose.sentences(question)) == 1
        if label or inline:
            yield Heading(question + mark, QUESTION)
            line = answer.strip()
        if line := prose.answer_label.sub("", line):
            listed = len(lines) > 1 and not is_finished(line) and re.search(r"\d|: ", line) and line[-1] != ":"
            yield Entry(line) if listed else Paragraph(line)
        if inline and is_finished(line):
            yield Heading("", QUESTION)  # A question that opens a paragraph does not head the next one.


def _unwrapped(lines: list[str], prose: Prose) -> list[str]:
    """Joins the lines that were broken only to fit the page."""
    joined = lines[:1]
    width = max(map(len, lines), default=0)
    for before, line in pairwise(lines):
        labelled = prose.question_label.match(line) or prose.answer_label.match(line)
        asks = line.endswith("?") and is_finished(before) and prose.asks(line[:-1])
        stops_short = len(before) + len(line.split()[0]) < max(0.7 * width, 45) and line[0].isupper()
        opens_row = re.match(r"[^.:]{1,30}: ", line) and re.match(r"[^.:]{1,30}: ", before) and line[0].isupper()
        if labelled or asks or opens_row or before.endswith("?") or (stops_short and not is_finished(before)):
            joined.append(line)
        else:
            joined[-1] += f" {line}"
    return joined
