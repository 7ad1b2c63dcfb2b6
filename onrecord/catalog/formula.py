"""Computed fields: arithmetic over listed fields that keeps what qualifies each figure."""

import ast
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from graphlib import CycleError, TopologicalSorter
from typing import Any

from onrecord.catalog.amounts import CENT, LARGEST, tidy
from onrecord.catalog.cells import exact, header_key
from onrecord.catalog.periods import conversion
from onrecord.catalog.values import Amount, Period
from onrecord.errors import OnRecordError, suggestion
from onrecord.settings import NUMERIC, Field

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
REVERSED = {"from": "up_to", "up_to": "from"}
NAME = re.compile(r"\{([^{}]+)\}|(?<![\w.])([^\W\d]\w*)")
MAX_LENGTH = 500


class Unknown(ArithmeticError):
    """The cells do not say enough for the result to be stated."""


class Formula:
    def __init__(self, column: str, fields: Mapping[str, Field], currency: str) -> None:
        self._field, self._fields = fields[column], fields
        self._declared: list[Period | None] = []
        self._setting = f"catalog.fields.{column}.formula"
        self._currency = (self._field.currency or currency) if self._field.type == "money" else None
        self.operands: list[str] = []
        if self._field.type not in NUMERIC:
            raise OnRecordError(f"{self._setting}: a computed field needs a numeric type, such as money or number.")
        try:
            if len(self._field.formula) > MAX_LENGTH:
                raise SyntaxError
            self._tree = ast.parse(NAME.sub(self._operand, " ".join(self._field.formula.split())), mode="eval").body
            nodes = list(ast.walk(self._tree))
            if not self.operands or not all(map(_is_arithmetic, nodes)):
                raise SyntaxError
        except SyntaxError, ValueError:
            raise OnRecordError(
                f"{self._setting}: use only fields, numbers, + - * / and brackets, in up to {MAX_LENGTH} characters: "
                '"rent + charges". Put a name with spaces in braces: "{Monthly rent} * 12".'
            ) from None
        self._is_sum = not any(isinstance(node, ast.Mult | ast.Div) for node in nodes)

    def _operand(self, match: re.Match[str]) -> str:
        name = match[1] or match[2]
        numeric = [column for column, field in self._fields.items() if field.type in NUMERIC]
        column = next((column for column in numeric if header_key(column) == header_key(name)), None)
        if column is None:
            raise OnRecordError(
                f"{self._setting}: {name!r} is not a listed numeric field.{suggestion(name, numeric)} "
                f"Use: {', '.join(numeric)}. Put a name with spaces in braces."
            )
        if column not in self.operands:
            self.operands.append(column)
        return f"_{self.operands.index(column)}"

    def declare(self, periods: Mapping[str, Period | None]) -> Period | None:
        """Takes each field's period and gives this one's: its own, else that of the recurring amounts that it adds."""
        self._declared = [periods[column] for column in self.operands]
        return self._field.per or (self._declared[0] if self._is_sum and all(self._declared) else None)

    def __call__(self, amounts: Sequence[Any]) -> Amount | None:
        """Takes the operands' values in order. Empty if any of them is, or if their qualifiers do not add up."""
        if any(amount is None for amount in amounts):
            return None
        currencies = {amount.currency for amount in amounts} - {None}
        try:
            per, amounts = self._in_one_period(amounts)
            result = self._evaluate(self._tree, amounts)
            low, high = (tidy(n.quantize(CENT, ROUND_HALF_UP)) for n in (result.value, result.high or result.value))
        except ArithmeticError:
            return None
        if len(currencies) > 1 or abs(high) >= LARGEST or (self._currency and low < 0):
            return None
        currency = next(iter(currencies), self._currency) if self._currency else None
        return Amount(low, result.bound, None if high == low else high, per, currency)

    def _in_one_period(self, amounts: Sequence[Amount]) -> tuple[Period | None, list[Amount]]:
        declared, periods = self._declared, [amount.per for amount in amounts]
        if self._is_sum and all(periods):
            per = next(filter(None, [self._field.per, *declared, *periods]))
            return per, [_converted(amount, per) for amount in amounts]
        # Any other formula was written for figures in their own fields' periods.
        return self._field.per, [_converted(amount, per) for amount, per in zip(amounts, declared, strict=True)]

    def _evaluate(self, node: Any, amounts: Sequence[Amount]) -> Amount:
        if isinstance(node, ast.Name):
            return amounts[int(node.id[1:])]
        if isinstance(node, ast.Constant):
            return Amount(exact(node.value))  # type: ignore[arg-type]
        if isinstance(node, ast.UnaryOp):
            return _combined(ast.Sub, Amount(Decimal(0)), self._evaluate(node.operand, amounts))
        return _combined(type(node.op), self._evaluate(node.left, amounts), self._evaluate(node.right, amounts))


def computing_order(fields: Mapping[str, Field], currency: str) -> dict[str, Formula]:
    """The computed fields, each after those that it uses."""
    formulas = {column: Formula(column, fields, currency) for column, field in fields.items() if field.formula}
    try:
        order = list(
            TopologicalSorter({column: set(f.operands) - {column} for column, f in formulas.items()}).static_order()
        )
    except CycleError as error:
        circle = error.args[1]
        raise OnRecordError(
            f"catalog.fields.{circle[0]}.formula goes round in a circle ({' -> '.join(circle)}). Remove a step."
        ) from None
    ordered = {column: formulas[column] for column in order if column in formulas}
    periods = {column: field.per for column, field in fields.items()}
    for column, formula in ordered.items():
        periods[column] = formula.declare(periods)
    return ordered


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return type(node.value) in (int, float)
    if isinstance(node, ast.Name):
        return node.id[1:].isdigit()
    return isinstance(node, (ast.BinOp, ast.UnaryOp, ast.USub, ast.Load, *OPERATORS))


def _converted(amount: Amount, per: Period | None) -> Amount:
    if amount.per == per:
        return amount
    if (factor := conversion(amount.per, per)) is None:
        raise Unknown
    scaled = _combined(ast.Mult, amount, Amount(Decimal(factor.numerator) / factor.denominator))
    # A month is not a whole number of weeks, so nobody is billed exactly this.
    return replace(scaled, bound="about") if scaled.bound == "exactly" else scaled


def _combined(operation: type[ast.operator], left: Amount, right: Amount) -> Amount:
    if operation is ast.Div and right.value <= 0 <= (right.value if right.high is None else right.high):
        raise Unknown
    bounds: set[Any] = {
        left.bound,
        REVERSED.get(right.bound, right.bound) if operation in (ast.Sub, ast.Div) else right.bound,
    }
    bounds.discard("exactly")
    if len(bounds) > 1 or (bounds and operation in (ast.Mult, ast.Div) and min(left.value, right.value) < 0):
        raise Unknown
    ends = [OPERATORS[operation](a, b) for a in _ends(left) for b in _ends(right)]
    bound = next(iter(bounds), "exactly")
    low, high = min(ends), max(ends)
    if bound in REVERSED:
        return Amount(low if bound == "from" else high, bound)  # type: ignore[arg-type]
    return Amount(low, bound, None if low == high else high)  # type: ignore[arg-type]


def _ends(amount: Amount) -> tuple[Decimal, ...]:
    return (amount.value,) if amount.high is None else (amount.value, amount.high)
