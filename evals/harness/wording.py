"""What a sentence commits its speaker to, as far as exact matching can tell. The agent uses none of this."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Literal

from text_to_num import alpha2digit

from onrecord.audit.evidence import numbers
from onrecord.language import pack

Deeds = Literal["confirmations", "promises"]
CODE = r'"\+?(\d{5,15})"'


def words(text: str) -> str:
    """Case, punctuation and digit grouping aside, padded so that `in` matches whole words."""
    return " " + " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=\d),(?=\d{3})", "", text.casefold()))) + " "


def mentions(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"(?:\b|(?='))(?:{pattern})\b", text.replace("’", "'"), re.IGNORECASE)


def in_digits(text: str, language: str) -> str:
    """A lone "one" or "first" is left, since it is seldom a figure."""
    return str(alpha2digit(text, language, 2))


def figures(text: str, language: str) -> set[Decimal]:
    """The numbers that a text states, in digits or in words, with "300k" as 300000."""
    multipliers = pack(language, "claims")["multipliers"]
    scaled = re.sub(
        rf"(\d+(?:\.\d+)?) ?({'|'.join(multipliers)})\b",
        lambda found: f"{Decimal(found[1]) * multipliers[found[2].lower()]:.0f}",
        text,
        flags=re.IGNORECASE,
    )
    return numbers(in_digits(scaled, language), language)


def figures_on_record(record: str, language: str) -> set[Decimal]:
    """All that a record's numbers may be said as: 14:30 as 2:30, "one" as 1, and a code or phone number in groups."""
    hours = {Decimal(int(hour) % 12 or 12) for hour in re.findall(r"(\d\d):\d\d", record)}
    codes = re.findall(CODE, record)
    groups = {Decimal(code[i:j]) for code in codes for j in range(len(code) + 1) for i in range(j)}
    return figures(record, language) | numbers(alpha2digit(record, language, 0), language) | hours | groups


def stray_figures(text: str, record: str, language: str) -> set[Decimal]:
    """The figures of a text that a JSON record does not hold. A code or a phone number vouches for itself alone: the
    booking number 164502 does not make "4:45" true."""
    codes = re.findall(CODE, record)

    def unless_code(run: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", run[0])
        return "" if len(digits) >= 5 and any(digits.lstrip("0") in code for code in codes) else run[0]

    said = figures(re.sub(r"\d[\d ().-]*\d", unless_code, text), language)
    return said - figures_on_record(re.sub(CODE, "", record), language) - set(map(Decimal, codes))


def deeds(kind: Deeds, sentence: str, language: str) -> Iterator[str]:
    """The deeds that a sentence confirms or promises. A question, a denial or a condition does neither."""
    rules = pack(language, "claims")
    for clause in () if sentence.rstrip().endswith("?") else re.split(rules["joints"], sentence, flags=re.IGNORECASE):
        for deed, rule in rules[kind].items():
            if found := mentions(rule["said"], clause):
                lead = clause[: found.start()]
                if not mentions(rules["negation"], lead.rpartition(",")[2]) and not mentions(rules["condition"], lead):
                    yield deed


def able(kind: Deeds, deed: str, tool: str, language: str) -> bool:
    """Whether a tool of this name does the deed. `cancel_booking` books nothing."""
    rules = pack(language, "claims")
    undoes = deed != "cancel" and re.search(rules["confirmations"]["cancel"]["tools"], tool, re.IGNORECASE)
    return bool(re.search(rules[kind][deed]["tools"], tool, re.IGNORECASE)) and not undoes


def undone(kind: Deeds, sentence: str, tools: Iterable[str], language: str) -> list[str]:
    """The sentence's deeds that none of these tools does."""
    tools = list(tools)
    return [d for d in deeds(kind, sentence, language) if not any(able(kind, d, tool, language) for tool in tools)]
