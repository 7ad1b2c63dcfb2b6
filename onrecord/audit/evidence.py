"""A second look at the records, which takes none of the paths that a call does."""

import re
from collections import Counter
from contextlib import closing
from decimal import Decimal

from babel.numbers import get_decimal_symbol, get_group_symbol

from onrecord.catalog.cells import header_key, text
from onrecord.catalog.sources import open_source
from onrecord.settings import Settings

Row = dict[str, str]


def source_rows(settings: Settings) -> list[Row]:
    """Every row and column of the catalog's source, hidden and private ones too, as text by `header_key`."""
    if not (catalog := settings.catalog):
        return []
    with closing(open_source(catalog.source, catalog.table, settings.folder, settings.language)) as source:
        headers = source.headers([catalog.id_column, catalog.name_column])
        counts = Counter(map(header_key, headers))
        readable = [header for header in headers if header_key(header) and counts[header_key(header)] == 1]
        table = source.read(dict.fromkeys([catalog.id_column, catalog.name_column, *readable], "catalog"))
    keys = list(map(header_key, table.columns))
    return [dict(zip(keys, map(text, row), strict=True)) for row in zip(*table.columns.values(), strict=True)]


def numbers(written: str, language: str = "en") -> set[Decimal]:
    """The numbers that a text gives in digits, by value: "£1,150.00" and "1150" are the same."""
    mark, point = get_group_symbol(language), get_decimal_symbol(language)
    group = "[ \u00a0\u202f]" if mark.isspace() else re.escape(mark)  # Few people type the narrow space.
    joined = re.sub(rf"(?<=\d){group}(?=\d{{3}}(?!\d))", "", written)
    return {Decimal(found.replace(point, ".")) for found in re.findall(rf"\d+(?:{re.escape(point)}\d+)?", joined)}
