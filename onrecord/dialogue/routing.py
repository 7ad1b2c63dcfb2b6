"""Starting a route, and coming back from a transfer."""

from dataclasses import replace

from onrecord.actions import Person
from onrecord.dialogue.drafts import begin
from onrecord.dialogue.refusal import route_after
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Change, Offer
from onrecord.dialogue.summary import summary, unfinished
from onrecord.dialogue.texts import offer_confirmation
from onrecord.transfer import Result, Transfer


def way_to_person(scene: Scene) -> str:
    """The phrase that says what asking for a person would bring."""
    route = scene.route("transfer", "callback")
    if route is None:
        return _no_transfer(scene)
    return "reach_transfer" if scene.agent.routes.types[route] == "transfer" else "reach_person"


def person(scene: Scene) -> Step:
    """The route that the caller has accepted or asked for, else the nearest thing to a person."""
    offer = scene.state.last.offer
    if offer and offer.route and scene.evidence.reflex == "yes":
        return lapsed_offer(scene) or _start(scene, offer.route, "of_course")
    heard, items, text = scene.evidence.heard, scene.evidence.items, scene.evidence.turn.text
    if heard.unknown or heard.when or heard.asked.columns or items:  # The request says what it is about.
        scene = scene.having(reason=text, focus=items[0] if len(items) == 1 else scene.state.focus)
    wishes = _wishes(scene)
    if "transfer" in wishes or not wishes & {"callback", "text"}:
        return nearest_person(scene)
    if "callback" in wishes:
        route = scene.route("callback")
        return _start(scene, route, "of_course") if route else route_after(scene, "no_callback")
    return _text(scene, "link" in wishes)


def lapsed_offer(scene: Scene) -> Step | None:
    """The route that was just offered may have closed since."""
    routes, offer = scene.agent.routes, scene.state.last.offer
    if not (offer and offer.route) or routes.available(offer.route, scene.evidence.now, scene.line):
        return None
    kind = routes.types[offer.route]
    return route_after(scene, _no_transfer(scene) if kind == "transfer" else f"no_{kind}")


def prefers_another(scene: Scene) -> bool:
    """As in "no, text me instead"."""
    offer = scene.state.last.offer
    return bool(offer and offer.route and _wishes(scene) & {"transfer", "callback", "text"})


def nearest_person(scene: Scene, *opening: str) -> Step:
    route = scene.route("transfer", "callback", "text")
    if route is None:
        return scene.say("refuse_and_route", *opening, _no_transfer(scene))
    kind = scene.agent.routes.types[route]
    return _start(scene, route, *opening, *([] if kind == "transfer" else [_no_transfer(scene), f"instead_{kind}"]))


def put_through(scene: Scene, route: str, *said: str) -> Step:
    scene, settings = _setting_aside(scene), scene.agent.settings.routes[route]
    transfer = Transfer(route, settings.to, summary(scene), settings.ring_seconds)
    return replace(scene.say("refuse_and_route", *said, transfer=transfer), route=route)


def offer_transfer(scene: Scene, route: str) -> Step:
    return scene.say("chat", "offer_transfer", offer=Offer(Person(), route=route))


def transferred(scene: Scene, result: Result) -> Step:
    tried = scene.state.last.transfer
    if result == "answered":
        return replace(scene.say("chat"), route=tried.route if tried else None, ends_call=True)
    scene, failure = scene.without_route(tried.route) if tried else scene, f"transfer_{result}"
    if route := scene.route("transfer"):
        return put_through(scene, route, failure, "transfer_next")
    step = route_after(scene, failure)
    return step if step.route else step.then(scene.say("chat", "anything_else", anything_else=True))


def _wishes(scene: Scene) -> set[str]:
    return scene.agent.routes.wishes(scene.agent.ear.utterance(scene.evidence.turn.text))


def _start(scene: Scene, route: str, *opening: str) -> Step:
    kind = scene.agent.routes.types[route]
    if kind == "transfer":
        return put_through(scene, route, *opening, "transfer")
    said = replace(scene.say("refuse_and_route", *opening), route=route)
    return said.then(begin(_setting_aside(scene), kind, route))


def _setting_aside(scene: Scene) -> Scene:
    """Drops the draft, and keeps what staff and the next route can use of it."""
    draft = scene.state.draft
    if draft is None:
        return scene
    state, phone = scene.state, None if isinstance(draft, Change) else draft.phone
    scene = scene.having(name=draft.name or state.name, phone=phone or state.phone)
    return scene.having(draft=None, stopped=unfinished(scene, draft) or state.stopped)


def _text(scene: Scene, wants_link: bool) -> Step:
    """A transaction in progress is finished first."""
    draft, gateway, route = scene.state.draft, scene.agent.settings.notify.sms, scene.route("text")
    if draft and draft.operation not in ("callback", "text"):
        confirms = gateway and gateway.confirmations and draft.operation != "request"
        possible = route or (confirms and scene.agent.dispatch.texts.possible(scene.line.call, draft.phone))
        return scene.say("chat", "mention_text" if possible else "no_text")
    if scene.state.confirmation and not wants_link:
        return offer_confirmation(scene.having(draft=None)) or route_after(scene, "no_text")
    return _start(scene, route, "of_course") if route else route_after(scene, "no_text")


def _no_transfer(scene: Scene) -> str:
    return "nobody_free" if scene.line.operator and "transfer" in scene.agent.routes.types.values() else "no_person"
