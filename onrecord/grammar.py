"""Agreement and elision, by the rules of the language pack's `grammar.toml`, where each is explained."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from babel import Locale

from onrecord.language import pack

OPENS, CLOSES = "⟦", "⟧"
"""Stand around each piece of a filled template while its joints are mended."""


def rewritten(text: str, rules: Iterable[Sequence[str]]) -> str:
    """With each regular expression replaced in turn."""
    for old, new in rules:
        text = re.sub(old, new, text)
    return text


class Grammar:
    def __init__(self, language: str, genders: Mapping[str, str]) -> None:
        self._pack = pack(language, "grammar")
        self._plural_form = Locale.parse(language).plural_form
        self._genders = {words.casefold(): gender == "feminine" for words, gender in genders.items()}
        self._nouns = {
            noun: gender == "feminine" for gender, nouns in self._pack["nouns"].items() for noun in nouns.split()
        }
        self.rules: Mapping[str, Sequence[Sequence[str]]] = self._pack["rules"]
        self.apposition: str = self._pack["apposition"]
        self.predicates: Mapping[str, str] = self._pack["predicates"]

    def takes_singular(self, number: Decimal | int) -> bool:
        return self._plural_form(number) == "one"

    def is_plural(self, words: str) -> bool:
        return self.inflect("singular", words) != words

    def is_feminine(self, words: str) -> bool:
        singular = self.inflect("singular", words)
        names = [name.casefold() for name in (words, singular, self.inflect("head", singular))]
        for known in (self._genders, self._nouns):
            if (name := next((name for name in names if name in known), None)) is not None:
                return known[name]
        return self.inflect("gender", names[-1]) == "feminine"

    def agreeing(self, forms: str, words: str) -> str:
        """The form that agrees with `words`, out of masculine/feminine/masculine plural/feminine plural."""
        choices = forms.split("/")
        if len(choices) == 1:
            return forms
        wanted = self.is_feminine(words) + 2 * (len(choices) > 2 and self.is_plural(words))
        return choices[min(wanted, len(choices) - 1)]

    def inflect(self, rule: str, words: str, like: str | None = None) -> str:
        """Applies the first replacement of a rule that matches, in the form that agrees with `like`, or with `words`.

        A rule that the language lacks changes nothing.
        """
        for old, new in self.rules.get(rule, ()):
            if re.search(old, words):
                return re.sub(old, self.agreeing(new, words if like is None else like), words, count=1)
        return words

    def has_article(self, name: str) -> bool:
        return re.match(self._pack["article"], name) is not None

    def joined(self, marked: str) -> str:
        """A filled template, with what its own words and its pieces do to each other: "de ⟦Le Mans⟧" is "du Mans"."""
        return rewritten(marked, self._pack["joints"]).replace(OPENS, "").replace(CLOSES, "")
