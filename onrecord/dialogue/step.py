"""One turn of the dialogue: from a state, evidence and an action to the next step. Nothing here writes."""

from collections.abc import Callable
from dataclasses import replace

from onrecord.actions import (
    Action,
    Alarm,
    Answer,
    Appoint,
    Chat,
    CheckBack,
    Hours,
    More,
    Person,
    Provide,
    Quote,
    Reflex,
    Refuse,
    Search,
    Start,
    Transferred,
)
from onrecord.dialogue import courtesies, drafts, facts, routing, search
from onrecord.dialogue.outcome import report
from onrecord.dialogue.refusal import refuse
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Prompt
from onrecord.dialogue.texts import offer_confirmation
from onrecord.errors import SourceUnavailable, UnknownReference
from onrecord.writes import Book, Cancel, Move, Outcome, Write

REPEATS = (Chat(action="repeat"), Chat(action="slower"))
IN_PASSING = ("yes", "acknowledged", "miss", "silence", Person(), Chat(action="thanks"), Chat(action="hello"), *REPEATS)
"""Said over the announcement of a transfer, these do not call it off."""


def step(scene: Scene, action: Action | Reflex) -> Step:
    if isinstance(action, Transferred):
        return routing.transferred(scene, action.result)
    last, turn = scene.state.last, scene.evidence.turn
    if action not in ("miss", "silence"):
        scene = scene.having(misses=0, silences=0, name=scene.evidence.heard.name or scene.state.name)
        scene = scene.having(on_hours="hours" in scene.evidence.heard.cues or isinstance(action, Hours))
    if "abandons" in scene.evidence.heard.cues and not isinstance(action, Provide | Chat):
        scene = scene.having(draft=None)
    agrees = last.read_back and scene.evidence.reflex == "yes"
    if agrees and turn.whole and turn.after_reply == scene.state.replies - 1:
        return replace(scene.say("done"), write=last.read_back)
    if last.transfer:
        return _over_transfer(scene.having(last=Prompt()), action, last.transfer.route)
    if last.read_back and last.read_back == scene.state.confirmation:
        return _over_text_offer(scene, action)
    return _resumed(scene, scene.say("ask", "not_yet")) if agrees else _respond(scene, action)


def settle(scene: Scene, action: Action | Reflex, write: Write, outcome: Outcome) -> Step:
    """The reply once a write has been tried, with the answer to any question that came with the yes."""
    done = _guarded(scene, lambda: report(scene, write, outcome))
    if done.kind != "done":
        return done
    after, asks = scene.following(done), scene.evidence.reflex == "yes" and scene.evidence.candidates
    if asks:
        informs = isinstance(action, Answer | Quote | Hours | CheckBack)
        done = done.then(_guarded(after, lambda: _act(after, action)) if informs else refuse(after, "not_on_record"))
    changed = isinstance(write, Book | Move | Cancel)
    if changed and not _awaits(done) and (offer := offer_confirmation(scene.following(done))):
        return done.then(replace(offer, prompt=replace(offer.prompt, done=True)))
    return done if asks else done.then(after.say("chat", "anything_else", anything_else=True, done=True))


def _respond(scene: Scene, action: Action | Reflex) -> Step:
    done = _guarded(scene, lambda: _act(scene, action))
    if action == Chat(action="wait"):
        return replace(done, prompt=replace(done.prompt, read_back=None))
    return _resumed(scene, done)


def _over_transfer(scene: Scene, action: Action | Reflex, route: str) -> Step:
    """The caller spoke before the announcement had ended, so nobody has been rung."""
    if action in IN_PASSING:
        return routing.person(scene) if action == Person() else routing.nearest_person(scene)
    done = _respond(scene, Chat(action="drop") if action == "no" else action)
    if _awaits(done) or done.ends_call or done.route or done.prompt.anything_else:
        return done
    return done.then(routing.offer_transfer(scene.following(done), route))


def _over_text_offer(scene: Scene, action: Action | Reflex) -> Step:
    """The offer of a confirmation by text is put again after an unclear answer, and otherwise lapses."""
    if action in REPEATS:
        return _respond(scene, action)
    missed = action == "miss" and not scene.state.misses
    elsewhere = scene.evidence.heard.digits and not isinstance(action, Appoint | Start | Person | Alarm)
    unclear = missed or elsewhere or action == "acknowledged" or scene.evidence.reflex == "yes"
    if unclear and (offer := offer_confirmation(scene.having(misses=int(missed)))):
        why = ["only_booking_number"] if elsewhere else ["missed"] * missed
        return offer.after(*map(scene.phrase, why))
    return _respond(scene.having(last=Prompt(done=scene.state.last.done)), action)


