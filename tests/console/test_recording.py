import asyncio

import pytest
import soundfile

from models.audio import RATE
from models.hearing import Hearing
from models.recordings import Recordings
from models.voice import Voice
from onrecord.store.folder import recording_file
from pipeline.switchboard import Switchboard
from tests.voice.line import phone

NOTICE = "This call may be recorded."


@pytest.fixture(scope="module")
def switchboard_of(business):
    settings = business.agent.settings
    hearing, voice = Hearing(settings), Voice(settings.models.voice, steady=True)
    return lambda business: (Switchboard(business.agent, hearing, Recordings(voice), 1), hearing)


@pytest.fixture(scope="module")
def recorded(new_business):
    return new_business(edit=lambda text: f"record_audio = true\n{text}")


async def test_by_default_nothing_is_recorded_or_announced(business, switchboard_of):
    async with phone(switchboard_of(business)[0]) as line:
        assert NOTICE not in [sentence.text for sentence in line.exchanges[0].sentences]
    assert not recording_file(business.agent.settings, line.call).parent.exists()
    assert "<audio" not in business.owner().get(f"/calls/{line.call}").text


async def test_both_sides_of_an_announced_call_can_be_heard_again(recorded, switchboard_of):
    switchboard, hearing = switchboard_of(recorded)
    async with phone(switchboard) as line:
        assert NOTICE in [sentence.text for sentence in line.exchanges[0].sentences]
        await line.reply_to(line.play("How much is the rent for Maple House?", 0.5))
    path = recording_file(recorded.agent.settings, line.call)
    sound, rate = soundfile.read(path, dtype="float32")
    caller, agent = (hearing.hear_clip(sound[:, side].copy()).text.lower() for side in (0, 1))
    assert (rate, path.stat().st_mode & 0o777) == (RATE, 0o600)
    assert ("how much" in caller, "month" in caller, "month" in agent) == (True, False, True)
    part = recorded.owner().get(f"/calls/{line.call}/audio", headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"fLaC")


async def test_a_caller_who_cuts_the_greeting_is_told_before_being_recorded(recorded, switchboard_of):
    async with phone(
        switchboard_of(recorded)[0], lambda line: setattr(line.earpiece, "speed", 1), greeted=False
    ) as line:
        path = recording_file(recorded.agent.settings, line.call)
        await asyncio.sleep(0.3)
        reply = await line.reply_to(line.type("Hello"), hear_out=False)
        assert NOTICE in [sentence.text for sentence in reply.sentences]
        assert not path.exists()
        line.earpiece.speed = 10
        await line.until(path.exists)
