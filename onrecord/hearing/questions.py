"""Which fields a turn asks about, and what else it asks that the catalog cannot tell."""

from dataclasses import dataclass
from itertools import islice, pairwise

from onrecord.hearing.lexicon import Lexicon, Mention
from onrecord.hearing.utterance import Span, Utterance
from onrecord.settings import NUMERIC


@dataclass(frozen=True)
class Asked:
    columns: tuple[str, ...] = ()
    covered: bool = True
    """The parts of the turn that name these fields hold no word that went unexplained."""
    others: tuple[str, ...] = ()
    """The turn's questions that name no field."""
    astray: bool = False
    """One of its questions is about something that is neither in the catalog nor wished of an item."""


def parts(utterance: Utterance) -> list[Span]:
    """The turn cut at each pause, and at each "and" that starts a new question."""
    rules, tokens = utterance.tongue.data["questions"], utterance.tokens
    pauses = [i for i in range(1, len(tokens)) if tokens[i].clause != tokens[i - 1].clause]
    edges = {0, *pauses, len(tokens)}
    for start, stop in pairwise(sorted(edges)):
        # "The deposit, how much is it?" and "How much is it, the deposit?" are one question each.
        if utterance.fits(range(start, stop), rules["topic"]):
            within = (i for i in (stop, start) if i in pauses and tokens[i].sentence == tokens[i - 1].sentence)
            edges -= set(islice(within, 1))
    edges |= {span.start for _, span in utterance.find(rules["next"])}
    return [range(start, stop) for start, stop in pairwise(sorted(edges))]


def asks(utterance: Utterance, part: Span) -> bool:
    said, rules = Utterance(utterance.tokens[part.start : part.stop], utterance.tongue), utterance.tongue.data
    openers = [rules["consent"]["question"], *[rules["questions"]["intoned"]] * said.tokens[-1].in_question]
    opens = any(span.start == 0 for opener in openers for _, span in said.find(opener))
    return opens or utterance.holds(part, rules["questions"]["anywhere"])


def hear_questions(utterance: Utterance, mentions: list[Mention], lexicon: Lexicon | None) -> Asked:
    columns, covered, others = list[str](), True, list[str]()
    astray, wish, rules = False, utterance.tongue.data["criteria"]["wish"], utterance.tongue.data["questions"]
    for part in parts(utterance):
        unknown = utterance.leftover(part)
        found = _columns(utterance, part, [m for m in mentions if m.span.start in part], lexicon) if lexicon else []
        columns += found
        covered &= not (found and _foreign(utterance, part))
        foreign = sorted(_foreign(utterance, part))
        subjects = [i for i in foreign if i - 1 not in foreign and not utterance.before(i, wish)]
        describing = {
            (m.span.start if side < 0 else m.span[-1]) + side for m in mentions for side in rules["adjectives"]
        }
        astray |= asks(utterance, part) and bool(set(subjects) - describing)
        astray |= any(utterance.before(index, rules["wanted"]) for index in foreign)
        if not found and unknown and asks(utterance, part):
            others.append(utterance.text(part))
    return Asked(tuple(dict.fromkeys(columns)), covered, tuple(others), astray)


def _foreign(utterance: Utterance, part: Span) -> set[int]:
    return {index for index in utterance.leftover(part) if not utterance.among(index, "people")}


def _type(mention: Mention, lexicon: Lexicon) -> str | None:
    column = mention.senses[0].column
    return lexicon.fields[column].type if column else None


def _in_compound(utterance: Utterance, mention: Mention, foreign: set[int], numeric: bool) -> bool:
    """A "heating bill" is not the heating, nor "wiggle room" a room, nor "the cost of insurance" the price."""
    span, link = mention.span, utterance.tongue.data["questions"]["complement"]
    before, after = utterance.before(span.start, link), utterance.after(span[-1], link)
    if span.stop in foreign or (before and before.start - 1 in foreign):
        return True
    describes = mention.sense("value") and 1 in utterance.tongue.data["questions"]["adjectives"]
    of_a_thing = after and after.stop in foreign and utterance.tokens[after.stop].raw.islower()
    return bool(((numeric or describes) and span.start - 1 in foreign) or (numeric and of_a_thing))


def _columns(utterance: Utterance, part: Span, mentions: list[Mention], lexicon: Lexicon) -> list[str]:
    rules, fields = utterance.tongue.data["questions"], lexicon.fields
    foreign = _foreign(utterance, part)
    mentions = [m for m in mentions if not _in_compound(utterance, m, foreign, _type(m, lexicon) in NUMERIC)]
    # "My phone" is the caller's own, though "my dog" asks about pets.
    mentions = [
        m for m in mentions if not utterance.among(m.span.start - 1, "possessives") or _type(m, lexicon) != "phone"
    ]
    named = [sense.column for m in mentions if (sense := m.senses[0]).role in ("field", "opposite", "value")]
    by_value = {m.senses[0].column for m in mentions if m.senses[0].role == "value"}
    hints = [m.senses[0].column for m in mentions if m.senses[0].role in ("hint", "unit")]
    if not hints and not named and any(utterance.among(index, "currencies") for index in part):
        hints = list(lexicon.prices[:1])
    unknown = utterance.leftover(part)
    # "Where can I reach them?" is about reaching them: a question word gives way to any other hint.
    words = {m.senses[0].column for m in mentions if len(m.span) == 1 and utterance.among(m.span.start, "asking_words")}
    for hint in [hint for hint in hints if hint not in words] or hints:
        kinds = {fields[column].type for column in named}
        money, joined = fields[hint].type == "money", any(utterance.among(i, "conjunctions") for i in part[1:])
        if money and "money" not in kinds and kinds & {"yes_no", "list"} and not joined:
            return []  # what parking costs is not told by whether there is any
        # Anyone whom a caller wants to reach about an item is reached on its number.
        plain = not unknown or (fields[hint].type == "phone" and not foreign)
        if plain and fields[hint].type not in kinds and (not named or (money and hint not in words) or joined):
            named.append(hint)
    # A sum on record is today's, and tells neither what it would be nor how it is paid.
    if utterance.holds(part, rules["hypothetical"]) or any(
        span.start in part for _, span in utterance.find(rules["procedure"])
    ):
        named = [column for column in named if fields[column].type != "money" and column not in by_value]
    return named