def _awaits(done: Step) -> bool:
    return bool(done.prompt.asking or done.prompt.offer or done.prompt.amending or done.write)


def _resumed(scene: Scene, done: Step) -> Step:
    """After a side question, the transaction's own question is put again."""
    if done.state.draft is None or _awaits(done):
        return done
    if done.kind == "search":
        return replace(done, state=replace(done.state, draft=None))
    after = scene.following(done).having(last=Prompt())
    return done.then(_guarded(after, lambda: drafts.advance(after)))


def _guarded(scene: Scene, work: Callable[[], Step]) -> Step:
    try:
        return work()
    except SourceUnavailable:
        return refuse(scene.having(draft=None), "unavailable")
    except UnknownReference:
        return refuse(scene.having(draft=None, focus=None, shown=()), "unknown_item")


def _act(scene: Scene, action: Action | Reflex) -> Step:
    match action:
        case Answer(passage=passage):
            scene = scene.having(fields=scene.evidence.heard.asked.columns)
            return facts.further(scene, facts.answer(scene, passage))
        case CheckBack(passage):
            return facts.check_back(scene, passage)
        case Quote(items=items, fields=fields) if not items or scene.evidence.ambiguous:
            return facts.ask_which(scene.having(fields=fields), items)
        case Quote(items=items, fields=fields):
            return facts.further(scene, facts.quote(scene, items, fields))
        case Hours():
            return facts.hours(scene)
        case Search():
            return search.search(scene)
        case More():
            return search.more(scene)
        case Appoint(action=operation):
            return drafts.begin(scene, operation)
        case Start(transaction=name):
            return drafts.begin(scene, "request", name)
        case Provide():
            return drafts.provide(scene)
        case Person():
            return routing.person(scene)
        case Chat(action=kind):
            return courtesies.courtesy(scene, kind)
        case Refuse(reason=reason):
            # After an unknown name, "it" no longer means the item discussed before.
            named = scene.evidence.items[0] if len(scene.evidence.items) == 1 else scene.state.focus
            return refuse(scene.having(focus=None if reason == "unknown_item" else named), reason)
        case Alarm():
            return courtesies.alarm(scene, action)
        case "silence":
            return courtesies.silence(scene)
        case "yes" | "no" | "acknowledged":
            return _plain_answer(scene, action)
        case _:
            return courtesies.miss(scene)


def _plain_answer(scene: Scene, said: str) -> Step:
    state, last = scene.state, scene.state.last
    if said == "yes" and last.offer:
        relaxing = isinstance(last.offer.action, Search)
        return search.run(scene, last.offer.criteria) if relaxing else _act(scene, last.offer.action)
    if said != "no":
        if state.draft:
            return scene.say("ask", "yes_or_no") if last.read_back else _only_slot(scene)
        if state.hunt and state.hunt.narrowing:
            return search.more(scene)
        return scene.say(
            "chat", "how_help" if last.anything_else else "anything_else", anything_else=not last.anything_else
        )
    if routing.prefers_another(scene):
        return routing.person(scene)
    if last.asking == "topic":
        return refuse(scene, "not_on_record")
    if last.read_back and state.draft and state.draft.operation != "cancel":
        return scene.say("ask", "what_to_change", amending=True)
    if state.draft and state.draft.offered and last.asking in ("date", "time"):
        return drafts.advance(scene.having(draft=replace(state.draft, day=None, window=None, offered=())))
    if (
        last.done
        and state.booking
        and "thanks" not in scene.evidence.heard.cues
        and scene.evidence.turn.after_reply is None
    ):
        return scene.say("ask", "offer_undo")
    if last.offer and isinstance(last.offer.action, Search):
        return scene.say("ask", "change_search")
    if state.hunt and state.hunt.narrowing and not state.draft:
        return search.more(scene)
    return courtesies.courtesy(scene, "goodbye" if last.anything_else else "drop")


def _only_slot(scene: Scene) -> Step:
    """ "That's fine" takes a slot only if just one was offered."""
    draft = scene.state.draft
    assert draft
    if len(draft.offered) == 1 and scene.state.last.asking in ("date", "time"):
        draft = replace(draft, day=draft.offered[0].date(), at=draft.offered[0].time())
    return drafts.advance(scene.having(draft=draft))
