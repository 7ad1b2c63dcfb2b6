"""Text PDFs as blocks. A PDF records only where its letters lie, so structure comes from size, weight and spacing."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import groupby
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
COLUMN_WORDS = 20
CELL_WORDS = 4
DEEPEST_INDENT = 150
BULLET_SIZE = 7
MARKER = re.compile(r"(?:[•·▪◦●\uf0b7]|\(cid:127\)|[-–*](?= )|(\d{1,2})[.)](?= ))\s*")


@dataclass(frozen=True)
class Line:
    text: str
    size: int
    bold: bool
    opens: bool
    """It is the first of a box of lines that lie close together."""
    in_margin: bool
    top: float
    left: float
    right: float

    def lies_in(self, box: tuple[float, float, float, float]) -> bool:
        return box[0] <= (self.left + self.right) / 2 <= box[2] and box[1] <= self.top + self.size / 2 <= box[3]


def read_pdf(data: bytes) -> list[Block]:
    with pdfplumber.open(BytesIO(data), laparams={"char_margin": 3.0, "line_margin": 0.6, "boxes_flow": None}) as pdf:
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
    indents: list[float] = []
    margins: list[str] = []
    for part in parts:
        if not isinstance(part, Line):
            blocks.append(part)
        elif part.in_margin and (part.size < body or part.text.isdigit() or running[re.sub(r"\d+", "", part.text)] > 1):
            margins.append(part.text)
        else:
            _add(blocks, part, min(larger.index(part.size) + 1, MINOR - 1) if part.size in larger else 0, indents)
    return [*(Omission(text, "it is a running head or foot") for text in dict.fromkeys(margins)), *blocks]


def _add(blocks: list[Block], line: Line, level: int, indents: list[float]) -> None:
    """`indents` holds the left edge of each level of the list that is being read."""
    last = blocks[-1] if blocks else None
    # A sentence runs on into the next column or page.
    runs_on = isinstance(last, Paragraph | Entry) and not is_finished(last.text) and not line.text[0].isupper()
    if not level and line.bold and not runs_on and (line.text.endswith("?") or not is_finished(line.text)):
        level = MINOR
    if level and isinstance(last, Heading) and last.level == level and not line.opens:
        blocks[-1] = replace(last, text=f"{last.text} {line.text}")
    elif level:
        blocks.append(Heading(line.text, level))
    elif marker := MARKER.match(f"{line.text} "):
        outer = [left for left in indents if line.size < line.left - left < DEEPEST_INDENT]
        indents[:] = [*(outer if isinstance(last, Entry) else ()), line.left]
        blocks.append(Entry(line.text[marker.end() :], len(indents) - 1, ordered=bool(marker[1])))
    elif isinstance(last, Paragraph | Entry) and (runs_on or not line.opens or not last.text):
        joint = "" if re.search(r"[^\W\d]-$", last.text) else "\n"
        blocks[-1] = replace(last, text=f"{last.text}{joint}{line.text}".strip())
    else:
        blocks.append(Paragraph(line.text))


def _page(page: Any) -> Iterator[Line | Block]:
    ruled = [table for table in page.find_tables() if len(table.rows) > 1 and len(table.columns) > 1]
    lines = [line for line in _lines(page) if not any(line.lies_in(table.bbox) for table in ruled)]
    if not lines and not ruled and page.images:
        yield Omission(f"Page {page.page_number}", "it is a picture with no text")
    placed: list[tuple[float, float, float, Line | Block]] = [
        (t.bbox[1], t.bbox[0], t.bbox[2], Table(tuple(tuple(c or "" for c in row) for row in t.extract()), False))
        for t in ruled
    ]
    for rows in _aligned(lines):
        cells = [cell for row in rows for cell in row]
        lines = [line for line in lines if line not in cells]
        placed.append((cells[0].top, min(c.left for c in cells), max(c.right for c in cells), _table(rows)))
    placed += [(line.top, line.left, line.right, line) for line in lines]
    middle = page.width / 2
    in_columns = sum(len(line.text.split()) for line in lines if line.left >= middle) >= COLUMN_WORDS
    # What spans both columns divides the page into bands, and each band is read down its left column first.
    spans = sorted(top for top, left, right, _ in placed if left < middle < right)
    placed.sort(key=lambda p: (bisect(spans, p[0]), in_columns and p[1] >= middle, p[0], p[1]))
    yield from (part for *_, part in placed)
    page.close()


def _lines(page: Any) -> Iterator[Line]:
    # A browser draws its bullets as shapes.
    dots = [s for s in (*page.curves, *page.rects) if 2 < s["width"] < BULLET_SIZE and 2 < s["height"] < BULLET_SIZE]
    for box in (box for box in page.layout if isinstance(box, LTTextBox)):
        for number, line in enumerate(line for line in box if isinstance(line, LTTextLine)):
            if letters := [char for char in line if isinstance(char, LTChar) and char.get_text().strip()]:
                top = page.height - line.y1
                dotted = any(
                    0 < line.x0 - dot["x1"] < 3 * BULLET_SIZE and line.y0 < dot["y0"] < line.y1 for dot in dots
                )
                yield Line(
                    text="• " * dotted + " ".join(line.get_text().split()),
                    size=mode(round(char.size) for char in letters),
                    bold=all("bold" in char.fontname.lower() for char in letters),
                    opens=number == 0,
                    in_margin=not MARGIN < top / page.height < 1 - MARGIN,
                    top=top,
                    left=line.x0,
                    right=line.x1,
                )


def _aligned(lines: list[Line]) -> Iterator[list[list[Line]]]:
    """The tables that have no rules: runs of rows, each of several short pieces side by side."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.top):
        if rows and line.top - rows[-1][0].top < line.size / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    for is_row, run in groupby(rows, _is_row):
        if is_row and len(found := list(run)) > 1:
            yield found


def _is_row(cells: list[Line]) -> bool:
    marked = any(MARKER.fullmatch(f"{cell.text} ") for cell in cells)
    return len(cells) > 1 and not marked and sum(len(cell.text.split()) for cell in cells) <= CELL_WORDS * len(cells)


def _table(rows: list[list[Line]]) -> Table:
    fullest: list[Line] = max(rows, key=len)
    columns = sorted(fullest, key=lambda cell: cell.left)
    grid = [[""] * len(columns) for _ in rows]
    for texts, row in zip(grid, rows, strict=True):
        for cell in row:
            overlaps = [min(cell.right, column.right) - max(cell.left, column.left) for column in columns]
            texts[overlaps.index(max(overlaps))] += f" {cell.text}"
    return Table(tuple(map(tuple, grid)), headed=all(cell.bold for cell in rows[0]))
