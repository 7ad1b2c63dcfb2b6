"""Settling on a day and a time that are really free."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice

from onrecord.dialogue.refusal import refuse
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Change, Draft

APART = timedelta(hours=2)
"""Two slots offered together are this far apart where the day allows, so that they are a real choice."""


def hear_slot(scene: Scene, draft: Draft) -> Draft:
    heard, asking = scene.evidence.heard, scene.state.last.asking
    when = heard.when
    if heard.place is not None and -len(draft.offered) <= heard.place < len(draft.offered):
        chosen = draft.offered[heard.place]
        return replace(draft, day=chosen.date(), at=chosen.time())
    fitting = [s for s in draft.offered if when.day in (None, s.date()) and when.at in (None, s.time())]
    if (when.day or when.at) and len(fitting) == 1 and draft.day is None and not when.window:
        return replace(draft, day=fitting[0].date(), at=fitting[0].time())
    earliest = when.earliest
    if not when and asking in ("date", "time") and heard.cues.keys() & {"indifferent", "offer", "more"}:
        earliest = draft.offered[-1].date() + timedelta(1) if "more" in heard.cues and draft.offered else draft.day
        return replace(draft, day=None, earliest=earliest or scene.evidence.now.date())
    today = scene.evidence.now.date()
    keeps_day = not (when.not_day or (earliest and (earliest > today or asking != "time")))
    return replace(
        draft,
        day=when.day or (draft.day if keeps_day else None),
        at=when.at or (None if when.not_time or when.window or earliest else draft.at),
        window=when.window or (None if when.at else draft.window),
        earliest=earliest,
    )


def start_of(scene: Scene, draft: Draft) -> datetime:
    assert draft.day and draft.at
    return datetime.combine(draft.day, draft.at, scene.evidence.now.tzinfo)


def settle_slot(scene: Scene, draft: Draft) -> Step | None:
    """The next question about the day or the time, or None once a free slot is named."""
    now, diary, moving = scene.evidence.now, scene.agent.diary, _moving(draft)
    assert draft.kind
    if draft.day and draft.at:
        obstacle = diary.obstacle(draft.kind, draft.item, start_of(scene, draft), now, moving)
        if obstacle is None:
            return None
        first = now.date() if obstacle == "too_far" else draft.day
        return _offer(scene, replace(draft, at=None), first, draft.at).after(scene.phrase(f"slot_{obstacle}"))
    if draft.day:
        if draft.offered and draft.offered[0].date() == draft.day and not scene.evidence.heard.when:
            return scene.having(draft=draft).say("ask", "which_time", asking="time")
        if any(_free(scene, draft, draft.day, 1)):
            return _offer(scene, draft, draft.day)
        if draft.day > now.date() + timedelta(scene.agent.settings.appointments[draft.kind].days_ahead):
            return _offer(scene, draft, now.date()).after(scene.phrase("slot_too_far"))
        closed = scene.agent.schedule and not scene.agent.schedule.hours_on(draft.day)
        why = "slot_past" if draft.day < now.date() else "day_closed" if closed else "day_full"
        return _offer(scene, draft, draft.day).after(scene.phrase(why))
    if draft.earliest or draft.window:
        return _offer(scene, draft, draft.earliest or now.date())
    return scene.having(draft=draft).say("ask", "which_new_day" if moving else "which_day", asking="date")


def _moving(draft: Draft) -> str | None:
    """The code of the booking whose own time counts as free."""
    return draft.found[0].code if isinstance(draft, Change) else None


def _free(scene: Scene, draft: Draft, first: date, days: int) -> Iterator[list[datetime]]:
    """The free starts within the caller's window, for each day that has some."""
    assert draft.kind
    opens, closes = draft.window or (time.min, time.max)
    for day in (first + timedelta(ahead) for ahead in range(days)):
        starts = scene.agent.diary.free(draft.kind, draft.item, day, scene.evidence.now, _moving(draft))
        if within := [start for start in starts if opens <= start.time() <= closes]:
            yield within


def _offer(scene: Scene, draft: Draft, first: date, near: time | None = None) -> Step:
    """Offers two real slots from a day on."""
    assert draft.kind
    agent, first = scene.agent, max(first, scene.evidence.now.date())
    days = _free(scene, draft, first, agent.settings.appointments[draft.kind].days_ahead + 1)
    starts = next(days, None)
    if starts is None:
        if draft.window:
            return _offer(scene, replace(draft, window=None), first).after(scene.phrase("day_full"))
        return refuse(scene.having(draft=None), "no_slots")
    if near:
        wanted = datetime.combine(starts[0].date(), near, starts[0].tzinfo)
        offered = sorted(sorted(starts, key=lambda start: abs(start - wanted))[:2])
    else:
        offered = [starts[0], *islice((s for s in starts if s - starts[0] >= APART or s == starts[-1] != starts[0]), 1)]
    offered += next(days, [])[:1] if len(offered) == 1 else []
    read = {"slots": [start.isoformat() for start in offered]}
    day = offered[0].date() if offered[0].date() == offered[-1].date() else None
    if day:
        times = agent.wording.series([agent.values.time(start.time()) for start in offered], "or")
        key = "day_slots" if len(starts) > len(offered) else "only_slots"
        sentence = agent.wording.tool("slots", key, read, day=agent.values.date(day), times=times)
    else:
        slots = [
            agent.wording.part("slot", day=agent.values.date(s.date()), time=agent.values.time(s.time()))
            for s in offered
        ]
        sentence = agent.wording.tool("slots", "next_slots", read, times=agent.wording.series(slots, "or"))
    draft = replace(draft, day=day, at=None, earliest=None, offered=tuple(offered))
    return scene.having(draft=draft).say(
        "ask", sentence, "which_time" if day else "which_slot", asking="time" if day else "date"
    )
