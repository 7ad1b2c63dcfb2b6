"""The row rule: which rows exist for callers."""

from collections.abc import Mapping, Sequence

import numpy as np

from onrecord.catalog.cells import Cell, keyword, text, truth
from onrecord.catalog.column import Mask, encode

Rule = Mapping[str, Sequence[str]]


def visible_rows(columns: Mapping[str, Sequence[Cell]], only: Rule, hide: Rule, language: str) -> Mask:
    def meaning(cell: Cell) -> str | bool:
        """The same for `Sold` and `SOLD`, and for `yes`, `Y` and `1`."""
        folded = keyword(text(cell))
        answer = truth(folded, language)
        return folded if answer is None else answer

    visible = np.ones(len(next(iter(columns.values()))), np.bool_)
    for rule, shows in ((only, True), (hide, False)):
        for column, values in rule.items():
            named = set(map(meaning, values))
            distinct, codes = encode(columns[column])
            visible &= np.array([(meaning(cell) in named) == shows for cell in distinct], np.bool_)[codes]
    return visible
