"""Saying no: admit the gap, and offer a route that can take the caller now."""

from dataclasses import replace

from onrecord.actions import Person, Reason
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Offer
from onrecord.dialogue.summary import unfinished


def refuse(scene: Scene, reason: Reason) -> Step:
    twice = reason == "not_on_record" and scene.state.last.refused
    return route_after(noting_why(scene), "refuse_again" if twice else f"refuse_{reason}")


def noting_why(scene: Scene) -> Scene:
    """Keeps the question for staff. Where a transaction has just broken off, "Thursday" would tell them nothing."""
    before = scene.evidence.state.draft
    if before and not scene.state.draft and (stopped := unfinished(scene, before)):
        return scene.having(reason="", stopped=stopped)
    return scene.having(reason=scene.evidence.turn.text, stopped="")


def route_after(scene: Scene, apology: str) -> Step:
    route, draft = scene.route(), scene.state.draft
    kind = route and scene.agent.routes.types[route]
    if route is None or (draft and draft.operation == kind):
        step = scene.say("refuse_and_route", apology, refused=True)
    elif draft:
        step = scene.say("refuse_and_route", apology, f"mention_{kind}", refused=True)
    else:
        step = scene.say("refuse_and_route", apology, f"offer_{kind}", offer=Offer(Person(), route=route), refused=True)
    return replace(step, route=route)
