"""Question and answer sheets. No other column is read, since a sheet may hold notes that are not for callers."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onrecord.catalog.sources import open_sheet
from onrecord.documents.blocks import Block, Heading, Omission
from onrecord.documents.prose import Prose
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.retrieval.terms import words


@dataclass(frozen=True)
class Row:
    question: str
    answer: str
    section: str
    status: str


def questions_and_answers(path: Path, language: str) -> list[Row]:
    names, rows = pack(language, "documents")["sheet"], iter(open_sheet(path, language).texts())
    for header in rows:
        keys = [" ".join(words(cell)) for cell in header]
        roles = ("question", "answer", "section", "status")
        places = [next((at for at, key in enumerate(keys) if key in names[role]), None) for role in roles]
        if None not in places[:2]:
            break
    else:
        raise OnRecordError('it has no "question" and "answer" columns. Name them so, or use it as the catalog.')
    found = []
    for row in rows:
        question, answer, section, status = (row[at] if at is not None and at < len(row) else "" for at in places)
        if any(row[len(header) :]):
            raise OnRecordError(f'the row "{question}" has more cells than the header. Put its answer in quotes.')
        if question and row != header:
            found.append(Row(question, answer, section, status))
    return found


def read_sheet(path: Path, prose: Prose) -> Iterator[Block]:
    from onrecord.documents.markup import read_markdown

    unpublished = pack(prose.language, "documents")["sheet"]["unpublished"]
    for row in questions_and_answers(path, prose.language):
        if row.status.casefold() in unpublished:
            yield Omission(row.question, f"its status is {row.status}")
        elif not row.answer:
            yield Omission(row.question, "it has no answer")
        else:
            yield from (Heading(row.section, 1), Heading(row.question, 2))
            yield from read_markdown(row.answer, prose)
