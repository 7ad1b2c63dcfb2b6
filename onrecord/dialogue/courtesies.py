"""The greeting, and the turns that are about the call itself."""

from dataclasses import replace

from onrecord.actions import Alarm, Courtesy
from onrecord.dialogue.appointments import kind_in_words
from onrecord.dialogue.drafts import advance
from onrecord.dialogue.facts import answer, quote
from onrecord.dialogue.refusal import route_after
from onrecord.dialogue.routing import lapsed_offer, nearest_person, way_to_person
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.search import run
from onrecord.sentence import Sentence, Source

MISSES = 3
SILENCES = 3
SLOWER, SLOWEST = 0.85, 0.7
RECORDING_NOTICE = Source("phrase", "recorded")


def greet(scene: Scene) -> Step:
    name = scene.agent.settings.name
    hello = scene.agent.wording.tool("settings", "greeting", {"name": name}, business=name)
    notices = ["automated", *[RECORDING_NOTICE.name] * scene.agent.settings.record_audio]
    return scene.say("chat", hello, *notices, way_to_person(scene), "how_help")


def alarm(scene: Scene, danger: Alarm) -> Step:
    said: Sentence | str = "emergency"
    if danger.instruction:
        said = scene.agent.wording.sentence(danger.instruction, Source("tool", "emergency"))
    return replace(scene.having(draft=None).say("refuse_and_route", said), route="emergency")


def miss(scene: Scene) -> Step:
    misses, draft = scene.state.misses + 1, scene.state.draft
    if misses >= MISSES:
        return _give_up(scene)
    if scene.state.last.read_back and scene.evidence.heard.text:
        return scene.having(misses=misses).say("ask", "yes_or_no")
    keypad = ["use_keypad"] if scene.state.last.asking in ("phone", "code") else []
    step = scene.having(misses=misses).say("ask", "missed" if misses == 1 else "missed_again", *keypad)
    return step if draft else _keeping_question(scene, step)


def _give_up(scene: Scene) -> Step:
    draft = scene.state.draft
    if not draft or draft.operation not in ("callback", "text"):
        return nearest_person(scene, "give_up")
    if draft.operation == "callback" and draft.name is None:
        # A number can be keyed in and a name cannot, so a caller who is not understood is let off the name.
        return advance(scene.having(draft=replace(draft, name=""), misses=0)).after(scene.phrase("missed"))
    return route_after(scene.having(draft=None), "give_up")


def silence(scene: Scene) -> Step:
    scene = scene.having(silences=scene.state.silences + 1)
    if scene.state.silences >= SILENCES:
        return replace(scene.having(draft=None).say("chat", "silent_goodbye"), ends_call=True)
    return scene.say("chat", "still_there")


def _keeping_question(scene: Scene, step: Step) -> Step:
    return replace(step, prompt=scene.state.last)


def courtesy(scene: Scene, kind: Courtesy) -> Step:
    busy = scene.state.draft is not None
    match kind:
        case "hello":
            return scene.say("chat", "hello", *["how_help"] * (not busy))
        case "thanks":
            return scene.say("chat", "welcome", *["anything_else"] * (not busy), anything_else=not busy)
        case "goodbye":
            return replace(scene.having(draft=None).say("chat", *["dropped"] * busy, "goodbye"), ends_call=True)
        case "robot":
            return scene.say("chat", "robot", way_to_person(scene))
        case "repeat":
            return _repeat(scene)
        case "slower":
            scene = scene.having(pace=max(SLOWEST, scene.state.pace * SLOWER))
            return _repeat(scene).after(scene.phrase("slower"))
        case "restart":
            return scene.having(draft=None, hunt=None, shown=(), focus=None, fields=()).say(
                "chat", "restart", "how_help"
            )
        case "drop":
            return scene.having(draft=None).say(
                "chat", "dropped" if busy else "no_problem", "anything_else", anything_else=True
            )
        case "wait":
            return _keeping_question(scene, scene.say("chat", "take_your_time"))
        case "help":
            return scene.say("chat", *_abilities(scene), *["how_help"] * (not busy))


def _repeat(scene: Scene) -> Step:
    """Facts are read again from their source. Only phrases and a write's own result are replayed."""
    last, hunt = scene.state.last, scene.state.hunt
    if scene.state.draft:
        return scene.say("chat")
    if lapsed := lapsed_offer(scene):
        return lapsed
    if last.quoted:
        return quote(scene, *last.quoted)
    if last.passage:
        return answer(scene, last.passage)
    if hunt and any(sentence.source == Source("tool", "search") for sentence in last.sentences):
        asked = tuple(column for column in hunt.asked if column != hunt.narrowing)
        return run(scene.having(hunt=replace(hunt, asked=asked)), hunt.criteria, hunt.order)
    lasting = [
        scene.phrase(way_to_person(scene)) if s.source == Source("phrase", "reach_transfer") else s
        for s in last.sentences
        if s.source.kind == "phrase" or (s.source.kind == "tool" and s.source.name != "details")
    ]
    return _keeping_question(scene, scene.say("chat", *(lasting or [scene.phrase("how_help")])))


def _abilities(scene: Scene) -> list[Sentence]:
    settings, wording = scene.agent.settings, scene.agent.wording
    kinds = [wording.inflect("indefinite", kind_in_words(kind)) for kind in settings.appointments]
    tasks = [kind_in_words(name) for name, it in settings.transactions.items() if it.tier != "person"]
    abilities = {
        "can_answer": settings.documents and {"business": settings.name},
        "can_search": settings.catalog and {"items": scene.agent.nouns[1]},
        "can_book": kinds and {"kind": wording.series(kinds, "or").text},
        "can_do": tasks and {"tasks": wording.series(tasks, "or").text},
    }
    return [wording.tool("settings", key, said, **said) for key, said in abilities.items() if isinstance(said, dict)]
