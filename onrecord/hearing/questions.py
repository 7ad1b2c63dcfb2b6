"""Which fields a turn asks about, and what else it asks that the catalog cannot tell."""

from dataclasses import dataclass

from onrecord.hearing.lexicon import Lexicon, Mention
from onrecord.hearing.utterance import Span, Utterance


@dataclass(frozen=True)
class Asked:
    columns: tuple[str, ...] = ()
    covered: bool = True
    """The parts of the turn that name these fields hold no word that went unexplained."""
    others: tuple[str, ...] = ()
    """The turn's questions that name no field."""


def parts(utterance: Utterance) -> list[Span]:
    """The turn cut at each pause, and at each "and" that starts a new question."""
    starts = {span.start for _, span in utterance.find(utterance.tongue.data["questions"]["next"])}
    starts |= {
        i for i, token in enumerate(utterance.tokens) if i == 0 or token.clause != utterance.tokens[i - 1].clause
    }
    edges = [*sorted(starts), len(utterance)]
    return [range(start, stop) for start, stop in zip(edges, edges[1:], strict=False)]


def asks(utterance: Utterance, part: Span) -> bool:
    opening = Utterance(utterance.tokens[part.start : part.stop], utterance.tongue)
    return any(span.start == 0 for _, span in opening.find(utterance.tongue.data["consent"]["question"]))


def hear_questions(utterance: Utterance, mentions: list[Mention], lexicon: Lexicon | None) -> Asked:
    columns, covered, others = list[str](), True, list[str]()
    for part in parts(utterance):
        unknown = utterance.leftover(part)
        found = _columns(utterance, part, [m for m in mentions if m.span.start in part], lexicon) if lexicon else []
        columns += found
        covered &= not (found and unknown)
        if not found and unknown and asks(utterance, part):
            others.append(utterance.text(part))
    return Asked(tuple(dict.fromkeys(columns)), covered, tuple(others))


def _columns(utterance: Utterance, part: Span, mentions: list[Mention], lexicon: Lexicon) -> list[str]:
    rules, fields = utterance.tongue.data["questions"], lexicon.fields
    named = [sense.column for m in mentions if (sense := m.sense("field", "opposite") or m.sense("value"))]
    hints = [m.senses[0].column for m in mentions if m.senses[0].role in ("hint", "less", "more", "unit")]
    if not hints and not named and any(utterance.among(index, "currencies") for index in part):
        hints = list(lexicon.prices[:1])
    unknown = utterance.leftover(part)
    for hint in hints:
        kinds = {fields[column].type for column in named}
        if fields[hint].type == "money" and "money" not in kinds and kinds & {"yes_no", "list"} and not unknown:
            if not any(utterance.among(index, "conjunctions") for index in part[1:]):
                return []  # what parking costs is not told by whether there is any
        if not unknown and fields[hint].type not in kinds and (not named or fields[hint].type == "money"):
            named.append(hint)
    # A figure on record is today's, and is not the answer to "what would it be if".
    own = Utterance(utterance.tokens[part.start : part.stop], utterance.tongue)
    if any(own.find(rules["hypothetical"])):
        named = [column for column in named if fields[column].type != "money"]
    return named
