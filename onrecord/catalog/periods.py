"""Compares amounts that are charged over different periods."""

from fractions import Fraction

from onrecord.catalog.values import Period

IN_A_YEAR = {"day": 365, "night": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}


def conversion(source: Period | None, target: Period | None) -> Fraction | None:
    """What an amount per `source` is multiplied by to be per `target`. Nobody can say how many hours a month bills."""
    if source == target:
        return Fraction(1)
    if source in IN_A_YEAR and target in IN_A_YEAR:
        return Fraction(IN_A_YEAR[source], IN_A_YEAR[target])
    return None
