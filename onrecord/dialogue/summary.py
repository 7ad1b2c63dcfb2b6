"""What staff are told of a call that they take over. Code writes it from the dialogue's state, with no model."""

from textwrap import shorten

from onrecord.dialogue.scene import Scene
from onrecord.dialogue.state import Draft
from onrecord.routes.writing import one_line

LONGEST_QUOTE = 140


def summary(scene: Scene) -> str:
    """One line, with the most useful part first."""
    agent, state = scene.agent, scene.state
    words, name = agent.dispatch.writing.words["summary"], state.name
    criteria = state.hunt and state.hunt.criteria
    matter = [
        state.stopped,
        state.focus and not state.stopped and words["item"].format(item=agent.item_label(state.focus)),
        state.reason and words["reason"].format(words=shorten(state.reason, LONGEST_QUOTE, placeholder="…")),
        criteria and words["search"].format(criteria=agent.describer.criteria(criteria).text),
        state.told and words["told"].format(sentences=" ".join(state.told)),
    ]
    who = [name and words["name"].format(name=name), state.phone and words["phone"].format(phone=state.phone)]
    parts = [*(matter if any(matter) else [words["nothing"]]), *who]
    return one_line("; ".join(part for part in parts if isinstance(part, str) and part))


def unfinished(scene: Scene, draft: Draft) -> str:
    """What the caller was in the middle of. Empty if that was only another route."""
    agent, words = scene.agent, scene.agent.dispatch.writing.words["summary"]
    details = [
        draft.kind and draft.kind.replace("_", " "),
        draft.item and agent.item_label(draft.item),
        draft.day and agent.values.date(draft.day).text,
        draft.at and agent.values.time(draft.at).text,
        *(f"{slot.replace('_', ' ')} {value}" for slot, value in draft.values.items()),
    ]
    known = ", ".join(detail for detail in details if isinstance(detail, str))
    return str(words.get(draft.operation, "").format(details=known or "?"))
