"""Spots the columns that say whether a row is on offer."""

from collections.abc import Mapping, Sequence

from onrecord.catalog.cells import Cell, fold, is_blank, text, truth
from onrecord.language import pack
from onrecord.scaffold.headers import Header, mentions

Rule = dict[str, list[str]]

MOST_STATUSES = 20


def could_be_status(column: str, language: str) -> bool:
    words, header = pack(language, "columns")["status"], Header(column, language)
    return mentions(header.words, words["headers"]) or fold(header.label(whole=True)) in (
        *words["shown_if"],
        *words["hidden_if"],
    )


def row_rule(columns: Mapping[str, Sequence[Cell]], language: str) -> tuple[Rule, Rule]:
    """`only` and `hide`. Statuses are listed under `only`, so that one first used tomorrow hides its row."""
    words, answers = pack(language, "columns")["status"], pack(language, "cells")
    only: Rule = {}
    hide: Rule = {}
    for column, cells in columns.items():
        statuses = {fold(written): written for written in map(text, dict.fromkeys(cells))}
        filled = [status for status in statuses if not is_blank(status, language)]
        name = fold(Header(column, language).label(whole=True))
        if all(truth(status, language) is not None for status in filled) and (filled or name in words["hidden_if"]):
            if name in words["hidden_if"]:
                hide[column] = [answers["yes"][0]]
            elif name in words["shown_if"] or mentions(name, words["headers"]):
                hide[column] = [answers["no"][0]]
            continue
        spaced = {status: status.replace("_", " ").replace("-", " ") for status in statuses}
        offered = {status for status in statuses if spaced[status] in words["open"]}
        gone = {status for status in statuses.keys() - offered if mentions(spaced[status], words["gone"])}
        shown = [written for status, written in statuses.items() if status not in gone]
        if len(shown) > MOST_STATUSES or any(character.isdigit() for status in shown for character in status):
            # Dates of availability, with "sold" among them: tomorrow's date must not hide its row.
            if gone:
                hide[column] = sorted(statuses[status] for status in gone)
        elif gone or offered:
            only[column] = sorted({*shown, *([] if words["open"][0] in statuses else words["open"][:1])})
    return only, hide
