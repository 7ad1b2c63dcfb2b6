"""The corpus: what retrieval searches. It holds no figure, so it can locate a fact but never supply one."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from hashlib import blake2s
from pathlib import Path
from typing import TYPE_CHECKING

from onrecord.catalog.values import Item
from onrecord.documents.library import Library
from onrecord.documents.passages import Document, Passage
from onrecord.documents.prose import prose
from onrecord.errors import OnRecordError
from onrecord.figures import has_figure, mask_figures
from onrecord.language import pack
from onrecord.settings import Field, Settings

if TYPE_CHECKING:
    from onrecord.catalog.catalog import Catalog

MANIFEST = ".generated"
_GENERATED = re.compile(r"(?:items|documents)/[\w-]+\.md")


def generate(settings: Settings, catalog: Catalog | None) -> dict[str, str]:
    """One sheet for each item and one file for each document, by relative path. The same inputs give the same bytes."""
    language = settings.language
    items = catalog.items() if catalog else ()
    fields = catalog.fields if catalog else {}
    sheets = {item.reference: _sheet(item, fields, language) for item in items}
    documents = {d.name: _document(d, language) for d in Library(settings).documents() if d.passages}
    return _filed("items", sheets) | _filed("documents", documents)


def entry(passage: Passage, language: str) -> tuple[str, str]:
    """A passage's headings and its answer, as the corpus holds them."""
    return mask_figures(" / ".join(passage.headings), language), mask_figures(passage.answer, language)


@lru_cache(10_000)
def elements(text: str, language: str) -> tuple[str, ...]:
    """The sentences of an item's prose that hold no figure."""
    sentences = (sentence for line in text.splitlines() for sentence in prose(language).sentences(line))
    return tuple(sentence for sentence in sentences if not has_figure(sentence, language))


def _document(document: Document, language: str) -> str:
    entries = (entry(passage, language) for passage in document.passages)
    return "\n".join(f"topic: {topic}".rstrip() + f"\nanswer: {answer}\n" for topic, answer in entries)


def _sheet(item: Item, fields: Mapping[str, Field], language: str) -> str:
    lines = [f"# {' '.join(mask_figures(item.name, language).split())}", ""]
    for column, field in fields.items():
        value = item.values[column]
        # A rating, an availability and a code are figures in all but spelling.
        withheld = field.changes or field.ranked or field.type in ("phone", "code")
        if isinstance(value, bool | str | tuple) and not withheld:
            lines += _lines(field.label, field.type == "prose", value, language)
    return "\n".join([*lines, "", pack(language, "documents")["corpus"]["closing"], ""])


@lru_cache(10_000)
def _lines(label: str, is_prose: bool, value: bool | str | tuple[str, ...], language: str) -> tuple[str, ...]:
    if isinstance(value, bool):
        parts: tuple[str, ...] = (pack(language, "documents")["corpus"]["yes" if value else "no"],)
    elif isinstance(value, str):
        parts = elements(value, language) if is_prose else (" ".join(value.split()),)
    else:
        parts = value
    return tuple(line for part in parts if not has_figure(line := f"- {label}: {part}", language))


def _filed(folder: str, contents: Mapping[str, str]) -> dict[str, str]:
    return {f"{folder}/{stem}.md": contents[name] for name, stem in _stems(list(contents))}


def _stems(names: list[str]) -> Iterator[tuple[str, str]]:
    """File names that are safe and distinct on any file system, whatever a reference holds."""
    stems = [re.sub(r"[^a-z0-9]+", "-", name.lower().removesuffix(".md")).strip("-")[:80] for name in names]
    counts = Counter(stems)
    for name, stem in zip(names, stems, strict=True):
        plain = stem and counts[stem] == 1
        yield name, stem if plain else f"{stem}_{blake2s(name.encode(), digest_size=6).hexdigest()}"


def write(files: Mapping[str, str], folder: Path) -> None:
    """Brings `folder` up to date. Its manifest names what was generated, and nothing else is replaced or removed."""
    manifest = folder / MANIFEST
    try:
        listed = manifest.read_text(encoding="utf-8").split() if manifest.exists() else []
        generated = set(filter(_GENERATED.fullmatch, listed))
        changed = {name: data for name, text in files.items() if _bytes(folder / name) != (data := text.encode())}
        if foreign := [name for name in changed if name not in generated and (folder / name).exists()]:
            raise OnRecordError(f"{folder / foreign[0]} was not written by `onrecord build`. Move it away first.")
        for parent in {folder, *(folder / part for part in {name.partition("/")[0] for name in changed})}:
            parent.mkdir(parents=True, exist_ok=True)
        # Listed before they are written, so that an interrupted build still owns its files.
        _list(generated | files.keys(), manifest)
        for name, data in changed.items():
            (folder / name).write_bytes(data)
        for name in generated - files.keys():
            (folder / name).unlink(missing_ok=True)
        _list(set(files), manifest)
    except OSError as error:
        raise OnRecordError(f"Could not write {error.filename}: {error.strerror}. Check the folder.") from error


def _bytes(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _list(names: set[str], manifest: Path) -> None:
    if _bytes(manifest) != (data := "".join(f"{name}\n" for name in sorted(names)).encode()):
        manifest.write_bytes(data)
