"""The call page's side of a call. docs/serving.md lists the messages."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import Frame, InputDTMFFrame, InputTransportMessageFrame, OutputTransportMessageUrgentFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pydantic import BaseModel, StringConstraints, TypeAdapter, ValidationError

from onrecord.turn import LONGEST_TURN, Reply
from processors.exchange import Exchange
from processors.frames import ProgressFrame, ReplyFrame, ShownFrame, TypedFrame

log = logging.getLogger(__name__)

SHOWN_WITHIN = 1.5
"""Seconds."""


class Text(BaseModel):
    type: Literal["text"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TURN)]


class Key(BaseModel):
    type: Literal["key"]
    key: KeypadEntry


class Shown(BaseModel):
    type: Literal["shown"]
    reply: int
    reference: str


MESSAGE: TypeAdapter[Text | Key | Shown] = TypeAdapter(Text | Key | Shown)


class PageInput(FrameProcessor):
    """Lets through the three things that a page may say. Any other message ends here."""

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, InputTransportMessageFrame):
            await self.push_frame(frame, direction)
            return
        try:
            message = MESSAGE.validate_python(frame.message)
        except ValidationError:
            return
        match message:
            case Text():
                await self.push_frame(TypedFrame(message.text))
            case Key():
                await self.push_frame(InputDTMFFrame(message.key))
            case Shown():
                await self.push_frame(ShownFrame(message.reply, message.reference))


class Screen(FrameProcessor):
    """Sends the page its transcript and cards, and learns whether the cards were shown."""

    def __init__(self) -> None:
        super().__init__()
        self._awaited: dict[tuple[int, str], asyncio.Event] = {}
        self._waits: set[asyncio.Task[bool]] = set()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        match frame:
            case ShownFrame():
                if shown := self._awaited.get((frame.reply, frame.reference)):
                    shown.set()
            case ProgressFrame(exchange=Exchange(reply=Reply(number=number), timings=timings), clip=clip):
                await self._send(
                    type="sentence",
                    reply=number,
                    index=clip.index,
                    text=clip.sentence.text,
                    source=str(clip.sentence.source),
                    state=frame.state,
                    seconds=clip.seconds,
                    last=frame.exchange.clips is not None and clip is frame.exchange.clips[-1],
                    timings=timings,
                )
            case ReplyFrame():
                await self._show(frame.exchange, frame.reply)
                await self.push_frame(frame)
            case _:
                await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        for wait in list(self._waits):
            await self.cancel_task(wait)
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _show(self, exchange: Exchange, reply: Reply) -> None:
        if reply.cards:
            self._awaited |= {(reply.number, card.reference): asyncio.Event() for card in reply.cards}
            exchange.cards_shown = wait = self.create_task(self._all_shown(exchange, reply))
            self._waits.add(wait)
            wait.add_done_callback(self._waits.discard)
        cards = [asdict(card) for card in reply.cards]
        await self._send(
            type="reply", reply=reply.number, heard=reply.heard, action=reply.action, asking=reply.asking, cards=cards
        )

    async def _all_shown(self, exchange: Exchange, reply: Reply) -> bool:
        events = {key: event for key, event in self._awaited.items() if key[0] == reply.number}
        with suppress(TimeoutError):
            async with asyncio.timeout(SHOWN_WITHIN):
                for event in events.values():
                    await event.wait()
        missing = [key[1] for key in events if not self._awaited.pop(key).is_set()]
        if missing:
            session = exchange.session
            log.warning(
                "Call %s: the page did not show %d cards, so they go unmentioned", session.call.id, len(missing)
            )
            session.post(session.call.note, "cards_not_shown", {"reply": reply.number, "references": missing})
        return not missing

    async def _send(self, **message: Any) -> None:
        await self.push_frame(OutputTransportMessageUrgentFrame(message))
