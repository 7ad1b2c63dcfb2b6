"""Saying no: admit the gap, and offer a route that exists."""

from dataclasses import replace

from onrecord.actions import Person, Reason
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Offer


def refuse(scene: Scene, reason: Reason) -> Step:
    twice = reason == "not_on_record" and scene.state.last.refused
    return route_after(scene, "refuse_again" if twice else f"refuse_{reason}")


def route_after(scene: Scene, apology: str) -> Step:
    route, draft = scene.agent.route(), scene.state.draft
    scene = scene.having(reason=scene.evidence.turn.text)
    if route is None or (draft and draft.operation == "callback"):
        step = scene.say("refuse_and_route", apology, refused=True)
    elif draft:
        step = scene.say("refuse_and_route", apology, "mention_callback", refused=True)
    else:
        step = scene.say("refuse_and_route", apology, "offer_callback", offer=Offer(Person()), refused=True)
    return replace(step, route=route)
