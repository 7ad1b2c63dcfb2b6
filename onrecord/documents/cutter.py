"""Cuts a document's blocks into passages. Every sentence stays an unbroken run of the owner's words."""

import re
from collections.abc import Iterable, Sequence
from itertools import batched, groupby

from onrecord.documents.blocks import BARE_LINK, Block, Entry, Heading, Omission, Paragraph, Table
from onrecord.documents.outline import outline
from onrecord.documents.passages import Document, LeftOut, Passage, Statement
from onrecord.documents.prose import Prose, closed, is_finished
from onrecord.documents.standalone import fault, needed_headings, without_verdict
from onrecord.figures import has_figure

MOST_SENTENCES = 3
MOST_WORDS = 70
"""Sentences and steps are grouped up to this length."""
LONGEST = 150
"""Words: about a minute of speech. What cannot be cut shorter is left out."""
SHORT_ITEM = 12

Chain = list[str]
"""A sentence, and those that lean on it."""


def cut(name: str, blocks: Iterable[Block], prose: Prose) -> Document:
    return _Cutter(name, prose).cut(list(outline(blocks, prose)))


def _length(runs: Iterable[str]) -> int:
    return sum(len(run.split()) for run in runs)


class _Cutter:
    def __init__(self, name: str, prose: Prose) -> None:
        self._document, self._prose = Document(name), prose
        self._headings: list[Heading] = []
        self._ids: set[str] = set()

    def cut(self, blocks: list[Block]) -> Document:
        headings = [block for block in blocks if isinstance(block, Heading)]
        if headings and all(other.level > headings[0].level for other in headings[1:]):
            self._document.title = "" if self._prose.asks(headings[0].text) else headings[0].text
        runs = [list(run) for _, run in groupby(blocks, type)]
        lead: Chain = []
        for run, following in zip(runs, [*runs[1:], []], strict=False):
            if isinstance(run[0], Paragraph):
                lead = self._paragraphs([block.text for block in run if isinstance(block, Paragraph)], following)
                continue
            if isinstance(run[0], Entry):
                self._list([block for block in run if isinstance(block, Entry)], lead)
            for block, after in zip(run, [*run[1:], *following[:1], None], strict=False):
                if isinstance(block, Heading):
                    self._heading(block, after)
                elif isinstance(block, Omission) and block.text:
                    self._leave_out([block.text], block.reason)
                elif isinstance(block, Table):
                    self._table(block, lead)
            lead = []
        return self._document

    def _heading(self, heading: Heading, after: Block | None) -> None:
        self._headings = [*(outer for outer in self._headings if outer.level < heading.level), heading]
        if heading.text and (after is None or (isinstance(after, Heading) and after.level <= heading.level)):
            self._leave_out([heading.text], "it is a heading with nothing under it")

    def _paragraphs(self, texts: list[str], following: Sequence[Block] = (), lead: Sequence[str] = ()) -> Chain:
        """Returns the sentences that introduce the list or table that follows, if one does."""
        prose = self._prose
        paragraphs: list[list[Chain]] = [[]]
        answer = self._headings and prose.asks(self._headings[-1].text)
        one_answer = answer and sum(len(prose.sentences(text)) for text in texts) <= MOST_SENTENCES
        for text in texts:
            if prose.furniture.match(text):
                self._leave_out([text], "it is a note about the page")
                continue
            for number, sentence in enumerate(prose.sentences(text)):
                if paragraphs[-1] and self._leans(sentence, paragraphs[-1][-1][-1]):
                    paragraphs[-1][-1].append(sentence)
                elif number or one_answer:
                    paragraphs[-1].append([sentence])
                else:
                    paragraphs.append([[sentence]])
        introduction: Chain = []
        if paragraphs[-1] and following and isinstance(following[0], Entry | Table):
            last = paragraphs[-1][-1][-1]
            if not is_finished(last) or prose.announcement.search(last) or prose.pointer.search(last):
                introduction = paragraphs[-1].pop()
            elif isinstance(following[0], Entry) and not is_finished(following[0].text) and len(paragraphs[-1]) == 1:
                introduction = paragraphs[-1][-1]
        for chains in paragraphs:
            self._group(chains, lead)
        return introduction

    def _leans(self, sentence: str, before: str) -> bool:
        """Such a sentence stays with the one before, so that no rule is heard without its exception."""
        prose = self._prose
        open_ended = before.endswith((":", "?")) or prose.verdict.fullmatch(before)
        return bool(open_ended or prose.leaning.match(sentence) or prose.verdict.match(sentence))

    def _group(self, chains: list[Chain], lead: Sequence[str]) -> None:
        group: Chain = []
        for chain in filter(self._speakable, chains):
            if group and (len(group + chain) > MOST_SENTENCES or _length(group + chain) > MOST_WORDS):
                self._add(lead, [(sentence,) for sentence in group])
                group = []
            group += chain
        self._add(lead, [(sentence,) for sentence in group])

    def _introduced(self, lead: Sequence[str], contents: Iterable[str]) -> Sequence[str] | None:
        """The lead to speak. None if it cannot be spoken and what it introduces would mislead without it."""
        if not lead or self._speakable(lead, introduces=True):
            return lead
        text = " ".join(lead)
        if self._prose.negation.search(text) or self._prose.links.search(text):
            self._leave_out([", ".join(contents)], "its introduction is left out")
            return None
        return ()

    def _list(self, entries: list[Entry], introduction: Sequence[str]) -> None:
        texts = [" ".join(entry.text.split()) for entry in entries]
        if (lead := self._introduced(introduction, texts)) is None:
            return
        tops = [at for at, entry in enumerate(entries) if at == 0 or entry.depth <= entries[0].depth]
        # Steps and short items make one answer together, and part of such a list would mislead.
        short = all(_length([t]) <= SHORT_ITEM for t in texts) and (bool(lead) or not all(map(is_finished, texts)))
        limit = LONGEST if short else MOST_WORDS if entries[0].ordered else 0
        if len(tops) == len(entries) and _length([*lead, *texts]) <= limit:
            self._add(lead, [(text,) for text in texts if self._speakable([text])], bare=not lead)
            return
        for at, end in zip(tops, [*tops[1:], len(entries)], strict=True):
            if nested := entries[at + 1 : end]:
                self._list(nested, [*lead, *(self._paragraphs([texts[at]], nested, lead) or [texts[at]])])
            elif entries[at].linked:
                self._leave_out([texts[at]], "it is only a link")
            elif _length([texts[at]]) > MOST_WORDS and (label := re.match(r"([^:.]{1,40}:) (.+)", texts[at])):
                self._paragraphs([label[2]], lead=[*lead, label[1]])
            else:
                self._paragraphs([texts[at]], lead=lead)

    def _table(self, table: Table, introduction: Sequence[str]) -> None:
        rows = [row for row in table.rows if any(row)]
        if not rows or (lead := self._introduced(introduction, (row[0] for row in rows))) is None:
            return
        # Two unmarked columns are as often names and values as they are a header and its rows.
        plain = not any(has_figure(cell, self._prose.language) or is_finished(cell) for cell in rows[0])
        headed = len(rows) > 1 and ((table.headed and any(table.rows[0])) or len(rows[0]) > 2 or plain)
        header = rows.pop(0) if headed else ("",)
        for name, *cells in rows:
            if len(cells) == 1 and self._prose.asks(name):
                outer, self._headings = self._headings, [*self._headings, Heading(name, 0)]
                self._paragraphs(cells)
                self._headings = outer
            elif cells:
                self._row(name, cells, header, lead)
        if len(rows[0]) == 1:
            self._list([Entry(row[0]) for row in rows], [*lead, *filter(None, header)])

    def _row(self, name: str, cells: list[str], header: Sequence[str], lead: Sequence[str]) -> None:
        labelled = zip([*header[1:], *[""] * len(cells)], cells, strict=False)
        filled = [(label, cell) for label, cell in labelled if cell.strip("-–— ") and cell != name]
        statements: list[Statement] = [(closed(label, ":"), cell) if label else (cell,) for label, cell in filled]
        statements = [statement for statement in statements if self._speakable(statement)]
        # A name such as "3" or "50 kg" means nothing without its column's.
        names = [closed(part, ":") for part in (header[0] if re.match(r"\W*\d", name) else "", name) if part]
        if not filled:
            self._leave_out([name], "it is a row with no values")
        elif self._speakable(names, introduces=True):
            for group in batched(statements, MOST_SENTENCES, strict=False):
                self._add([*lead, *names], list(group), bare=not lead)

    def _add(self, lead: Sequence[str], statements: list[Statement], bare: bool = False) -> None:
        if not statements:
            return
        prose, title = self._prose, self._document.title
        headings = tuple(h.text for h in self._headings if h.text and not prose.empty_heading.match(h.text))
        if headings and prose.asks(headings[-1]) and not lead and not bare:
            statements = without_verdict(headings[-1], statements, title, prose)
        runs = [*lead, *(run for statement in statements for run in statement)]
        spoken = needed_headings(headings, title, runs, bare, prose)
        if not spoken and prose.verdict.match(runs[0]):
            self._leave_out(runs, "it is a yes or no without its question")
        elif _length(spoken + runs) > LONGEST:
            self._leave_out(runs, f"it runs to more than {LONGEST} words that cannot be heard apart")
        elif reason := fault(spoken, prose, introduces=True):
            self._leave_out(spoken + runs, reason)
        else:
            ended = tuple((*statement[:-1], closed(statement[-1])) for statement in statements)
            passage = Passage(self._document.name, headings, tuple(map(closed, [*spoken, *lead])), ended)
            if passage.id not in self._ids:
                self._ids.add(passage.id)
                self._document.passages.append(passage)

    def _speakable(self, runs: Sequence[str], introduces: bool = False) -> bool:
        if reason := fault(runs, self._prose, introduces):
            self._leave_out(runs, reason)
        return not reason

    def _leave_out(self, runs: Sequence[str], reason: str) -> None:
        text = " ".join(" ".join(runs).replace(BARE_LINK, "").split())
        self._document.left_out.append(LeftOut(self._document.name, text, reason))
