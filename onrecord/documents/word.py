"""Word documents as blocks, with tracked changes accepted and hidden text left out."""

import re
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

import docx
from docx.table import Table as WordTable
from docx.text.paragraph import Paragraph as WordParagraph
from docx.text.run import Run

from onrecord.documents.blocks import MINOR, Block, Entry, Heading, Omission, Paragraph, Table
from onrecord.documents.prose import could_head
from onrecord.errors import OnRecordError

LARGEST_UNPACKED = 200_000_000


def read_word(data: bytes) -> Iterator[Block]:
    if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > LARGEST_UNPACKED:
        raise OnRecordError(f"it unpacks to more than {LARGEST_UNPACKED // 10**6} MB. Split it.")
    document = docx.Document(BytesIO(data))
    # python-docx's own iterators skip content controls and tracked insertions, which a reader of the page sees.
    for element in document.element.body.xpath("(.//w:p | .//w:tbl)[not(ancestor::w:tbl or ancestor::w:p)]"):
        if element.tag.endswith("}tbl"):
            yield _table(WordTable(element, document))
        else:
            yield from _paragraph(WordParagraph(element, document))


def _runs(paragraph: WordParagraph) -> list[Run]:
    found = paragraph._p.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]")
    return [Run(element, paragraph) for element in found]


def _is_shown(run: Run) -> bool:
    return not (run.font.hidden or run.font.strike or run.font.double_strike)


def _text(paragraph: WordParagraph) -> str:
    return "".join(run.text for run in _runs(paragraph) if _is_shown(run)).strip()


def _paragraph(paragraph: WordParagraph) -> Iterator[Block]:
    runs, text = _runs(paragraph), _text(paragraph)
    if unseen := "".join(run.text for run in runs if not _is_shown(run)).strip():
        yield Omission(unseen, "it is hidden or struck out")
    if not text:
        return
    style = (paragraph.style.name or "").lower() if paragraph.style else ""
    levels = paragraph._p.xpath("./w:pPr/w:numPr/w:ilvl/@w:val")
    rank = int(digit[0]) if (digit := re.search(r"\d$", style)) else 1
    bold = all(run.bold for run in runs if run.text.strip())
    if style == "title" or style.startswith("heading"):
        yield Heading(text, 0 if style == "title" else min(rank, MINOR - 1))
    elif style.startswith("toc"):
        yield Omission(text, "it is a table of contents")
    elif bold and (text.endswith("?") or could_head(text)):
        yield Heading(text, MINOR)
    elif levels or style.startswith("list"):
        yield Entry(text, int(levels[0]) if levels else rank - 1, "number" in style)
    else:
        yield Paragraph(text)


def _table(table: WordTable) -> Table:
    rows = tuple(
        ("",) * row.grid_cols_before + tuple("\n".join(map(_text, cell.paragraphs)).strip() for cell in row.cells)
        for row in table.rows
    )
    return Table(rows, headed=bool(table._tbl.xpath("./w:tr[1]/w:trPr/w:tblHeader")))
