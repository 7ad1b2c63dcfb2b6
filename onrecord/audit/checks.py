"""The audit's six questions. Each probe yields the faults that it finds."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import islice

from onrecord.audit.evidence import numbers, source_rows
from onrecord.audit.subject import Subject
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.cells import header_key
from onrecord.catalog.values import Amount, Criterion, Item, Order, Value
from onrecord.corpus import MANIFEST, generate
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference
from onrecord.figures import has_figure
from onrecord.language import pack
from onrecord.sentence import Sentence, Source

MOST_FAULTS = 20
MOST_HIDDEN_ROWS = 1_000


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    faults: tuple[str, ...]
    """The first few. With none, the check has passed."""


def stray_figures(subject: Subject) -> Iterator[str]:
    language = subject.settings.language
    with suppress(ValueError):
        Sentence("It costs 5.", Source("phrase", "probe"), "It costs five.")
        yield "A fixed phrase was allowed to hold a figure."
    with suppress(TypeError):
        Sentence("It costs 5.", None, "It costs five.")  # type: ignore[arg-type]
        yield "A sentence was made with no source."
    for key, phrase in subject.phrases.items():
        if key not in subject.settings.phrases and numbers(phrase):
            yield f'The language pack\'s phrase {key} holds a figure: "{phrase}"'
    for key, template in subject.owner_templates():
        if _states_figure(template, language):
            yield f'{key} holds a figure of its own: "{template}". Move it to the catalog or a document.'
    one_item_for_each_value = {(column, item.values[column]): item for item, column in subject.cells()}
    for (column, value), item in one_item_for_each_value.items():
        assert subject.catalog
        field = subject.catalog.fields[column]
        beside = numbers(f"{item.name} {item.reference} {field.label} {field.unit} {field.note}", language)
        for sentence in subject.describe(item, column):
            if stray := numbers(sentence.text, language) - beside - _held(value, language):
                yield f'"{sentence.text}" gives {min(stray)}, which {column} of {item.reference} does not hold.'


def corpus_figures(subject: Subject) -> Iterator[str]:
    generated = generate(subject.settings, subject.catalog)
    for name, content in sorted({*generated.items(), *_stored_corpus(subject).items()}):
        for line in content.splitlines():
            if any(map(str.isdigit, line)) or has_figure(line, subject.settings.language):
                yield f'corpus/{name} holds a figure: "{line}"'


def unlisted_fields(subject: Subject) -> Iterator[str]:
    if not (catalog := subject.catalog) or not (declared := subject.settings.catalog):
        return
    listed = set(map(header_key, declared.fields))
    for item in (*catalog.search([]).items, *(catalog.details(item.reference) for item in catalog.items())):
        for column in item.values:
            if header_key(column) not in listed:
                yield f"{item.reference} came back with {column}, which agent.toml does not list."
    in_source = {column for row in source_rows(subject.settings)[:1] for column in row}
    for column in sorted(in_source - listed | {"a column added later"}):
        uses: dict[str, Callable[[], object]] = {
            "filtered": partial(catalog.search, [Criterion(column, "in", ("yes",))]),
            "sorted": partial(catalog.search, [], Order(column)),
            "counted": partial(catalog.facets, [], [column]),
        }
        for use, attempt in uses.items():
            with suppress(OnRecordError):
                attempt()
                yield f"Items can be {use} by {column}, which agent.toml does not list."


def wrong_totals(subject: Subject) -> Iterator[str]:
    if not (catalog := subject.catalog):
        return
    items = list(catalog.items())
    for criteria, count in (([], len(items)), *_counted_searches(catalog, items)):
        matches = catalog.search(criteria, limit=1)
        if (matches.total, matches.returned) != (count, min(count, 1)):
            by = criteria[0].column if criteria else "nothing"
            yield f"A search by {by} has {count} matches, and returned {matches.returned} of {matches.total}."


def answered_unknowns(subject: Subject) -> Iterator[str]:
    if not (catalog := subject.catalog) or not (declared := subject.settings.catalog):
        return
    visible = [item.reference for item in catalog.items()]
    in_source = [row[header_key(declared.id_column)] for row in source_rows(subject.settings)]
    near_misses = [miss for reference in visible[:5] for miss in (reference[:-1], f"{reference}9")]
    known = {reference.casefold().strip() for reference in visible}
    unknown = (r for r in ("", "%", "no such item", *near_misses, *in_source) if r.casefold().strip() not in known)
    for reference in islice(unknown, MOST_HIDDEN_ROWS):
        with suppress(UnknownReference):
            catalog.details(reference)
            yield f"The reference {reference!r} is unknown or hidden, and gave no error."


def corpus_differences(subject: Subject) -> Iterator[str]:
    first = generate(subject.settings, subject.catalog)
    if subject.catalog:
        with closing(Catalog(subject.settings)) as catalog:
            second = generate(subject.settings, catalog)
    else:
        second = generate(subject.settings, None)
    for name in _differing(first, second):
        yield f"corpus/{name} came out differently from the same sources."
    if (subject.settings.folder / "corpus").exists():
        for name in _differing(first, _stored_corpus(subject)):
            remedy = "Run `onrecord build`." if name in first else "Remove it, or run `onrecord build`."
            yield f"corpus/{name} is not what the catalog and documents give. {remedy}"


CHECKS: tuple[tuple[str, bool, Callable[[Subject], Iterator[str]]], ...] = (
    ("Can a figure reach speech except through a tool?", False, stray_figures),
    ("Does the corpus hold a figure?", False, corpus_figures),
    ("Are tool fields enumerated?", True, unlisted_fields),
    ("Does search return the total?", True, wrong_totals),
    ("Is an unknown reference an explicit error?", True, answered_unknowns),
    ("Does the corpus regenerate identically?", True, corpus_differences),
)
"""Each question, its good answer, and its probe."""


def answers(subject: Subject) -> Iterator[Answer]:
    for question, good, probe in CHECKS:
        try:
            faults = tuple(islice(probe(subject), MOST_FAULTS))
        except SourceUnavailable as error:
            yield Answer(question, "cannot tell", (str(error),))
        else:
            yield Answer(question, "yes" if good != bool(faults) else "no", faults)


def _states_figure(template: str, language: str) -> bool:
    """Idioms such as "which one" hold a number word and state nothing."""
    idioms = "|".join(map(re.escape, pack(language, "audit")["idioms"]))
    return has_figure(re.sub(rf"\{{\w*\}}|\b(?:{idioms})\b", " ", template.lower()), language)


def _held(value: Value, language: str) -> set[Decimal]:
    if isinstance(value, Amount):
        exact = {abs(number) for number in (value.value, value.high) if number is not None}
        return exact | {round(number, 2) for number in exact}
    return numbers(" ".join(value) if isinstance(value, tuple) else str(value), language)


def _counted_searches(catalog: Catalog, items: list[Item]) -> Iterator[tuple[list[Criterion], int]]:
    """A search on each field whose matches can be counted by plain comparison."""
    for column, field in catalog.fields.items():
        values = [value for item in items if (value := item.values[column]) is not None]
        if not values:
            continue
        if field.type == "yes_no":
            yield [Criterion(column, "=", True)], values.count(True)
        elif field.type == "choice":
            yield [Criterion(column, "in", (str(values[0]),))], values.count(values[0])
        elif isinstance(first := values[0], Amount):
            alike = [v.value for v in values if isinstance(v, Amount) and v == replace(first, value=v.value)]
            if len(alike) == len(values) and first.bound == "exactly" and first.high is None:
                yield [Criterion(column, "<=", first)], sum(number <= first.value for number in alike)


def _stored_corpus(subject: Subject) -> dict[str, str]:
    folder = subject.settings.folder / "corpus"
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode(errors="replace") for path in files}


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted({name for name, _ in one.items() ^ other.items()})
