"""Cuts a document into passages that stand alone when heard. Every sentence is an unbroken run of the owner's words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2s
from itertools import groupby

from onrecord.documents.blocks import BARE_LINK, Block, Entry, Heading, Omission, Paragraph, Table
from onrecord.documents.outline import outline
from onrecord.documents.prose import Prose, is_finished
from onrecord.figures import has_figure

MOST_SENTENCES = 3
MOST_WORDS = 70
"""Sentences and list items are grouped up to this length."""
LONGEST = 150
"""Words: about a minute of speech. What cannot be cut shorter is left out."""
_ADDRESS = re.compile(r"\w+://\S|\bwww\.\S+/\w")
_MARKUP = re.compile(r"\{\{|\{%|\]\(|\]\[|\[\[|</?\w+>|\|.*\||\(cid:\d|[\ufffd\x00-\x08]")

Statement = tuple[str, ...]
"""Runs of words that say one thing: a sentence, or a table cell after its header."""


@dataclass(frozen=True)
class Passage:
    document: str
    headings: tuple[str, ...]
    """From the outermost, the document's title included."""
    lead: tuple[str, ...]
    """What must be heard first: a heading, a question, a list's introduction, a row's name."""
    statements: tuple[Statement, ...]

    @cached_property
    def id(self) -> str:
        """Changes with the passage's words, and with nothing else in its document."""
        digest = blake2s(repr((self.headings, self.lead, self.statements)).encode(), digest_size=5).hexdigest()
        return f"{self.document}#{digest}"

    @property
    def topic(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def sentences(self) -> tuple[str, ...]:
        return (*self.lead, *(run for statement in self.statements for run in statement))

    @property
    def answer(self) -> str:
        """Its sentences, less the headings among them."""
        return " ".join(run for run in self.sentences if run not in map(_closed, self.headings))


@dataclass(frozen=True)
class LeftOut:
    document: str
    text: str
    """Empty if the whole document is."""
    reason: str

    def __str__(self) -> str:
        return f'{self.document}: "{self.text}": {self.reason}' if self.text else f"{self.document}: {self.reason}"


@dataclass
class Document:
    name: str
    title: str = ""
    passages: list[Passage] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def cut(name: str, blocks: Iterable[Block], prose: Prose) -> Document:
    return _Cutter(name, list(outline(blocks, prose)), prose).document


def _closed(text: str, mark: str = ".") -> str:
    text = text.rstrip(" ,;")
    return text if is_finished(text) or text.endswith(":") else text + mark


def _length(runs: Iterable[str]) -> int:
    return sum(len(run.split()) for run in runs)


class _Cutter:
    def __init__(self, name: str, blocks: list[Block], prose: Prose) -> None:
        self.document, self._prose = Document(name), prose
        self._headings: list[Heading] = []
        self._seen: set[str] = set()
        headings = [block for block in blocks if isinstance(block, Heading)]
        if headings and not prose.asks(headings[0].text) and all(h.level > headings[0].level for h in headings[1:]):
            self.document.title = headings[0].text
        runs = [(kind, list(run)) for kind, run in groupby(blocks, type)]
        introduction: list[str] = []
        for number, (kind, run) in enumerate(runs):
            if kind is Entry:
                self._list([block for block in run if isinstance(block, Entry)], introduction)
            for block in run:
                if isinstance(block, Heading):
                    self._headings = [*(h for h in self._headings if h.level < block.level), block]
                elif isinstance(block, Omission) and block.text:
                    self._leave_out([block.text], block.reason)
                elif isinstance(block, Table):
                    self._table(block, introduction)
            introduction = []
            if kind is Paragraph:
                introduces = number + 1 < len(runs) and runs[number + 1][0] in (Entry, Table)
                introduction = self._paragraphs([b.text for b in run if isinstance(b, Paragraph)], introduces)

    def _paragraphs(self, texts: list[str], introduces: bool) -> list[str]:
        """Returns the sentences that introduce the list or table that follows."""
        chains: list[list[str]] = []
        starts = set()
        for text in texts:
            if self._prose.furniture.match(text):
                self._leave_out([text], "a note about the page")
                continue
            starts.add(len(chains))
            self._chain(self._prose.sentences(text), chains)
        last = chains[-1][-1] if chains else ""
        announces = not is_finished(last) or self._prose.announcement.search(last) or self._prose.pointer.search(last)
        introduction = chains.pop() if introduces and last and announces else []
        group: list[list[str]] = []
        for number, chain in enumerate(chains):
            if number in starts:
                self._group(group, [])
                group = []
            group.append(chain)
        self._group(group, [])
        return [sentence for sentence in introduction if self._speakable([sentence], introduces=True)]

    def _chain(self, sentences: list[str], chains: list[list[str]]) -> list[list[str]]:
        """Ties each sentence to the one that it leans on, so that no rule is heard without its exception."""
        for sentence in sentences:
            before = chains[-1][-1] if chains else ""
            open_ended = before.endswith((":", "?")) or self._prose.verdict.fullmatch(before)
            if chains and (open_ended or self._prose.leaning.match(sentence) or self._prose.verdict.match(sentence)):
                chains[-1].append(sentence)
            else:
                chains.append([sentence])
        return chains

    def _group(self, chains: list[list[str]], lead: Sequence[str]) -> None:
        group: list[str] = []
        for chain in chains:
            # Only a sentence that gives a place to look can go without changing what the rest means.
            while len(chain) > 1 and not self._prose.leaning.match(chain[-1]) and not self._speakable(chain[-1:]):
                chain = chain[:-1]
            if not self._speakable(chain):
                continue
            if group and (len(group + chain) > MOST_SENTENCES or _length(group + chain) > MOST_WORDS):
                self._add(lead, [(sentence,) for sentence in group])
                group = []
            group += chain
        self._add(lead, [(sentence,) for sentence in group])

    def _list(self, entries: list[Entry], lead: Sequence[str]) -> None:
        texts = [" ".join(entry.text.split()) for entry in entries]
        flat = len({entry.depth for entry in entries}) == 1
        # Steps and short items make one answer together, and part of such a list would mislead.
        short = all(len(text.split()) <= 12 for text in texts) and (bool(lead) or not all(map(is_finished, texts)))
        if flat and (short or entries[0].ordered) and _length([*lead, *texts]) <= LONGEST:
            self._add(lead, [(text,) for text in texts if self._speakable([text])], listed=True)
            return
        parents: list[tuple[int, str]] = []
        for number, (entry, text) in enumerate(zip(entries, texts, strict=True)):
            parents = [parent for parent in parents if parent[0] < entry.depth]
            if number + 1 < len(entries) and entries[number + 1].depth > entry.depth:
                parents.append((entry.depth, text))
                continue
            above, sentences = [*lead, *(text for _, text in parents)], self._prose.sentences(text)
            if len(sentences) > MOST_SENTENCES and (label := re.match(r"([^:.]{1,40}:) (.+)", sentences[0])):
                above, sentences[0] = [*above, label[1]], label[2]
            if self._speakable(above, introduces=True):
                self._group(self._chain(sentences, []), above)

    def _table(self, table: Table, lead: Sequence[str]) -> None:
        rows = [row for row in table.rows if any(row)]
        if not rows:
            return
        # Two unmarked columns are as often names and values as they are a header and its rows.
        plain = not any(has_figure(cell, self._prose.language) or is_finished(cell) for cell in rows[0])
        headed = len(rows) > 1 and (table.headed and any(table.rows[0]) or len(rows[0]) > 2 or plain)
        header = rows.pop(0) if headed else ()
        for name, *cells in rows:
            if self._prose.asks(name) and len(cells) == 1:
                outer, self._headings = self._headings, [*self._headings, Heading(name, 0)]
                self._paragraphs(cells, introduces=False)
                self._headings = outer
                continue
            labels = [*header[1:], *[""] * len(cells)]
            filled = [(label, cell) for label, cell in zip(labels, cells, strict=False) if cell.strip("-–— ")]
            statements: list[Statement] = [(_closed(a, ":"), b) if a else (b,) for a, b in filled]
            statements = [statement for statement in statements if self._speakable(statement, introduces=True)]
            # A name such as "3" or "50 kg" means nothing without its column's.
            named = [_closed(header[0], ":")] if header and header[0] and re.match(r"\W*\d", name) else []
            if not cells and self._speakable([name]):
                self._add(lead, [(name,)], listed=True)
            elif self._speakable([name], introduces=True):
                for start in range(0, len(statements), MOST_SENTENCES):
                    row = [*lead, *named, *([_closed(name, ":")] if name else [])]
                    self._add(row, statements[start : start + MOST_SENTENCES], listed=True)

    def _speakable(self, runs: Sequence[str], introduces: bool = False) -> bool:
        text, prose = " ".join(runs), self._prose
        dangles = not introduces and (text.endswith(":") or (prose.announcement.search(runs[-1]) and ":" not in text))
        if BARE_LINK in text or _ADDRESS.search(text):
            reason = "it needs a link, which cannot be heard"
        elif _MARKUP.search(text):
            reason = "it holds markup or unreadable characters"
        elif prose.pointer.search(text) or dangles:
            reason = "it points to another part of the page"
        elif runs and not introduces and not all(any(map(str.isalnum, run)) for run in runs):
            reason = "it holds no words"
        elif introduces and runs and runs[-1] and not any(map(str.isalnum, runs[-1])):
            reason = "it is a symbol, which cannot be heard"
        else:
            return True
        self._leave_out(runs, reason)
        return False

    def _add(self, lead: Sequence[str], statements: list[Statement], listed: bool = False) -> None:
        if not statements:
            return
        prose = self._prose
        headings = [h.text for h in self._headings if h.text and not prose.empty_heading.match(h.text)]
        question = headings[-1] if headings and prose.asks(headings[-1]) else ""
        if question and not lead and not listed:
            statements = self._without_verdict(question, statements)
        runs = [*lead, *(run for statement in statements for run in statement)]
        leans = bool(prose.leaning.match(runs[0]) or prose.verdict.match(runs[0]))
        said = set(prose.lexicon.terms(" ".join(runs)))
        spoken = []
        for heading in headings:
            terms = set(prose.lexicon.terms(heading))
            if heading == question:
                needed = (listed and not lead) or not self._stands_alone(question, runs)
            elif heading == self.document.title:
                needed = heading == headings[-1] and (leans or (listed and not lead))
            else:
                # A heading can limit what stands under it ("Members"), so it is heard unless the passage repeats it.
                needed = not terms <= said or (heading == headings[-1] and (leans or not terms))
            spoken += [heading] if needed else []
        if leans and not spoken and prose.verdict.match(runs[0]):
            self._leave_out(runs, "it is a yes or no without its question")
        elif _length(spoken + runs) > LONGEST:
            self._leave_out(runs, f"it runs to more than {LONGEST} words that cannot be heard apart")
        elif self._speakable(spoken, introduces=True):
            closed = tuple((*statement[:-1], _closed(statement[-1])) for statement in statements)
            passage = Passage(self.document.name, tuple(headings), tuple(map(_closed, [*spoken, *lead])), closed)
            if passage.id not in self._seen:
                self._seen.add(passage.id)
                self.document.passages.append(passage)

    def _without_verdict(self, question: str, statements: list[Statement]) -> list[Statement]:
        """The caller may have asked the opposite question, so a yes or no goes wherever the rest is complete."""
        first = statements[0][0]
        if not (verdict := self._prose.verdict.match(first)):
            return statements
        rest = first[verdict.end() :]
        shorter = [(rest[0].upper() + rest[1:],), *statements[1:]] if rest else statements[1:]
        return shorter if shorter and self._stands_alone(question, [run for run, *_ in shorter]) else statements

    def _stands_alone(self, question: str, runs: Sequence[str]) -> bool:
        prose, first = self._prose, runs[0]
        if prose.verdict.match(first) or prose.leaning.match(first) or prose.elliptical.search(first):
            return False
        asked = set(prose.lexicon.terms(question)) - prose.lexicon.light - set(prose.lexicon.terms(self.document.title))
        shared = asked & set(prose.lexicon.terms(" ".join(runs)))
        return len(first.split()) > 2 and 2 * len(shared) >= len(asked) > 0

    def _leave_out(self, runs: Sequence[str], reason: str) -> None:
        text = " ".join(" ".join(runs).replace(BARE_LINK, "").split())
        self.document.left_out.append(LeftOut(self.document.name, text, reason))
