"""Times the review console's search among many calls: python -m evals.call_search [--calls 100000]

The calls are invented. Their rows are written in bulk, with the index terms that the ledger would give them.
"""

import random
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import batched
from pathlib import Path
from typing import Annotated, Any

import typer
from sqlalchemy import Engine, Table

from onrecord.review.query import Query
from onrecord.sentence import Sentence, Source
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.ledger import Ledger
from onrecord.store.tables import call_terms, calls, replies, sentences
from onrecord.store.terms import phone_terms, reply_terms
from onrecord.turn import Reply
from pipeline.terminal import print_line, print_table

TARGET_MS = 200
FIRST_DAY, DAYS, TURNS, RUNS, PAGE, BATCH = datetime(2029, 1, 1, tzinfo=UTC), 730, 5, 10, 51, 2_000
COMMON = "how much is the rent for it"
"""In every call."""
VOCABULARY = [f"w{number}x" for number in range(20_000)]
SEARCHES = {
    "the latest calls": Query(),
    "one day": Query(since="2029-06-01", until="2029-06-01"),
    "a phone number": Query(phone="+44 7700 000007"),
    "a word in every call": Query(words="rent"),
    "a rare word": Query(words="w9000x"),
    "an outcome": Query(outcome="refused"),
    "words, an outcome and a month": Query(words="rent w5x", outcome="booked", since="2029-02-01", until="2029-02-28"),
    "common words that never meet": Query(words=f"{COMMON} morning evening"),
    "the same, over both years": Query(words=f"{COMMON} morning evening", since="2029-01-01", until="2030-12-31"),
}


def invented_replies(serial: int, chance: random.Random) -> list[Reply]:
    def some_words(count: int) -> str:
        return " ".join(VOCABULARY[int(len(VOCABULARY) ** chance.random()) - 1] for _ in range(count))

    found = []
    for number in range(TURNS):
        heard = some_words(5) if number else f"{COMMON} this {'morning' if serial % 2 else 'evening'}"
        text = some_words(8)
        found.append(Reply(number, heard, "answer", (Sentence(text, Source("doc", "faq"), text),)))
    if serial % 5 == 0:
        sorry = Sentence("Sorry.", Source("phrase", "refuse_not_on_record"), "Sorry.")
        found[-1] = Reply(TURNS - 1, some_words(5), "refuse_and_route", (sorry,))
    if serial % 4 == 0:
        found[-2] = Reply(TURNS - 2, "yes", "done", found[-2].sentences, committed={"operation": "book"})
    return found


def fill(engine: Engine, count: int) -> None:
    chance = random.Random(0)
    for serials in batched(range(1, count + 1), BATCH, strict=False):
        rows: dict[Table, list[dict[str, Any]]] = defaultdict(list)
        for serial in serials:
            call, at = f"{chance.getrandbits(128):032x}", FIRST_DAY + timedelta(DAYS * serial / count)
            caller = f"07700{serial % 30_000:06}"
            rows[calls].append({"serial": serial, "id": call, "channel": "phone", "caller": caller, "opened": at})
            terms = phone_terms(caller)
            for reply in invented_replies(serial, chance):
                terms |= reply_terms(reply, "en")
                turn = {"heard": reply.heard, "action": reply.action, "detail": {}, "trace": {}}
                rows[replies].append({"call": call, "number": reply.number, "at": at} | turn)
                (said,) = reply.sentences
                spoken = {"text": said.text, "speech": said.speech, "source": str(said.source), "playback": "heard"}
                rows[sentences].append({"call": call, "reply": reply.number, "position": 0, "values_read": {}} | spoken)
            rows[call_terms] += ({"term": term, "call": serial} for term in terms)
        rows[call_terms].sort(key=lambda row: row["term"])
        with engine.begin() as connection:
            for table in (calls, replies, sentences, call_terms):
                connection.execute(table.insert(), rows[table])


def measure(count: int) -> list[tuple[str, int, float, float]]:
    """For each search, the calls on its first page, and its median and slowest time in milliseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(folder=Path(scratch), name="Benchmark", data="data")
        engine, results = open_store(settings), []
        fill(engine, count)
        for name, query in SEARCHES.items():
            times = []
            for _ in range(RUNS):
                start = time.perf_counter()
                found = Ledger(engine).calls(PAGE, query.filter(settings))
                times.append((time.perf_counter() - start) * 1000)
            results.append((name, len(found), round(statistics.median(times), 1), round(max(times), 1)))
        engine.dispose()
        print_line(f"{count:,} calls in {Path(str(engine.url.database)).stat().st_size / 1e6:.0f} MB")
    return results


def main(count: Annotated[int, typer.Option("--calls", min=1, max=5_000_000)] = 100_000) -> None:
    results = measure(count)
    print_table(("Search", "Found", "Median ms", "Slowest ms"), results)
    if slow := [name for name, _, median, _ in results if median >= TARGET_MS]:
        raise SystemExit(f"At or over {TARGET_MS} ms: {', '.join(slow)}")


if __name__ == "__main__":
    typer.run(main)
