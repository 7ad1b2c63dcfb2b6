"""How long a silence must last to end a turn, given its words and what the agent asked."""

import math
from collections.abc import Callable

import numpy as np

from onrecord.dialogue.state import State
from onrecord.hearing.consent import hear_no, hear_yes
from onrecord.hearing.contact import hear_digits, phone_progress
from onrecord.hearing.ear import Ear

Chance = Callable[[str], float | None]
"""How likely a sentence is to stop after these words, if a model can say."""

FINISHED = 0.44
"""The shortest wait. Even a bare "no" often goes on after a breath."""
UNSURE = 0.7
UNFINISHED = 1.5
WAITS = {-1.2: UNSURE, 1.0: 0.64, 2.0: 0.54, 3.0: 0.48}
"""Seconds, by the log-odds that the turn is over. A whole sentence is often the first half of a longer one."""


def patience(ear: Ear, state: State, text: str, chance: Chance | None = None) -> float:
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
    words = len(utterance.tokens)
    answers = state.last.asking or hear_yes(utterance) or (state.last.offer and hear_no(utterance))
    if answers and words <= 3 and not last.in_question:
        return FINISHED
    if chance and (stops := chance(text)) is not None:
        # A few words that nobody asked for are more often a beginning than the model thinks.
        length = 2.0 if state.last.asking else 2.8 * math.log(1 + min(words, 8)) - 3.7
        odds = 0.9 * math.log((stops + 1e-3) / (1.001 - stops)) + length
        return float(np.interp(odds, list(WAITS), list(WAITS.values())))
    return FINISHED if last.in_question or state.last.asking or text.rstrip().endswith((".", "!")) else UNSURE
