"""Makes an agent's folder. Everything is read and checked before anything is written."""

import os
import re
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from onrecord import corpus
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.sources import is_url, open_source
from onrecord.config import FILE, parse_settings
from onrecord.documents.library import Library
from onrecord.documents.passages import Document
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.scaffold.survey import Ask, Columns, Survey, survey
from onrecord.scaffold.template import USUAL_HOURS, agent_toml
from onrecord.settings import DocumentSettings, Settings


@dataclass(frozen=True)
class Inputs:
    """What the owner gives `init`. None is not given."""

    folder: Path
    timezone: str
    language: str = "en"
    name: str | None = None
    currency: str | None = None
    hours: str | None = None
    documents: Path | None = None
    catalog: str | None = None
    columns: Columns = field(default_factory=Columns)
    reading: dict[str, str] = field(default_factory=dict)
    """The `[catalog]` settings that say how to read the source: table, decimal, date_order."""


def create_agent(inputs: Inputs, ask: Ask | None = None) -> list[str]:
    """Returns what the owner should be told. With no `ask`, a missing answer is an error."""
    folder = inputs.folder.expanduser().resolve()
    if not inputs.catalog and not inputs.documents:
        raise OnRecordError("An agent needs something to say. Give --catalog, --documents or both.")
    if os.path.lexists(folder / FILE):
        raise OnRecordError(f"{folder} is already an agent. Edit its {FILE}, or choose another folder.")
    top = {
        "name": inputs.name or _name_of(folder),
        "language": inputs.language,
        "currency": (inputs.currency or pack(inputs.language, "columns")["currency"]).upper(),
        "timezone": inputs.timezone,
    }
    # The flags are checked on their own first, so that a slip is not reported only after a long read.
    parse_settings(agent_toml(top, None, None, inputs.hours), folder)
    found = _survey(inputs, inputs.catalog, folder, ask) if inputs.catalog else None
    if found and not inputs.currency:
        top["currency"] = _adopt_currency(found) or top["currency"]
    path = _location(inputs.documents, folder) if inputs.documents else None
    settings = parse_settings(agent_toml(top, found, path, inputs.hours), folder)
    documents = _documents(settings, settings.documents) if settings.documents else ()
    if not (inputs.name or found) and len(documents) == 1 and documents[0].title:
        top["name"] = documents[0].title
    with ExitStack() as stack:
        catalog = stack.enter_context(closing(Catalog(settings))) if found else None
        if catalog and (problems := catalog.problems()):
            raise OnRecordError("\n  ".join(problems))
        report = list(_catalog_report(catalog, found)) if catalog and found else []
        files = corpus.generate(settings, catalog)
    private = bool(inputs.catalog and is_url(inputs.catalog))  # A URL may hold a password.
    _write(folder, agent_toml(top, found, path, inputs.hours), files, private)
    if documents:
        report.append(f"Documents: {sum(len(document.passages) for document in documents):,} passages.")
    if found and not inputs.hours:
        report.append(f'Check the opening hours in {FILE}: without --hours, visits are booked in "{USUAL_HOURS}".')
    return [f"Made the agent {top['name']!r} in {folder} ({top['currency']}, {top['timezone']}).", *report]


def _name_of(folder: Path) -> str:
    words = " ".join(re.split(r"[\s_-]+", folder.name)).strip()
    return words.title() if words.islower() else words


def _location(path: Path, folder: Path) -> str:
    """Relative if it lies in the agent's folder, which can then be moved whole. A link stays a link."""
    path = path.expanduser().absolute()
    path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _survey(inputs: Inputs, source: str, folder: Path, ask: Ask | None) -> Survey:
    source = source.removeprefix("sqlite:///")
    currency = inputs.currency and inputs.currency.upper()
    with closing(open_source(source, inputs.reading.get("table"), Path.cwd(), inputs.language)) as opened:
        found = survey(opened, inputs.columns, inputs.language, currency, ask)
        # Named even where it is the only one, so that a second table does not stop the agent.
        table = {"table": opened.table} if opened.table else {}
    place = {"source": source if is_url(source) else _location(Path(source), folder)}
    return replace(found, settings=place | inputs.reading | table | found.settings)


def _adopt_currency(found: Survey) -> str | None:
    """The first currency that the catalog shows becomes the agent's."""
    currency = next((draft["currency"] for draft in found.fields.values() if "currency" in draft), None)
    for draft in found.fields.values():
        if currency and draft.get("currency") == currency:
            del draft["currency"]
    return currency


def _documents(settings: Settings, given: DocumentSettings) -> list[Document]:
    if not (settings.folder / given.path).exists():
        raise OnRecordError(f"--documents: there is nothing at {settings.folder / given.path}. Check the path.")
    documents = Library(settings).documents()
    if not (readable := [document for document in documents if document.passages]):
        reasons = "".join(f"\n  {left_out}" for document in documents[:5] for left_out in document.left_out[:1])
        raise OnRecordError(f"--documents: nothing in {given.path} can be spoken. Add text, or correct it.{reasons}")
    return readable


def _catalog_report(catalog: Catalog, found: Survey) -> list[str]:
    directory = catalog.directory()
    spoken = ", ".join(f"{column} ({field.type.replace('_', '/')})" for column, field in catalog.fields.items())
    report = [f"Catalog: {len(directory.names):,} items. Spoken: {spoken or 'names only'}."]
    if found.private:
        report.append(f"Private: {', '.join(found.private)}.")
    for key, verb in (("only", "Shown only"), ("hide", "Hidden")):
        for column, values in found.settings.get(key, {}).items():
            report.append(f"{verb} where {column} is {' or '.join(value or 'empty' for value in values)}.")
    if directory.hidden:
        report.append(f"Rows hidden now: {len(directory.hidden):,}.")
    return report


def _write(folder: Path, content: str, files: dict[str, str], private: bool) -> None:
    target = folder / "corpus"
    created = next((path for path in (*reversed(target.parents), target) if not path.exists()), None)
    with ExitStack() as undo:
        try:
            if created:
                undo.callback(shutil.rmtree, created, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / FILE).touch(0o600 if private else 0o666, exist_ok=False)
            undo.callback((folder / FILE).unlink)
            corpus.write(files, target)
            (folder / FILE).write_text(content, encoding="utf-8")
        except OSError as error:
            raise OnRecordError(
                f"Cannot write {error.filename or folder}: {error.strerror}. Choose another folder."
            ) from None
        undo.pop_all()
