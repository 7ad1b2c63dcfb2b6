"""What the language knows about common fields, such as a price or a number of bedrooms, whatever the trade."""

from dataclasses import dataclass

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


def subject(field: Field, language: str) -> str:
    """The words of a label that carry its meaning: "pets" of "pets allowed"."""
    empty = pack(language, "concepts")["empty_label_words"]
    return " ".join(word for word in field.label.lower().split() if word not in empty) or field.label


def concept(field: Field, language: str) -> Concept:
    names = {field.label.lower(), subject(field, language)}
    for entry in pack(language, "concepts")["fields"]:
        if field.type in entry["types"] and (not entry.get("labels") or names.intersection(entry["labels"])):
            return Concept(**entry)
    return Concept()
