"""The benchmark's own sums and clocks."""

from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from evals.bench.answers import summarise
from evals.bench.load import _delays
from evals.bench.pauses import _in_part
from evals.bench.plot import draw
from evals.bench.timed_calls import Line, Timed, written_calls
from models.audio import silence
from processors.voice import BETWEEN_SENTENCES, CHUNK


def timed(kind, milliseconds):
    return Timed(Line(kind, silence(1)), kind, milliseconds, stages={"recognition_ms": milliseconds or 0})


def test_writes_are_reported_apart_and_unanswered_turns_are_counted():
    report = summarise([timed("quote", 400), timed("search", 600), timed("write", 5000), timed("quote", None)])
    assert (report["turns"], report["p50_ms"], report["p90_ms"], report["unanswered"]) == (2, 500, 580, 1)
    assert report["kinds"]["write"]["p50_ms"] == 5000
    labels = "".join(ElementTree.fromstring(draw(report)).itertext())
    assert all(name in labels for name in ("quote", "search", "write", "recognition"))


def test_the_script_has_a_hundred_turns_of_every_kind():
    calls = written_calls()
    assert sum(len(call["turns"]) + len(call.get("answers", {})) for call in calls) >= 100
    kinds = {turn["kind"] for call in calls for turn in call["turns"]}
    assert kinds == {"question", "search", "quote", "booking", "yes_no"}


@pytest.mark.parametrize(("late_start", "late_packet", "delay"), [(0, 0, 0), (0.3, 0, 0.3), (0, 0.2, 0.2)])
def test_a_late_sentence_or_a_late_packet_is_a_gap(late_start, late_packet, delay):
    def sentence(index, start):
        common = {"type": "sentence", "reply": 1, "index": index, "seconds": 2}
        return [common | {"state": "speaking", "at": start}, common | {"state": "heard", "at": start + 2 - CHUNK}]

    caller = SimpleNamespace(
        messages=sentence(0, 0) + sentence(1, 2 + BETWEEN_SENTENCES + late_start),
        lags=[(1, 7), (3, 7), (3.5, 7 + late_packet)],
    )
    assert list(_delays(caller)) == pytest.approx([0, delay], abs=1e-6)


def test_an_answer_to_half_a_sentence_is_told_from_one_to_the_whole():
    parts = "How much is the rent,", "for Maple House?"
    assert _in_part("for Maple House?", *parts)
    assert not _in_part("How much is the rent for Maple House?", *parts)
