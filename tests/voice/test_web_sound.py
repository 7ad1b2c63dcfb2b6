import asyncio

import av
import numpy as np
import pytest
from aiortc.rtp import RtpPacket

from evals.speakers import spoken
from models.audio import RATE, from_pcm, resample, silence, to_pcm
from models.voice import VOICE_RATE
from pipeline.opus import FRAME, OPUS_RATE, SILENT_PACKET, Receiver
from pipeline.web_transport import Replies

CHUNK = round(2 * FRAME * VOICE_RATE)
TONE = np.sin(np.arange(VOICE_RATE) * 2 * np.pi * 500 / VOICE_RATE, dtype=np.float32) / 2


async def sent(samples, spare_frames=8):
    """The packets of a line that has fallen a minute behind, so that each is due at once."""
    replies = Replies()
    replies.started = asyncio.get_running_loop().time() - 60

    replies.expect(to_pcm(samples))

    async def hand_over():
        for start in range(0, len(samples), CHUNK):
            await replies.play(to_pcm(samples[start : start + CHUNK]))
            for _ in range(5):
                await asyncio.sleep(0)

    playing, payloads = asyncio.create_task(hand_over()), []
    while not playing.done():
        payloads.append(bytes(await replies.recv()))
    return payloads + [bytes(await replies.recv()) for _ in range(spare_frames)]


def received(payloads, order=None):
    parts = []
    receiver = Receiver(RATE, lambda pcm, _: parts.append(from_pcm(pcm)))
    for number in order or range(len(payloads)):
        packet = RtpPacket(sequence_number=number, timestamp=round(number * FRAME * OPUS_RATE))
        packet._data = payloads[number]
        receiver.add(packet)
    return np.concatenate(parts)


async def test_words_survive_the_way_there_and_back(hearing):
    words = "Is there a garden behind the house?"
    assert hearing.hear_clip(received(await sent(resample(spoken(words), RATE, VOICE_RATE)))).text == words


async def test_catching_up_after_a_stall_puts_no_silence_into_a_sound():
    loud = np.flatnonzero(np.abs(received(await sent(TONE))) > 0.2)
    assert (loud[-1] - loud[0]) / RATE == pytest.approx(1, abs=0.01)


async def test_a_chunk_counts_as_played_only_once_it_is_sent_and_an_interruption_drops_the_rest():
    replies, pcm = Replies(), to_pcm(TONE)
    replies.expect(pcm)
    playing = asyncio.create_task(replies.play(pcm[: 2 * CHUNK]))
    first = replies.next_samples()
    await asyncio.sleep(0)
    replies.interrupt()
    assert not playing.done()
    replies.expect(reply := pcm[2:200])
    assert first + replies.next_samples() == pcm[: 2 * CHUNK]
    await playing
    assert [replies.next_samples(), replies.next_samples()] == [reply, b""]


async def test_sound_that_the_transport_adds_itself_is_sent_too():
    replies, pcm = Replies(), to_pcm(TONE[: CHUNK // 2])
    playing = asyncio.create_task(replies.play(pcm))
    await asyncio.sleep(0)
    assert replies.next_samples() == pcm
    await playing


async def test_the_ready_made_silent_packet_is_what_the_encoder_would_send():
    codec, frame = Replies()._codec, av.AudioFrame("s16", "mono", CHUNK // 2)
    frame.planes[0].update(to_pcm(silence(FRAME, VOICE_RATE)))
    frame.sample_rate = VOICE_RATE
    assert bytes(codec.encode(frame)[0])[1:] == SILENT_PACKET[1:]
    payloads = await sent(TONE)
    assert payloads[-1] == SILENT_PACKET
    assert np.abs(received(payloads)[-round(3 * FRAME * RATE) :]).max() < 0.001


async def test_packets_that_overtake_one_another_are_put_in_order():
    payloads = await sent(TONE)
    order = [*range(10), 11, 10, *range(12, len(payloads))]
    assert np.array_equal(received(payloads, order), received(payloads))


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"\xfb\xff" * 40])
async def test_a_damaged_packet_loses_only_itself(damage):
    payloads = await sent(TONE)
    whole = received(payloads)
    damaged = received([*payloads[:10], damage, *payloads[11:]])
    assert len(whole) - len(damaged) <= FRAME * RATE
