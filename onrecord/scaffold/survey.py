"""Looks through a catalog and drafts its `[catalog]` settings."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from onrecord.catalog.catalog import as_words
from onrecord.catalog.cells import fold, header_key, text
from onrecord.catalog.rule import visible_rows
from onrecord.catalog.table import Source, positions
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.scaffold.headers import Header, mentions
from onrecord.scaffold.inference import Draft, infer_field
from onrecord.scaffold.status import could_be_status, row_rule

Ask = Callable[[str], str]
"""Puts a question to the owner."""


@dataclass(frozen=True)
class Columns:
    """What the owner said about the columns. None is not said."""

    reference: str | None = None
    name: str | None = None
    speakable: str | None = None
    """Separated by commas."""


@dataclass(frozen=True)
class Survey:
    settings: dict[str, Any]
    fields: dict[str, Draft]
    private: list[str]
    kind: Mapping[str, Any]
    """The entry of `columns.toml` for such items. Empty if there is none."""


def survey(source: Source, said: Columns, language: str, currency: str | None, ask: Ask | None) -> Survey:
    source.version()  # Waits for a save in progress.
    headers = source.headers([said.reference or "", said.name or "", *(said.speakable or "").split(",")])
    if not headers:
        raise OnRecordError(f"{source.name} is empty. Give it a header row, and a row for each item.")
    reference, name, listed = _choose(source.name, headers, said, language, ask)
    statuses = [column for column in headers if could_be_status(column, language) and column not in (reference, name)]
    cells = source.read(dict.fromkeys([reference, name, *listed, *statuses], "--catalog")).columns
    only, hide = row_rule({column: cells[column] for column in statuses}, language)
    visible = visible_rows(cells, only, hide, language).tolist()
    shown = {column: list(compress(cells[column], visible)) or cells[column] for column in listed}
    fields = {column: infer_field(column, shown[column], language, currency) for column in listed}
    _tell_apart(fields, language)
    settings: dict[str, Any] = {"id_column": reference, "name_column": name}
    if kind := _kind([name, reference, source.table or source.name], listed, language):
        choices = {
            fold(text(cell)) for c, field in fields.items() if field["type"] == "choice" for cell in set(shown[c])
        }
        sorts = [] if choices.intersection(kind.get("sorts", ())) else kind.get("sorts", [])
        settings |= {"noun": kind["noun"], "synonyms": [*kind.get("synonyms", []), *sorts]}
        settings["summary"] = _summary(kind.get("summary", ()), fields, language)
    settings |= {"only": only, "hide": hide, "price": _prices(fields, language)}
    private = [column for column in headers if column not in (reference, name, *listed)]
    return Survey({key: value for key, value in settings.items() if value}, fields, private, kind or {})


def _split(names: str, headers: Sequence[str]) -> list[str]:
    """Comma-separated names, of which some may hold a comma themselves if they are among `headers`."""
    known, parts, found = set(map(header_key, headers)), names.split(","), []
    while parts:
        length = next((n for n in range(len(parts), 1, -1) if header_key(",".join(parts[:n])) in known), 1)
        found.append(",".join(parts[:length]).strip())
        parts = parts[length:]
    return list(filter(None, found))


def _choose(
    source: str, headers: list[str], said: Columns, language: str, ask: Ask | None
) -> tuple[str, str, list[str]]:
    """The reference, the name and the speakable columns, each by the file's own header."""

    def answer(question: str, flag: str) -> str:
        if ask is None:
            raise OnRecordError(f"{question} Answer with {flag}. The columns of {source} are: {', '.join(headers)}.")
        return ask(f"The columns of {source} are: {', '.join(headers)}.\n{question}")

    def header(column: str, flag: str) -> str:
        return headers[positions(source, headers, {column: flag})[0]]

    def usual(kind: str) -> str | None:
        return next((word for word in pack(language, "columns")[kind] if word in map(header_key, headers)), None)

    reference = (
        said.reference or usual("references") or answer("Which column holds each row's reference?", "--id-column")
    )
    reference = header(reference, "--id-column")
    name = header(
        said.name or usual("names") or answer("Which column holds each row's name?", "--name-column"), "--name-column"
    )
    question = "Which columns may callers hear? The others stay private."
    speakable = answer(question, "--say A,B,C") if said.speakable is None else said.speakable
    listed = dict.fromkeys(header(column, "--say") for column in _split(speakable, headers))
    return reference, name, [column for column in listed if column not in (reference, name)]


def _tell_apart(fields: dict[str, Draft], language: str) -> None:
    """A monthly and a yearly price keep their whole names. A label that is the default anyway is left out."""
    uses = Counter(field["label"] for field in fields.values())
    for column, field in fields.items():
        if uses[field["label"]] > 1:
            field["label"] = Header(column, language).label(whole=True)
        if field["label"] == as_words(column):
            del field["label"]


def _prices(fields: dict[str, Draft], language: str) -> list[str]:
    money = [column for column, field in fields.items() if field["type"] == "money"]
    main = [column for column in money if not Header(column, language).hints("extra")]
    words = pack(language, "columns")["hints"]["price"]
    prices = dict.fromkeys(column for word in words for column in main if mentions(as_words(column), [word]))
    return list(prices) if len(money) > 1 else []


def _summary(labels: Sequence[str], fields: dict[str, Draft], language: str) -> list[str]:
    telling = [column for label in labels for column in fields if as_words(column) == label]
    prices = _prices(fields, language) or [column for column, field in fields.items() if field["type"] == "money"]
    return [*telling, *prices[:1]] if telling else []


def _kind(titles: Sequence[str], columns: Sequence[str], language: str) -> dict[str, Any] | None:
    kinds: list[dict[str, Any]] = pack(language, "columns")["kinds"]
    for title in titles:
        for kind in kinds:
            if mentions(as_words(title), [*kind["noun"], *kind.get("synonyms", []), *kind.get("sorts", [])]):
                return kind
    alike = (kind for kind in kinds if sum(mentions(as_words(c), kind.get("columns", [])) for c in columns) >= 2)
    return next(alike, None)
