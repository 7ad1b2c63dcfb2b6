"""One file's bytes, as a document. Each format's library is imported only when a file needs it."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from onrecord.documents.blocks import Block
from onrecord.documents.prose import Prose
from onrecord.errors import OnRecordError
from onrecord.plaintext import decode

TEXT = (".md", ".markdown", ".txt", ".text")
PAGES = (".html", ".htm")
DELIMITED = (".csv", ".tsv")
SHEETS = (*DELIMITED, ".xlsx")
SUFFIXES = (*TEXT, *PAGES, ".docx", ".pdf", *SHEETS)
LONGEST_TEXT = 5_000_000
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:[ \t]*\n|#.*\n)*[\w-]+[ \t]*[:=].*\n(?:.*\n)*?)\1[ \t]*(?:\n|$)"
)


def read_blocks(path: Path, prose: Prose) -> tuple[Iterable[Block], date | None]:
    """A file's blocks, and the day on which it says that it expires."""
    suffix = path.suffix.lower()
    if suffix in TEXT:
        from onrecord.documents.markup import read_markdown

        text, expires = _without_front_matter(_decoded(path.read_bytes()))
        return read_markdown(text, prose), expires
    if suffix in PAGES:
        from onrecord.documents.markup import read_html

        return read_html(_decoded(path.read_bytes()), prose), None
    if suffix == ".docx":
        from onrecord.documents.word import read_word

        return read_word(path.read_bytes()), None
    if suffix == ".pdf":
        from onrecord.documents.pdf import read_pdf

        return read_pdf(path.read_bytes()), None
    if suffix in SHEETS:
        from onrecord.documents.sheets import read_sheet

        return read_sheet(path, prose), None
    raise OnRecordError(f"this kind of file is not read. Save it as one of: {', '.join(SUFFIXES)}.")


def _decoded(data: bytes) -> str:
    if len(text := decode(data)) > LONGEST_TEXT:
        raise OnRecordError(f"it has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. Split it.")
    if "\0" in text:
        raise OnRecordError("it is not text. Save it as UTF-8.")
    return "\n".join(text.splitlines()) + "\n"


def _without_front_matter(text: str) -> tuple[str, date | None]:
    if not (matter := _FRONT_MATTER.match(text)):
        return text, None
    keys = dict(re.findall(r"""(?m)^(\w+)[ \t]*[:=][ \t]*["']?([^"'#\n]*?)["']?[ \t]*(?:#.*)?$""", matter[2].lower()))
    if keys.get("draft") in ("true", "yes") or keys.get("published") in ("false", "no"):
        raise OnRecordError("its front matter marks it as a draft. Remove that line to have it spoken.")
    try:
        return text[matter.end() :], date.fromisoformat(keys["expires"]) if "expires" in keys else None
    except ValueError:
        raise OnRecordError(f"its front matter has expires: {keys['expires']}. Write it as YYYY-MM-DD.") from None
