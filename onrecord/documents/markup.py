"""HTML, Markdown and plain text, as blocks."""

import re
from collections.abc import Iterator
from itertools import groupby

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from markdown_it import MarkdownIt

from onrecord.documents.blocks import BARE_LINK, MINOR, Block, Entry, Heading, Omission, Paragraph, Table
from onrecord.documents.prose import Prose, could_head

HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": MINOR, "dt": MINOR, "caption": MINOR}
LISTS = ("ul", "ol")
CONTAINERS = (
    "html", "body", "main", "article", "section", "div", "p", "blockquote", "details", "dl", "dd", "header", "aside",
    "address", "figure", "center", "form", "fieldset", "hr", "li",
)  # fmt: skip
BLOCKS = frozenset({*HEADINGS, *LISTS, *CONTAINERS, "table"})
NOT_TEXT = "head, script, style, template, noscript, svg, iframe, select, textarea, input, sup:has(a)"
HIDDEN = '[hidden], [style*="display:none" i], [style*="display: none" i], [style*="visibility:" i][style*="hidden" i]'
LEFT_OUT = {
    "it is code": "pre",
    "it is struck out": "s, del, strike",
    "it is navigation or a footer": "nav, footer, [role=navigation], [role=contentinfo]",
    "it is hidden on the page": HIDDEN,
}
WIDEST_SPAN = 50


def read_markdown(text: str, prose: Prose) -> list[Block]:
    # A site generator's tag as a link's target would keep the link from being seen as one.
    text = re.sub(r"\]\(\s*\{[{%][^)\n]{0,200}\)", "](link)", text)
    text = re.sub(r"\[\^\w+\]:?|\{#[\w-]+\}", "", text)
    text = re.sub(r"(?m)^(#{2,6})(?=[^\W\d])", r"\1 ", text)
    # An answer that starts with a figure ("12." or "> 5 years") must not lose it to a list or a quotation.
    text = re.sub(r"(?m)^>(?= ?\d)", r"\\>", text)
    text = re.sub(r"(\?\**\s*\n|\A\s*)(\d+)\.(?=[ \t]*$|(?<!\b1\.)[^?\n]*$)", r"\1\2\\.", text, flags=re.MULTILINE)
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("code")
    return read_html(parser.render(re.sub(r"(?m)^([ \t]*)[•·▪◦●][ \t]*", r"\1- ", text)), prose)


def read_html(page: str, prose: Prose) -> list[Block]:
    soup = BeautifulSoup(page, "lxml")
    for tag in soup.select(NOT_TEXT):
        tag.extract()
    blocks: list[Block] = []
    for reason, selector in LEFT_OUT.items():
        blocks += [Omission(_text(tag.extract()), reason) for tag in soup.select(selector)]
    for link in soup.find_all("a"):
        if prose.bare_link.search(link.get_text().strip()):
            link.insert(0, BARE_LINK)
    return blocks + list(_blocks(soup))


def _text(*nodes: PageElement) -> str:
    """Keeps the line breaks that a browser would show."""
    parts = []
    for node in nodes:
        for part in [node, *node.descendants] if isinstance(node, Tag) else [node]:
            if type(part) is NavigableString:
                parts.append(re.sub(r"\s+", " ", part))
            elif isinstance(part, Tag) and (part.name == "br" or part.name in BLOCKS):
                parts.append("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(parts).split("\n"))))


def _is_block(node: PageElement) -> bool:
    return isinstance(node, Tag) and (node.name in BLOCKS or node.find(BLOCKS) is not None)


def _blocks(parent: Tag) -> Iterator[Block]:
    for is_block, nodes in groupby(parent.children, _is_block):
        if not is_block:
            yield from _paragraph(list(nodes))
            continue
        for node in nodes:
            assert isinstance(node, Tag)
            if node.name in HEADINGS:
                yield Heading(_text(node), HEADINGS[node.name])
            elif node.name in LISTS:
                yield from _entries(node, 0)
            elif node.name == "table" and not node.find(["table", "h1", "h2", "h3"]):
                yield from _table(node)
            else:
                yield from _blocks(node)


def _paragraph(nodes: list[PageElement]) -> Iterator[Block]:
    text = _text(*nodes)
    first = next((node for node in nodes if node.get_text().strip()), None)
    if isinstance(first, Tag) and first.name in ("strong", "b", "button"):
        lead, rest = _text(first), text.removeprefix(_text(first))
        if lead.endswith("?") or (rest[:1] in ("", "\n") and could_head(lead)):
            yield Heading(lead, MINOR)
            text = rest.strip()
    if text:
        yield Paragraph(text)


def _entries(parent: Tag, depth: int) -> Iterator[Block]:
    for item in parent.find_all(["li", *LISTS], recursive=False):
        if item.name in LISTS:
            yield from _entries(item, depth + 1)
        elif item.find([*HEADINGS, "table"]):
            yield from _blocks(item)
        else:
            nested = [child.extract() for child in item.find_all(LISTS, recursive=False)]
            linked = item.a is not None and _text(item.a) == _text(item)
            if linked and item.select('a[href^="#"]'):
                yield Omission(_text(item), "it is a table of contents")
            elif text := re.sub(r"^\[[ xX]\] ", "", _text(item)):
                yield Entry(text, depth, parent.name == "ol", linked)
            for child in nested:
                yield from _entries(child, depth + 1)


def _table(table: Tag) -> Iterator[Block]:
    if table.caption:
        yield Heading(_text(table.caption), MINOR)
    rows = table.find_all("tr")
    # A merged cell is repeated in each place that it covers, or its neighbours would slip under other headers.
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while column in grid[number]:
                column += 1
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(range(column, column + _span(cell, "colspan")), _text(cell)))
    width = max((max(cells, default=-1) + 1 for cells in grid), default=0)
    headed = bool(rows) and (table.thead is not None or rows[0].td is None)
    yield Table(tuple(tuple(cells.get(column, "") for column in range(width)) for cells in grid), headed)


def _span(cell: Tag, attribute: str) -> int:
    written = str(cell.get(attribute, ""))
    return min(max(int(written), 1), WIDEST_SPAN) if written.isdecimal() else 1
