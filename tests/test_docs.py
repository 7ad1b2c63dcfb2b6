import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """Those that stay in the repository, each as its file and its anchor."""
    for child in (child for token in tokens(page) for child in token.children or ()):
        if (target := child.attrGet("href") or child.attrGet("src")) and not (url := urlsplit(target)).scheme:
            yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.relative_to(ROOT)}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_path_in_the_program_that_a_page_names_exists():
    named = {
        child.content
        for page in PAGES
        for token in tokens(page)
        for child in token.children or ()
        if child.type == "code_inline"
        and re.fullmatch(r"(onrecord|models|processors|pipeline|evals|tests|deploy|examples)/[\w./-]*", child.content)
    }
    assert named and {path for path in named if not (ROOT / path).exists()} == set()
