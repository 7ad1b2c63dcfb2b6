"""Sentences, and the language's patterns for what they do."""

import re
from functools import cache

import sentencex

from onrecord.language import pack
from onrecord.retrieval.terms import lexicon

_END = re.compile(r"""[.!?…](?:["'”’)]|\s?»)*$""")


class Prose:
    def __init__(self, language: str) -> None:
        self.language = language
        self.lexicon = lexicon(language)
        patterns = {name: re.compile(p, re.IGNORECASE) for name, p in pack(language, "documents")["patterns"].items()}
        self.question_label, self.answer_label = patterns["question_label"], patterns["answer_label"]
        self.verdict, self.leaning, self.elliptical = patterns["verdict"], patterns["leaning"], patterns["elliptical"]
        self.pointer, self.announcement = patterns["pointer"], patterns["announcement"]
        self.bare_link, self.furniture = patterns["bare_link"], patterns["furniture"]
        self.empty_heading, self.negation = patterns["empty_heading"], patterns["negation"]
        self.links = patterns["links"]
        self._question, self._abbreviation = patterns["question"], patterns["abbreviation"]

    def sentences(self, text: str) -> list[str]:
        found: list[str] = []
        for sentence in filter(str.strip, sentencex.segment(self.language, " ".join(text.split()))):
            # What starts in lower case follows an abbreviation that the splitter does not know.
            if found and (sentence.lstrip()[0].islower() or not any(map(str.isalnum, sentence))):
                found[-1] = f"{found[-1].rstrip()} {sentence.lstrip()}"
            elif found and self._abbreviation.search(found[-1]):
                found[-1] += sentence
            else:
                found.append(sentence)
        return [sentence.strip() for sentence in found]

    def asks(self, heading: str) -> bool:
        return "?" in heading or bool(self._question.match(heading))


def is_finished(text: str) -> bool:
    return bool(_END.search(text))


def could_head(line: str) -> bool:
    """Whether a line in bold type is a heading rather than a stressed sentence."""
    return not is_finished(line) and len(line.split()) <= 8


def closed(text: str, mark: str = ".") -> str:
    """With a mark at its end, so that it is heard as a sentence."""
    text = text.rstrip(" ,;")
    return text if is_finished(text) or text.endswith(":") else text + mark


@cache
def prose(language: str) -> Prose:
    return Prose(language)
