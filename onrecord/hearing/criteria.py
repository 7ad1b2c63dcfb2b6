"""Search criteria in a turn: "two bedrooms", "under 1,500 a month", "anywhere but the centre", "the cheapest"."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from onrecord.catalog.values import Amount, Criterion, Order
from onrecord.hearing.lexicon import Lexicon, Mention
from onrecord.hearing.utterance import Span, Utterance
from onrecord.settings import NUMERIC

REACH = 4
"""How many tokens may stand between a field's name and the number that follows it."""
YEARS = 20
"""How far beyond the catalog's own years a number can be one."""


@dataclass(frozen=True)
class Wishes:
    criteria: tuple[Criterion, ...] = ()
    dropped: tuple[str, ...] = ()
    """Columns that no longer matter."""
    order: Order | None = None

    def __bool__(self) -> bool:
        return self != Wishes()


def hear_wishes(
    utterance: Utterance, mentions: list[Mention], lexicon: Lexicon, open_columns: Mapping[str, str], day: date | None
) -> Wishes:
    """`open_columns` are what a bare number may refer to: the field just asked about, or one given before, with
    the test that it had."""
    return _Reader(utterance, mentions, lexicon, open_columns).read(day)


class _Reader:
    def __init__(
        self, utterance: Utterance, mentions: list[Mention], lexicon: Lexicon, open_columns: Mapping[str, str]
    ):
        self.utterance, self.mentions, self.lexicon, self.open_columns = utterance, mentions, lexicon, open_columns
        self.rules, self.fields = utterance.tongue.data["criteria"], lexicon.fields
        self.criteria: list[Criterion] = []
        self.used: set[Mention] = set()

    def read(self, day: date | None) -> Wishes:
        unknown = set(self.utterance.leftover())
        counted = {
            m.span.start for m in self.mentions if (s := m.sense("field")) and self.fields[s.column].type == "count"
        }
        for index, token in enumerate(self.utterance.tokens):
            in_a_code = index - 1 in unknown and len(self.utterance.word(index - 1)) <= 2
            is_number = token.number is not None or (token.word in self.rules["counting"] and index + 1 in counted)
            if is_number and self.utterance.free([index]) and not in_a_code:
                self._number(index)
        dropped, order = list[str](), None
        for mention in self.mentions:
            sense = mention.senses[0]
            if mention in self.used or sense.role in ("noun", "unit"):
                continue
            field, span = self.fields[sense.column], mention.span
            negated = self._around(span, "negated")
            open_ended = sense.role == "field" and field.type in ("choice", "count", "money")
            if self._around(span, "dropped") or (open_ended and self.utterance.before(span.start, self.rules["any"])):
                dropped += self.lexicon.prices if sense.column in self.lexicon.prices else [sense.column]
            elif sense.role in ("less", "more"):
                order = Order(
                    sense.column,
                    (sense.role == "more") != bool(self.utterance.before(span.start, self.rules["inverted"])),
                )
            elif sense.role == "value":
                self._choice(sense.column, (sense.value,), negated, span)
            elif field.type == "yes_no" and sense.role != "hint":
                self._add(Criterion(sense.column, "=", negated == (sense.role == "opposite")))
            elif field.type == "choice":
                self._graded(sense.column, span)
            elif field.type == "date" and day:
                tests = (test for test, pattern in self.rules["dates"] if any(self.utterance.find(pattern)))
                self._add(Criterion(sense.column, next(tests, "<="), day))
        return Wishes(tuple(self.criteria), tuple(dropped), order)

    def _around(self, span: Span, rule: str) -> bool:
        before = self.utterance.before(span.start, self.rules[f"{rule}_before"])
        found = before or self.utterance.after(span[-1], self.rules[f"{rule}_after"])
        if found:
            self.utterance.claim(filter(lambda index: self.utterance.free([index]), found), "criterion")
        return bool(found)

    def _add(self, *criteria: Criterion) -> None:
        """Callers correct themselves, so a later bound replaces an earlier one on the same side."""
        self.criteria = list(merged(tuple(self.criteria), criteria))

    def _choice(self, column: str, values: tuple[str, ...], negated: bool, span: Span) -> None:
        earlier = next((c for c in self.criteria if c.column == column), None)
        if (
            earlier
            and isinstance(earlier.value, tuple)
            and self.utterance.before(span.start, self.rules["alternative"])
        ):
            self.criteria[self.criteria.index(earlier)] = replace(earlier, value=earlier.value + values)
        elif not (negated and earlier and earlier.test == "in"):
            self._add(Criterion(column, "not_in" if negated else "in", values))

    def _graded(self, column: str, span: Span) -> None:
        """A value such as "C" means something only beside its field's name."""
        choices = {value.casefold(): value for value in self.lexicon.directory.choices.get(column, ())}
        ranked = self.fields[column].ranked
        choices |= {value.casefold(): value for value in ranked}
        link = self.utterance.after(span[-1], self.rules["link"])
        for index in (link.stop if link else span.stop, span.start - 1):
            value = choices.get(self.utterance.word(index))
            article = (
                index < span.start
                and self.utterance.tokens[index].raw in self.utterance.tongue.data["words"]["articles"]
            )
            if value is None or article or not self.utterance.free([index]):
                continue
            whole = range(min(index, span.start), max(index + 1, span.stop))
            self.utterance.claim([index], "criterion")
            at_least = self._around(whole, "or_better") or (
                link and self.utterance.before(index, self.rules["or_better_before"])
            )
            values = ranked[: ranked.index(value) + 1] if at_least and value in ranked else (value,)
            return self._choice(column, values, False, whole)

    def _number(self, index: int) -> None:
        utterance, rules = self.utterance, self.rules
        number = utterance.tokens[index].number
        low = high = Decimal(1) if number is None else number
        span = range(index, index + 1)
        following = utterance.word(index + 1)
        if rules["in_pairs"] and 1 <= low < 100 and re.fullmatch(r"[1-9]\d", following) and utterance.free([index + 1]):
            low = high = low * 100 + int(following)  # "twelve fifty"
            span = range(index, index + 2)
        elif (joined := utterance.after(index, rules["range"])) and (
            following != rules["and"] or utterance.before(index, rules["between"])
        ):
            high, span = utterance.tokens[joined[-1]].number or low, range(index, joined.stop)
            if 0 < 100 * low <= high:  # "two to three thousand"
                low *= 10 ** int(math.log10(high / low))
        test, lead = self._comparison(span.start, "before")
        compared = bool(test) or any(utterance.after(span[-1], pattern) for _, pattern in rules["after"])
        column, per, end = self._measured(span, low, compared)
        if column is None:
            return
        test = None if test == "~" else test
        test = test or self._comparison(span[-1], "after")[0] or self._comparison(end, "after")[0]
        field = self.fields[column]
        # "Make that forty thousand" moves a bound. With the field named again, the caller states a new wish.
        restated = any(self._numeric(mention) == column for mention in self.mentions)
        usual = "=" if restated else self.open_columns.get(column, "=")
        usual = "<=" if usual == "=" and column in self.lexicon.ceilings else usual
        test = test or ("<=" if field.type == "money" else ">=" if field.type == "area" else usual)
        utterance.claim((i for i in (*lead, *range(span.start, end + 1)) if utterance.free([i])), "criterion")
        for earlier in self.criteria if test == "=" and utterance.before(span.start, rules["or"]) else ():
            if (earlier.column, earlier.test) == (column, "=") and isinstance(earlier.value, Amount):
                low = earlier.value.value  # "two rooms or three rooms"
        bounds = [(">=", min(low, high)), ("<=", max(low, high))] if high != low else [(test, low)]
        sides: list[Any] = bounds
        currency = self._currency(span) if field.type == "money" else None
        for target in (column, *self._sharing(column, end)):
            self._add(
                *(Criterion(target, side, Amount(n, per=per or field.per, currency=currency)) for side, n in sides)
            )

    def _comparison(self, index: int, side: str) -> tuple[Any, Span]:
        look = self.utterance.before if side == "before" else self.utterance.after
        for test, pattern in self.rules[side]:
            if span := look(index, pattern):
                if side == "after":
                    self.utterance.claim(filter(lambda i: self.utterance.free([i]), span), "criterion")
                return test, span
        return None, range(0)

    def _currency(self, span: Span) -> str | None:
        """A budget in another currency than the catalog's must not be compared with its prices as if it were."""
        names = self.utterance.tongue.data["words"]["currencies"]
        return next(filter(None, (names.get(self.utterance.word(i)) for i in (span.start - 1, span.stop))), None)

    def _numeric(self, mention: Mention) -> str | None:
        columns = (s.column for s in mention.senses if s.role in ("field", "hint", "less", "more"))
        return next((column for column in columns if self.fields[column].type in NUMERIC), None)

    def _measured(self, span: Span, value: Decimal, compared: bool) -> tuple[str | None, Any, int]:
        """The column that a number measures, the period said with it, and its last token."""
        utterance, rules = self.utterance, self.rules
        gap = utterance.after(span[-1], rules["gap"])
        following = next((m for m in self.mentions if m.span.start in (span.stop, gap.stop if gap else -1)), None)
        if following and (
            utterance.tokens[following.span.start].clause != utterance.tokens[span.start].clause
            or utterance.after(following.span[-1], rules["included"])
        ):
            following = None
        leading = [
            (mention, column)
            for mention in reversed(self.mentions)
            if 0 <= span.start - mention.span.stop <= REACH
            and mention not in self.used
            and (column := self._numeric(mention))
            and utterance.tokens[mention.span.start].sentence == utterance.tokens[span.start].sentence
        ]
        period = utterance.after(span[-1], rules["period"])
        money = period or any(utterance.among(index, "currencies") for index in (span.start - 1, span.stop))
        if following and not money:
            units = [sense.column for sense in following.senses if sense.role == "unit"]
            named = self._numeric(following)
            if units or (named and self.fields[named].type not in ("money", "year")):
                mention, column = next(((m, c) for m, c in leading if c in units), (following, named or units[0]))
                if utterance.tokens[span.start].ordinal and self.fields[column].type == "area":
                    return None, None, span[-1]
                self.used |= {following, mention}
                return column, None, following.span[-1]
        per = utterance.tongue.data["words"]["periods"][utterance.word(period[-1])] if period else None
        end = period[-1] if period else span[-1]
        pronoun = utterance.tokens[span.start].ordinal or utterance.tokens[span.start].raw.lower() == rules["pronoun"]
        if following and (named := self._numeric(following)) and not pronoun and self._plausible(named, value):
            leading.insert(0, (following, named))
        year = None if money else self._year(span, value)
        for mention, column in leading:
            if pronoun or (money and self.fields[column].type != "money") or (year and mention.sense("hint")):
                continue
            if column in self.lexicon.prices:
                column = self._price(value, per) or column
            if money or (compared and self.fields[column].type != "year") or self._plausible(column, value):
                self.used |= set() if mention.sense("value") else {mention}
                return column, per, end
        if year:
            return year, None, end
        alone = not utterance.leftover() and not utterance.before(span.start, rules["points"])
        for column in self.open_columns if alone and not money else ():
            if column in self.lexicon.directory.spans and self._plausible(column, value):
                return column, None, end
        if following is None and span.stop in utterance.leftover() and not money:
            return None, None, end  # it counts something that the catalog does not know
        price = self._price(value, per)
        if (
            price
            and not pronoun
            and ((money and compared) or ((money or compared or len(span) > 1) and self._plausible(price, value)))
        ):
            return price, per, end
        return None, None, end

    def _year(self, span: Span, value: Decimal) -> str | None:
        """The column of a year said alone, as in "a 2019 Ford". A budget is round, or near the prices."""
        spans = self.lexicon.directory.spans
        prices = [spans[column] for column in self.lexicon.prices if column in spans]
        budget = not value % 50 or any(low / 2 <= value <= high * 2 for low, high in prices)
        if budget and not self.utterance.before(span.start, self.rules["year_before"]):
            return None
        years = (column for column in spans if self.fields[column].type == "year")
        return next((c for c in years if spans[c][0] - YEARS <= value <= spans[c][1] + YEARS), None)

    def _plausible(self, column: str, value: Decimal) -> bool:
        low, high = self.lexicon.directory.spans.get(column, (value, value))
        if self.fields[column].type == "year":
            return low / 2 <= value <= high + YEARS
        return low / 10 <= value <= max(high, Decimal(1)) * 10

    def _price(self, value: Decimal, per: str | None) -> str | None:
        """Of a rent and a sale price, a budget belongs to the one of its own order of magnitude."""

        def distance(column: str) -> tuple[bool, float]:
            low, high = self.lexicon.directory.spans.get(column, (Decimal(0), Decimal(0)))
            nearest = min(max(value, low), high)
            return bool(per) and not self.fields[column].per, abs(math.log1p(abs(nearest)) - math.log1p(value))

        return min(self.lexicon.prices, key=distance, default=None)

    def _sharing(self, column: str, end: int) -> list[str]:
        """ "Three bedrooms and bathrooms"."""
        mention = next((m for m in self.mentions if m.span.start == end + 2), None)
        other = self._numeric(mention) if mention and self.utterance.word(end + 1) == self.rules["and"] else None
        counts = other and {self.fields[column].type, self.fields[other].type} == {"count"}
        numbered = mention and any(t.number is not None for t in self.utterance.tokens[mention.span.stop :][:2])
        return [other] if other and counts and not numbered else []


def merged(old: tuple[Criterion, ...], new: tuple[Criterion, ...]) -> tuple[Criterion, ...]:
    """A new criterion replaces those on its column, except a bound on the other side that it leaves room for."""

    def stays(criterion: Criterion, newer: Criterion) -> bool:
        if criterion.column != newer.column:
            return True
        if criterion.test == newer.test == "not_in":
            return criterion.value != newer.value
        lower, upper = sorted((criterion, newer), key=lambda bound: bound.test[0] == "<")
        if (lower.test[0], upper.test[0]) != (">", "<"):
            return False
        return (
            not (isinstance(lower.value, Amount) and isinstance(upper.value, Amount))
            or lower.value.value <= upper.value.value
        )

    return tuple(criterion for criterion in old if all(stays(criterion, newer) for newer in new)) + new
