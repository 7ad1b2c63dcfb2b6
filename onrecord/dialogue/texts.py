"""Text messages, up to the question that asks for consent. The caller chooses the number, and none of the words."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from onrecord.dialogue.contact import ask_digits
from onrecord.dialogue.refusal import route_after
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Draft
from onrecord.sentence import Sentence
from onrecord.writes import Text


def link(scene: Scene, draft: Draft) -> Step:
    assert draft.kind
    dispatch, route = scene.agent.dispatch, scene.agent.settings.routes[draft.kind]
    if draft.phone is None:
        return ask_digits(scene, draft, "ask_mobile", "phone")
    if not dispatch.texts.mobile(draft.phone):
        again = link(scene, replace(draft, phone=None))
        return again.after(scene.phrase("not_mobile")) if scene.evidence.heard.digits else again
    if not dispatch.texts.possible(scene.line.call, draft.phone):
        return route_after(scene.having(draft=None).without_route(draft.kind), "no_text")
    address = route.link
    if draft.item and route.item_link:
        address = route.item_link.format(reference=quote(draft.item, safe=""))
    text = Text(draft.phone, dispatch.writing.text("link", link=address), draft.kind)
    return _ask(scene.having(draft=draft), "confirm_link", text)


def confirmation(scene: Scene, phone: str, code: str, item: str | None, said: Sequence[Sentence]) -> Text | None:
    """The success lines themselves, for the booking's own number alone."""
    agent, gateway = scene.agent, scene.agent.settings.notify.sms
    if not (gateway and gateway.confirmations):
        return None
    pieces = {"sentences": " ".join(sentence.text for sentence in said), "item": agent.item_label(item) if item else ""}
    return Text(
        phone, agent.dispatch.writing.text("confirmation_item" if item else "confirmation", **pieces), None, code
    )


def offer_confirmation(scene: Scene) -> Step | None:
    """It has no draft, so the offer lapses when the caller speaks of something else."""
    text = scene.state.confirmation
    if not (text and scene.agent.dispatch.texts.possible(scene.line.call, text.phone)):
        return None
    return _ask(scene, "confirm_confirmation", text)


def _ask(scene: Scene, key: str, text: Text) -> Step:
    question = scene.agent.wording.tool("draft", key, {"phone": text.phone}, phone=scene.agent.values.phone(text.phone))
    return scene.say("read_back", question, asking="confirm", read_back=text)
