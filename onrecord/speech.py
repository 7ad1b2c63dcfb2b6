"""Turns a written sentence into what the synthesiser should get: the same sentence with every figure in words."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

from babel.dates import get_month_names
from babel.numbers import get_currency_name, get_currency_symbol
from num2words import num2words

from onrecord.grammar import Grammar, rewritten
from onrecord.language import pack
from onrecord.settings import Settings

Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], str]]

LONGEST_AMOUNT = 12
"""Digits. Nobody takes in a longer number as an amount."""
COMMON_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "INR", "CAD", "AUD", "NZD", "BRL", "MXN", "CHF")
START, END, NEVER = r"(?<!\w)", r"(?!\w)", "(?!)"


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or NEVER


class Speller:
    def __init__(self, settings: Settings) -> None:
        self._language = settings.language
        self._pack = pack(settings.language, "speech")
        self._grammar = Grammar(settings.language, settings.genders)
        self._months = get_month_names("wide", locale=settings.language)
        self._pronunciations = {word.lower(): said for word, said in settings.pronunciations.items()}
        codes = (*COMMON_CURRENCIES, settings.currency)
        self._currencies = {code: code for code in codes} | {
            get_currency_symbol(code, settings.language): code for code in codes
        }
        if "$" in get_currency_symbol(settings.currency, settings.language):
            self._currencies["$"] = settings.currency
        self._rules = self._compile()

    def words(self, text: str) -> str:
        # Piper reads what lies between double brackets as raw phonemes.
        text = " ".join(re.sub(r"[\[\]]", "", text).split())
        for pattern, say in self._rules:
            text = pattern.sub(say, text)
        text = re.sub(r" (?=[,.;:!?)](?: |$))", "", " ".join(text.split()))
        return rewritten(text, self._pack["after"])

    def digits(self, text: str) -> str:
        """As a code is read out, with a pause between groups."""
        return ", ".join(map(self._pieces, re.findall(self._pack["codes"]["group"], text)))

    def cardinal(self, number: int, counted: str = "") -> str:
        """In the form that agrees with what it counts."""
        return self._grammar.inflect("number", self._spell(number), like=counted)

    def year(self, year: int) -> str:
        return self._spell(year, "year")

    def letters(self, name: str) -> str:
        spelled = (", ".join(map(self._character, word)) for word in re.findall(r"[^\W_]+", name))
        return "; ".join(spelled)

    def _compile(self) -> list[Rule]:
        """The most particular reading comes first. Each leaves words, which no later rule touches."""
        data = self._pack
        number, ordinal, decade, morning, afternoon, before_year, before_code, link = (
            f"(?:{data['patterns'].get(name, NEVER)})"
            for name in ("number", "ordinal", "decade", "morning", "afternoon", "before_year", "before_code", "link")
        )
        clock = ":" if "morning" in data["patterns"] else NEVER
        currency, month = f"(?-i:{any_of(self._currencies)})", f"(?-i:{any_of(self._months.values())})"
        unit = f"(?-i:{any_of(data['units'])})"
        amount = rf"(?P<amount>{number})(?: ?(?P<scale>{any_of(data['scales'])}){END})?"
        whole = rf"(?![\w]|[.,:]\d| ?(?:{unit}|{any_of(data['counted']['nouns'])}){END})"
        day, year = rf"(?P<day>[12]\d|3[01]|0?[1-9]){ordinal}?{whole}", rf"(?P<year>1[5-9]\d\d|20\d\d){whole}"
        half = rf"(?:(?P<morning>{morning})|(?P<afternoon>{afternoon})){END}"
        parts = {
            "day": day, "month": f"(?P<month>{month})", "year": year,
            "amount": amount, "currency": f"(?P<currency>{currency})",
        }  # fmt: skip
        dates, sums = (
            [re.sub(r"<(\w+)>", lambda m: parts[m[1]], order) for order in data["orders"][kind]]
            for kind in ("date", "money")
        )
        rules: list[tuple[str, Callable[[re.Match[str]], str]]] = [
            (rf"{START}(?:{any_of(self._pronunciations)}){END}", self._pronounced),
            (r"https?://", lambda m: ""),
            (r"(?<![\w.+-])(?:[\w.+-]+@|www\.)[\w-]+(?:[./][\w-]+)+", self._address),
            (r".+", lambda m: rewritten(m[0], data["before"])),
            (rf"(?<![\w/.,$£€-])(?-i:{any_of(data['idioms'])})(?![\w/-]|[.,]\d| \d)", lambda m: data["idioms"][m[0]]),
            (rf"{START}(?P<year>\d{{4}})-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d){END}", self._date),
            (r"(?<![\w.,$£€])(?:\+\d|\(\d{2,5}\)|0\d)(?:[ .()-]{0,2}\d){5,14}(?![\w:])", lambda m: self.digits(m[0])),
            (r"(?<![\w.,])(?:\d[ .-])?\d{3}([ .-])\d{3}\1\d{4}\b", lambda m: self.digits(m[0])),
            (r"(?<![\w.,$£€])\d{3}-(?:0\d{3}|\d{3}[1-9])\b|\b\d{1,5}(?:-\d{2,5}){2,}\b", lambda m: self.digits(m[0])),
            (rf"(?:(?<=\d)|(?<=\d[ap]m)|(?<=\d [ap]m)) ?[-–] ?(?={currency}?\d)", self._range),
            (rf"{START}(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minutes>[0-5]\d))? ?{half}", self._time),
            (rf"{START}(?P<hour>[01]?\d|2[0-4]){clock}(?P<minutes>[0-5]\d)(?![\d:])", self._time),
            (rf"/ ?({any_of(data['periods'])}){END}", self._period),
            (r"(?<![\w)-])[-−](?=[$£€]?\d)", lambda m: self._fill("negative", number="")),
            *((order, self._money) for order in sums),
            *((START + order, self._date) for order in dates),
            (rf"({START}(?:{before_year}|{month})(?: {link})?:? ){year}", lambda m: m[1] + self.year(int(m["year"]))),
            (rf"{START}(1[5-9]\d0|20\d0){decade}{END}", self._decade),
            (rf"({START}{before_code}(?: {link})?:? )(\d{{3,}}){whole}", lambda m: m[1] + self.digits(m[2])),
            (rf"{START}(\d{{1,9}}){ordinal}{END}", lambda m: self._spell(int(m[1]), "ordinal")),
            (rf"{START}({number}) ?({unit}){END}", self._measure),
            (rf"{START}(?-i:[A-Z]{{1,4}}-\d+|(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]+){END}", lambda m: self.digits(m[0])),
            (rf"(?<![\w.,])(?:0\d+|\d{{5,}}(?<!000)){whole}", lambda m: self.digits(m[0])),
            (rf"{number}(?= ?(?P<next>[^\W\d][\w-]*)|)", lambda m: self._apart(m, self._number(m[0], m["next"] or ""))),
            (any_of(data["symbols"]), lambda m: f" {data['symbols'][m[0]]} "),
        ]
        return [(re.compile(pattern, re.IGNORECASE), say) for pattern, say in rules]

    def _fill(self, template: str, **values: str) -> str:
        return str(self._pack["templates"][template]).format(**values)

    def _spell(self, number: int, form: str = "cardinal") -> str:
        return str(num2words(number, lang=self._language, to=form)).replace(",", "")

    def _character(self, character: str) -> str:
        if character.isdigit():
            return self._spell(unicodedata.digit(character))
        letter = character.upper()
        return str(self._pack["symbols"].get(character) or self._pack["letters"].get(letter, letter))

    def _pieces(self, group: str) -> str:
        pieces = re.findall(self._pack["codes"]["piece"], group)
        return " ".join(self._spell(int(piece)) if len(piece) > 1 else self._character(piece) for piece in pieces)

    def _split(self, written: str) -> tuple[str, str]:
        marks = self._pack["marks"]
        whole, *fraction = re.split(marks["decimal"], re.sub(marks["group"], "", written))
        return whole, "".join(fraction)

    def _name(self, names: list[str], written: str) -> str:
        """The singular or the plural, whichever that number takes."""
        whole, fraction = self._split(written)
        return names[not self._grammar.takes_singular(Decimal(f"{whole}.{fraction}"))]

    def _number(self, written: str, counted: str = "") -> str:
        whole, fraction = self._split(written)
        said = (
            self.digits(whole)
            if len(whole) > LONGEST_AMOUNT
            else self.cardinal(int(whole), "" if fraction else counted)
        )
        return self._fill("decimal", whole=said, fraction=self._pieces(fraction)) if fraction else said

    @staticmethod
    def _apart(match: re.Match[str], said: str) -> str:
        """Keeps the words for a figure from running into letters that it was written against."""
        before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
        return " " * before.isalnum() + said + " " * after.isalnum()

    def _pronounced(self, match: re.Match[str]) -> str:
        return re.sub(r"[\[\]]", "", self._pronunciations.get(match[0].lower(), match[0]))

    def _address(self, match: re.Match[str]) -> str:
        spaced = re.sub(r"\d+", lambda m: f" {self.digits(m[0])} ", match[0])
        return re.sub(any_of(self._pack["address"]), lambda m: f" {self._pack['address'][m[0]]} ", spaced)

    def _range(self, match: re.Match[str]) -> str:
        return self._fill("range", low="", high="")

    def _period(self, match: re.Match[str]) -> str:
        return " " + self._fill("per", unit=self._pack["periods"].get(match[1].lower(), match[1]))

    def _measure(self, match: re.Match[str]) -> str:
        names = self._pack["units"][match[2]]
        return f"{self._number(match[1], names[0])} {self._name(names, match[1])}"

    def _decade(self, match: re.Match[str]) -> str:
        return self._grammar.inflect("decade", self.year(int(match[1])))

    def _time(self, match: re.Match[str]) -> str:
        hour, minutes = int(match["hour"]), int(match["minutes"] or 0)
        half = next((name for name in ("morning", "afternoon") if match.groupdict().get(name)), None)
        # A bare "8:00" does not say which half of the day it is in; "08:00" and "20:00" do.
        if not half and (hour > 12 or match["hour"].startswith("0")):
            half = "afternoon" if 12 < hour < 24 else "morning"
        said = self._spell((hour - 1) % 12 + 1)
        if minutes:
            past = self._spell(minutes)
            said += " " + (self._fill("early_minutes", minutes=past) if minutes < 10 else past)
        if half:
            return self._fill(half, time=said)
        return said if minutes else self._fill("full_hour", hour=said)

    def _date(self, match: re.Match[str]) -> str:
        month = self._months[int(match["month"])] if match["month"].isdigit() else match["month"]
        order = "day_first" if match.start("day") < match.start("month") else "date"
        form = "ordinal" if re.fullmatch(self._pack["patterns"]["ordinal_day"], match["day"]) else "cardinal"
        said = self._fill(order, month=month, day=self._spell(int(match["day"]), form))
        return self._fill("dated", date=said, year=self.year(int(match["year"]))) if match["year"] else said

    def _money(self, match: re.Match[str]) -> str:
        code = self._currencies[match["currency"]]
        names = self._pack["currencies"].get(code) or [get_currency_name(code, n, self._language) for n in (1, 2)]
        whole, fraction = self._split(match["amount"])
        if match["scale"]:
            scale = self._pack["scales"].get(match["scale"].lower(), match["scale"])
            return self._apart(match, f"{self._number(match['amount'])} {scale} {names[1]}")
        if fraction.strip("0") and (len(fraction) > 2 or len(names) == 2):
            return self._apart(match, f"{self._number(match['amount'])} {names[1]}")
        said = f"{self._number(whole, names[0])} {self._name(names, whole)}"
        if minor := int(fraction[:2].ljust(2, "0")):
            cents, template = self._spell(minor), "money" if minor >= 10 else "small_change"
            change = f"{cents} {self._name(names[2:], str(minor))}"
            said = self._fill(template, major=said, minor=change, cents=cents) if whole.strip("0") else change
        return self._apart(match, said)
