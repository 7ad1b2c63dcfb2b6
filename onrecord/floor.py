"""The last check on a decision: answer, check back, or refuse."""

from onrecord.actions import Action, Answer, CheckBack, Reflex, Refuse
from onrecord.decision import Decision
from onrecord.evidence import Evidence
from onrecord.settings import FloorSettings

WORTH_ASKING = 0.1
"""A refusal becomes a check-back when the passage's probability and the model's own doubt add up to more."""
REMARK_WORDS = 5
"""A turn this short that asks nothing and names nothing ("that's a lot") is a remark, and needs no refusal."""
MISHEARD = 0.55
"""Below this confidence of the recogniser, a turn that fits nothing was more likely misheard than off topic."""


def apply_floor(floor: FloorSettings, evidence: Evidence, decision: Decision, refusal: Refuse) -> Action | Reflex:
    action = decision.action
    if not evidence.candidates and evidence.reflex:
        return evidence.reflex
    if action is None:
        return refusal
    if isinstance(action, Answer):
        probability = max((hit.probability for hit in evidence.hits if hit.passage == action.passage), default=-1.0)
        if probability < floor.answer:
            return CheckBack(action.passage) if probability >= floor.check_back else refusal
    if isinstance(action, Refuse) and action.reason == "not_on_record" and evidence.reflex is None:
        hit = next((c.action for c in evidence.candidates if isinstance(c.action, Answer)), None)
        if hit and evidence.hits[0].probability + (1 - decision.probability) > WORTH_ASKING:
            return CheckBack(hit.passage)
        heard = evidence.heard
        remark = not (heard.unknown or heard.question or heard.wishes or heard.asked.columns or heard.items)
        if (
            remark
            and len(heard.text.split()) <= REMARK_WORDS
            and not evidence.state.draft
            and len(evidence.candidates) == 1
        ):
            return "acknowledged" if heard.place is None else "miss"
        answers_nothing = evidence.state.draft and not evidence.heard.question
        if answers_nothing or evidence.turn.confidence < MISHEARD:
            return "miss"
    return action
