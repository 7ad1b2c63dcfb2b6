"""What the language knows about common fields, such as a price or a number of bedrooms, whatever the trade."""

import re
from dataclasses import dataclass

from onrecord.hearing.utterance import fold
from onrecord.language import pack
from onrecord.settings import Field


@dataclass(frozen=True)
class Concept:
    """An entry of `concepts.toml`, where each key is explained."""

    labels: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()
    less: tuple[str, ...] = ()
    more: tuple[str, ...] = ()
    nouns: tuple[str, ...] = ()
    say: str = ""
    say_no: str = ""
    brief: str = ""
    brief_no: str = ""
    ask: str = ""
    place: bool = False
    ceiling: bool = False


def subject(field: Field, language: str) -> str:
    """The words of a label that carry its meaning: "pets" of "pets allowed"."""
    general = pack(language, "concepts")
    words = " ".join(word for word in field.label.lower().split() if fold(word) not in general["empty_label_words"])
    link = next((link for link in general["label_links"] if words.startswith(link)), "")
    return words.removeprefix(link) or field.label


def plainly(words: str) -> str:
    """Without the accents and marks that a file's headers and cells may or may not have."""
    return re.sub("['’]", " ", fold(words))


def concept(field: Field, language: str) -> Concept:
    names = {plainly(field.label), plainly(subject(field, language))}
    for entry in pack(language, "concepts")["fields"]:
        labels = entry.get("labels", ())
        if field.type in entry["types"] and (not labels or names.intersection(map(plainly, labels))):
            return Concept(**entry)
    return Concept()
