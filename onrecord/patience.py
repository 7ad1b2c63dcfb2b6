"""How long a silence must last to end a turn, given its words and what the agent asked."""

from onrecord.dialogue.state import State
from onrecord.hearing.contact import hear_digits, phone_progress
from onrecord.hearing.ear import Ear

FINISHED = 0.25
UNSURE = 0.7
UNFINISHED = 1.5


def patience(ear: Ear, state: State, text: str) -> float:
    utterance = ear.utterance(text)
    if not utterance.tokens:
        return UNSURE
    if state.last.asking in ("phone", "code") and (groups := hear_digits(utterance, expected=True)):
        digits = (state.draft.digits if state.draft else "") + "".join(groups)
        whole = state.last.asking == "phone" and phone_progress(digits, ear.country) == "whole"
        return FINISHED if whole else UNFINISHED
    last = utterance.tokens[-1]
    trails_off = text.rstrip().endswith(("...", "…", ",", "-"))
    if trails_off or last.word in ear.tongue.data["patience"]["unfinished"]:
        return UNSURE if last.in_question else UNFINISHED
    return FINISHED if last.in_question or state.last.asking or text.rstrip().endswith((".", "!")) else UNSURE
