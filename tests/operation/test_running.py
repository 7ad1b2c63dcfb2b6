"""A server at work: its log, its metrics, its health, and how it stops."""

import asyncio
import logging
import re
import signal
import socket
import sys

import httpx
import pytest
from sqlalchemy import create_engine

from evals import phone_caller
from evals.serving import ONRECORD, running_server
from evals.speakers import spoken
from evals.web_caller import PATIENCE, dial
from onrecord.language import pack
from pipeline import logs
from tests.operation.hosting import DEMO, an_offer, ask, copy_of_demo, hung_up, samples, until

NUMBER = "07700900456"
QUESTION = "How much is Maple House?"


def get(server, path):
    return httpx.get(server.url + path, trust_env=False, timeout=PATIENCE)


async def leave_a_callback_request(caller, name):
    reply = await ask(caller, "Please have someone call me back.")
    answers = {"name": f"My name is {name}.", "phone": NUMBER, "confirm": "Yes."}
    for _ in range(6):
        if reply["action"] == "done":
            return
        if reply["asking"] == "confirm":
            await caller.hear_out(reply["reply"])
        reply = await ask(caller, answers.get(reply["asking"], "It is about my zebra."))
    pytest.fail("The request was not taken")


async def test_the_log_of_whole_calls_holds_no_words_or_numbers_even_where_things_fail(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(DEMO))
    monkeypatch.setenv("HOOK_SECRET", "whsec_" + "A" * 44)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hook = f'[notify.webhook]\nurl = "http://127.0.0.1:{deaf.getsockname()[1]}"\nsecret_env = "HOOK_SECRET"'
        command = [
            sys.executable,
            "-m",
            "tests.operation.faulty_server",
            "serve",
            "--agent",
            copy_of_demo(tmp_path, hook),
        ]

        async def whose_delivery_fails():
            async with dial(server.url) as caller:
                await leave_a_callback_request(caller, "Quentin Okafor")
            await until(lambda: "not delivered" in server.log.read_text())

        async def whose_stages_fail():
            async with dial(server.url) as caller:
                for stage in ("grounding", "decision", "dialogue", "ledger", "library"):
                    await ask(caller, f"zebra {stage} {NUMBER}")
                caller.channel.send(f"zebra {NUMBER}")
                await hung_up(caller)

        async def whose_voice_fails():
            async with dial(server.url) as caller:
                asking = asyncio.create_task(leave_a_callback_request(caller, "Priya Natarajan"))
                await hung_up(caller)
                asking.cancel()

        async def on_the_phone():
            async with phone_caller.dial(server.url, NUMBER) as caller:
                await caller.until(lambda: caller.sounds)
                caller.microphone.play(question)
                await until(lambda: "recogniser failed" in server.log.read_text())
                await caller.press(NUMBER)
                await caller.socket.send(f'{{"event": "zebra {NUMBER}')
                await caller.until(lambda: not caller.connected)

        question = spoken("How much is the rent for Maple House?")
        with running_server(command) as server:
            await asyncio.gather(whose_delivery_fails(), whose_stages_fail(), whose_voice_fails(), on_the_phone())
            assert get(server, f"/console/calls?phone={NUMBER}&words=zebra").status_code == 303
            metrics = get(server, "/metrics")
            server.process.send_signal(signal.SIGINT)
            assert await asyncio.to_thread(server.process.wait, PATIENCE) == 0
            log = server.log.read_text()

    for failure in ("Grounding", "decision model", "dialogue", "ledger could not", "thread failed", "by library"):
        assert failure in log
    assert "KeyError" in log and "A call failed" in log
    assert samples(metrics)[("onrecord_deliveries_undelivered",)] == 1
    assert not re.search(r"zebra|maple|quentin|okafor|priya|natarajan|7700 ?900 ?456", log + metrics.text, re.I)


@pytest.mark.parametrize(("details", "shown"), [("", False), ("1", True)])
def test_the_text_of_a_failure_is_logged_only_on_request(monkeypatch, capsys, details, shown):
    monkeypatch.setenv("ONRECORD_LOG_DETAILS", details)
    monkeypatch.setattr(logging.root, "handlers", [])
    for hook in ("threading.excepthook", "sys.unraisablehook"):
        monkeypatch.setattr(hook, None)
    logs.configure()
    logging.getLogger("onrecord.call").error("It failed", exc_info=ValueError(NUMBER))
    written = capsys.readouterr().err
    assert "It failed" in written and "ValueError" in written and (NUMBER in written) == shown


async def test_metrics_count_calls_turns_and_stages_and_readiness_follows_the_lines(serving):
    with serving(calls=1) as server:
        before = samples(server.get("/metrics"))
        assert server.get("/health/ready").json() == {"status": "ready"}
        async with dial(server.url) as caller:
            await ask(caller, QUESTION)
            await until(lambda: caller.sentences(1, "speaking"))
            refusal = server.post("/calls", await an_offer())
            assert (refusal.status_code, refusal.json()["detail"]) == (503, pack("en", "page")["problems"]["busy"])
            ready, after = server.get("/health/ready"), samples(server.get("/metrics"))
        assert (ready.status_code, ready.json()) == (503, {"status": "full"})

    counted = [
        ("onrecord_calls_total", "web"),
        ("onrecord_lines_busy",),
        ("onrecord_calls_turned_away_total", "web", "full"),
        ("onrecord_turns_total", "quote"),
        *(("onrecord_stage_seconds_count", stage) for stage in ("grounding", "decision", "voice", "first_audio")),
    ]
    assert {key: after[key] - before.get(key, 0) for key in counted} == dict.fromkeys(counted, 1)
    manual = (DEMO / "docs" / "operation.md").read_text()
    names = {re.sub("_(bucket|count|sum)$", "", name) for name, *_ in after if name.startswith("onrecord")}
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_without_its_store_a_server_is_live_but_not_ready(serving, tmp_path):
    with serving() as server:
        server.lines.agent.store = create_engine(f"sqlite:///{tmp_path}/unmounted/store.sqlite")
        assert [server.get(f"/health/{check}").status_code for check in ("live", "ready")] == [200, 503]
        assert samples(server.get("/metrics"))[("onrecord_store_up",)] == 0


async def test_after_sigterm_no_call_is_taken_and_the_server_exits_with_the_last_one():
    with running_server([*ONRECORD, "serve", "--agent", str(DEMO)]) as server:
        async with dial(server.url) as caller:
            server.process.send_signal(signal.SIGTERM)
            await until(lambda: "still in progress: 1" in server.log.read_text())
            health = [get(server, f"/health/{check}").json()["status"] for check in ("live", "ready")]
            assert health == ["live", "draining"]
            for another in (dial, phone_caller.dial):
                with pytest.raises(httpx.HTTPStatusError, match="503"):
                    async with another(server.url):
                        pass
            assert (await ask(caller, QUESTION))["action"] == "quote"
        assert await asyncio.to_thread(server.process.wait, PATIENCE) == 0


@pytest.mark.parametrize(("web", "signals"), [("drain_seconds = 0.5", 1), ("", 2)])
async def test_a_drain_ends_at_its_bound_or_a_second_signal_and_closes_its_calls(serving, web, signals):
    with serving(web) as server:
        async with dial(server.url) as caller, phone_caller.dial(server.url) as phone:
            await until(lambda: caller.replies() and phone.sounds)
            for _ in range(signals):
                server.server.handle_exit(signal.SIGTERM, None)
            await hung_up(caller)
            await until(lambda: not phone.connected)
    assert all(call.closed for call in server.lines.agent.ledger.calls())
