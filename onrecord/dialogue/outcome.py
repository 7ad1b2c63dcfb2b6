"""What is said once a write has been tried. Success lines are filled from the tool's result and from nothing else."""

from dataclasses import replace
from datetime import datetime

from onrecord.dialogue.appointments import day_and_time, kind_in_words
from onrecord.dialogue.drafts import advance
from onrecord.dialogue.refusal import noting_why, route_after
from onrecord.dialogue.requests import filled
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Change
from onrecord.dialogue.texts import confirmation
from onrecord.sentence import Sentence, Source
from onrecord.writes import Book, Callback, Cancel, Move, Outcome, Request, Text, Write

DONE = {"book": "booked", "move": "moved", "cancel": "cancelled"}


def report(scene: Scene, write: Write, outcome: Outcome) -> Step:
    draft = scene.state.draft
    if outcome.status == "taken" and draft:
        return advance(scene.having(draft=replace(draft, at=None))).after(scene.phrase("just_taken"))
    scene = scene.having(draft=None)
    if outcome.status != "done":
        return _failure(scene, write, "failed" if outcome.status == "taken" else outcome.status)
    result, said = outcome.result, _success(scene, write, outcome)
    if isinstance(write, Book | Callback):
        scene = scene.having(name=write.name or scene.state.name, phone=write.phone)
    if isinstance(write, Book | Move | Cancel):
        phone = draft.found[0].phone if isinstance(draft, Change) else scene.state.phone
        assert phone
        scene = scene.having(
            booking=None if isinstance(write, Cancel) else (result["code"], phone),
            confirmation=confirmation(scene, phone, result["code"], result["item"], said),
        )
    scene = scene.having(told=(*scene.state.told, *(sentence.text for sentence in said)), stopped="")
    return replace(scene.say("done", *said, done=True), committed=result)


def _failure(scene: Scene, write: Write, status: str) -> Step:
    if not isinstance(write, Callback | Text):
        return route_after(noting_why(scene), status)
    apology = f"text_{status}" if isinstance(write, Text) else status
    if write.route is None:
        return scene.say("chat", apology, "booking_stands", "anything_else", anything_else=True)
    return route_after(scene.without_route(write.route), apology)


def _success(scene: Scene, write: Write, outcome: Outcome) -> list[Sentence]:
    agent, result = scene.agent, outcome.result
    if isinstance(write, Request):
        name = write.transaction
        return [filled(scene, name, agent.settings.transactions[name].done, result, name)]
    if isinstance(write, Text):
        return [agent.wording.tool("text", "text_sent", result)]
    if isinstance(write, Callback):
        route, closed = agent.settings.routes[write.route], agent.schedule and not agent.schedule.is_open(agent.now())
        promise = (route.say_closed if closed else "") or route.say
        promised = [agent.wording.sentence(promise, Source("tool", "callback"), result)] if promise else []
        return [agent.wording.tool("callback", "callback_stored", result), *promised]
    operation, start = result["operation"], datetime.fromisoformat(f"{result['date']}T{result['time']}")
    said = day_and_time(scene, start) | {"kind": kind_in_words(result["kind"])}
    sentences = [agent.wording.tool(operation, DONE[operation], result, **said)]
    if isinstance(write, Book):
        sentences.append(agent.wording.tool(operation, "booking_code", result, code=agent.values.code(result["code"])))
    return sentences
