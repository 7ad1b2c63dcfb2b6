"""What is said once a write has been tried. Success lines are filled from the tool's result and from nothing else."""

from dataclasses import replace
from datetime import datetime

from onrecord.dialogue.appointments import day_and_time, kind_in_words
from onrecord.dialogue.drafts import advance
from onrecord.dialogue.refusal import route_after
from onrecord.dialogue.requests import filled
from onrecord.dialogue.scene import Scene, Step
from onrecord.sentence import Sentence
from onrecord.writes import Book, Callback, Cancel, Outcome, Request, Write

DONE = {"book": "booked", "move": "moved", "cancel": "cancelled"}


def report(scene: Scene, write: Write, outcome: Outcome) -> Step:
    draft = scene.state.draft
    if outcome.status == "taken" and draft:
        return advance(scene.having(draft=replace(draft, at=None))).after(scene.phrase("just_taken"))
    scene = scene.having(draft=None)
    if outcome.status != "done":
        # A callback cannot be offered as the way round a callback that failed.
        failure = "failed" if outcome.status == "taken" else outcome.status
        return scene.say("chat", failure) if isinstance(write, Callback) else route_after(scene, failure)
    if isinstance(write, Book | Callback):
        scene = scene.having(name=write.name, phone=write.phone)
    if draft and not isinstance(write, Callback | Request):
        phone = draft.found[0].phone if draft.found else draft.phone
        scene = scene.having(booking=None if isinstance(write, Cancel) else (outcome.result["code"], phone))
    return replace(scene.say("done", *_confirmation(scene, write, outcome), done=True), committed=outcome.result)


def _confirmation(scene: Scene, write: Write, outcome: Outcome) -> list[Sentence]:
    agent, result = scene.agent, outcome.result
    if isinstance(write, Request):
        name = write.transaction
        return [filled(scene, name, agent.settings.transactions[name].done, result, name)]
    if isinstance(write, Callback):
        return [agent.wording.tool("callback", "callback_stored", result)]
    operation, start = result["operation"], datetime.fromisoformat(f"{result['date']}T{result['time']}")
    said = day_and_time(scene, start) | {"kind": kind_in_words(result["kind"])}
    sentences = [agent.wording.tool(operation, DONE[operation], result, **said)]
    if isinstance(write, Book):
        sentences.append(agent.wording.tool(operation, "booking_code", result, code=agent.values.code(result["code"])))
    return sentences
