"""Text PDFs as blocks. A PDF records only where its letters lie, so structure comes from size, weight and spacing."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from statistics import mode
from typing import Any

import pdfplumber
from pdfminer.layout import LTChar, LTTextBox, LTTextLine

from onrecord.documents.blocks import MINOR, Block, Entry, Heading, Omission, Paragraph, Table
from onrecord.documents.prose import is_finished
from onrecord.errors import OnRecordError

MOST_PAGES = 300
MARGIN = 0.08
"""The share of a page's height, at its top and its foot, where running heads and page numbers lie."""
MARKER = re.compile(r"(?:[•·▪◦●\uf0b7]|\(cid:127\)|[-–*](?= )|(\d{1,2})[.)](?= ))\s*")


@dataclass(frozen=True)
class Line:
    text: str
    size: int
    bold: bool
    opens: bool
    """It is the first of a box of lines that lie close together."""
    in_margin: bool


def read_pdf(data: bytes) -> list[Block]:
    with pdfplumber.open(BytesIO(data), laparams={"char_margin": 4.0, "line_margin": 0.6}) as pdf:
        if len(pdf.pages) > MOST_PAGES:
            raise OnRecordError(f"it has {len(pdf.pages)} pages, and the limit is {MOST_PAGES}. Split it.")
        parts = [part for page in pdf.pages for part in _page(page)]
    lines = [part for part in parts if isinstance(part, Line)]
    if not lines and not any(isinstance(part, Table) for part in parts):
        raise OnRecordError("it holds no text, like a scan. Export it from its source, or run it through OCR.")
    running = Counter(re.sub(r"\d+", "", line.text) for line in lines if line.in_margin)
    sizes: Counter[int] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > body), reverse=True)
    blocks: list[Block] = []
    for part in parts:
        if not isinstance(part, Line):
            blocks.append(part)
        elif not (part.in_margin and (part.text.isdigit() or running[re.sub(r"\d+", "", part.text)] > 1)):
            _add(blocks, part, min(larger.index(part.size) + 1, MINOR - 1) if part.size in larger else 0)
    return blocks


def _add(blocks: list[Block], line: Line, level: int) -> None:
    last = blocks[-1] if blocks else None
    # A sentence runs on into the next column or page.
    runs_on = isinstance(last, Paragraph | Entry) and not is_finished(last.text) and not line.text[0].isupper()
    if not level and line.bold and not runs_on and (line.text.endswith("?") or not is_finished(line.text)):
        level = MINOR
    if level and isinstance(last, Heading) and last.level == level and not line.opens:
        blocks[-1] = replace(last, text=f"{last.text} {line.text}")
    elif level:
        blocks.append(Heading(line.text, level))
    elif marker := MARKER.match(line.text):
        blocks.append(Entry(line.text[marker.end() :], ordered=bool(marker[1])))
    elif isinstance(last, Paragraph | Entry) and (runs_on or not line.opens or not last.text):
        joint = "" if re.search(r"[^\W\d]-$", last.text) else "\n"
        blocks[-1] = replace(last, text=f"{last.text}{joint}{line.text}".strip())
    else:
        blocks.append(Paragraph(line.text))


def _page(page: Any) -> Iterator[Line | Block]:
    tables = [table for table in page.find_tables() if len(table.rows) > 1 and len(table.columns) > 1]
    unread = list(tables)
    boxes = [box for box in page.layout if isinstance(box, LTTextBox)]
    if not boxes and page.images:
        yield Omission(f"Page {page.page_number}", "a picture with no text")
    for box in boxes:
        for number, line in enumerate(line for line in box if isinstance(line, LTTextLine)):
            letters = [char for char in line if isinstance(char, LTChar) and char.get_text().strip()]
            x, y = (line.x0 + line.x1) / 2, page.height - (line.y0 + line.y1) / 2
            table = next((t for t in tables if t.bbox[0] <= x <= t.bbox[2] and t.bbox[1] <= y <= t.bbox[3]), None)
            if table in unread:
                unread.remove(table)
                assert table is not None
                yield Table(tuple(tuple(cell or "" for cell in row) for row in table.extract()), headed=False)
            elif letters and table is None:
                size = mode(round(char.size) for char in letters)
                bold = all("bold" in char.fontname.lower() for char in letters)
                in_margin = not MARGIN < y / page.height < 1 - MARGIN
                yield Line(" ".join(line.get_text().split()), size, bold, number == 0, in_margin)
    page.close()
