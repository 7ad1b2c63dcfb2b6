"""How building, searching and retrieval grow with a business's size: `python -m evals.scale`."""

import csv
import json
import multiprocessing
import random
import resource
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from decimal import Decimal
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.values import Amount, Criterion, Order
from onrecord.config import load_settings
from onrecord.knowledge import Knowledge
from onrecord.scaffold.agent import Inputs, create_agent
from onrecord.scaffold.survey import Columns
from onrecord.settings import ModelSettings
from pipeline.terminal import print_line, print_table

Row = list[str | int]

HEADER = [
    "reference", "name", "address", "city", "bedrooms", "area_sqm", "furnished", "phone", "rent", "owner", "status",
]  # fmt: skip
RENT = HEADER.index("rent")
STARTS = [
    "Ash", "Bel", "Cal", "Dun", "El", "Fen", "Glen", "Hal", "Kin", "Lang", "Mar", "Nor", "Oak", "Pem", "Ros", "Stan",
]  # fmt: skip
MIDDLES = ["", "a", "en", "ing", "er", "is", "o", "ow"]
ENDS = ["bury", "by", "combe", "dale", "field", "ford", "ham", "ley", "mouth", "stead", "ton", "wick", "worth"]
PLACES = ["".join(parts) for parts in product(STARTS, MIDDLES, ENDS)]
TOPICS = [
    (
        "Where can I park at the {} branch?",
        "The {} branch has {} parking spaces behind the building.",
        "is there parking at {}",
    ),
    (
        "When do keys go back to the {} branch?",
        "Keys go back to {} within {} days of moving out.",
        "how soon must I return my keys to {}",
    ),
    (
        "Does the {} branch store furniture?",
        "{} stores furniture for up to {} weeks.",
        "can {} keep my furniture for a while",
    ),
    (
        "How fast are repairs in {}?",
        "Repairs in {} start within {} hours of a report.",
        "how long does a repair take in {}",
    ),
    (
        "What notice do tenants in {} give?",
        "Tenants in {} give {} days of notice in writing.",
        "how much notice do I give in {}",
    ),
    (
        "Are inspections made in {}?",
        "Homes in {} are inspected every {} months.",
        "how often do you inspect homes in {}",
    ),
    (
        "Who cleans the stairs in {}?",
        "A contractor cleans the stairs in {} every {} days.",
        "are the stairs cleaned in {}",
    ),
    ("Can guests stay over in {}?", "Guests may stay in {} for up to {} nights.", "how long can a guest stay in {}"),
]
PASSAGES_PER_FILE = 100
QUERIES_PER_EDIT = 20
TARGETS = {"build and start, s": 60, "CSV search, p90 ms": 50, "SQLite search, p90 ms": 50, "retrieval, p90 ms": 50}


def _rows(count: int, chance: random.Random) -> list[Row]:
    return [
        [
            f"R{n:06}",
            f"{PLACES[n % len(PLACES)]} {PLACES[n // len(PLACES)]} Court",
            f"{chance.randint(1, 400)} {chance.choice(PLACES)} Road",
            chance.choice(PLACES[:200]),
            chance.randint(1, 6),
            chance.randint(18, 300),
            chance.choice(["yes", "no"]),
            f"415-{200 + n // 10_000}-{n % 10_000:04}",
            chance.randint(400, 9000) if n % 50 else f"from {chance.randint(400, 9000)}",
            chance.choice(PLACES),
            "available" if n % 100 else "sold",
        ]
        for n in range(count)
    ]


def _save(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])


def _execute(path: Path, statement: str, values: Iterable[Sequence[object]]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany(statement, values) if values else database.execute(statement)


def _documents(folder: Path, count: int, chance: random.Random) -> list[str]:
    """Writes the passages, and returns a caller's question for each."""
    entries = list(product(PLACES, TOPICS))[:count]
    folder.mkdir()
    for first in range(0, count, PASSAGES_PER_FILE):
        part = entries[first : first + PASSAGES_PER_FILE]
        texts = [
            f"## {ask.format(at)}\n\n{answer.format(at, chance.randint(2, 40))}\n" for at, (ask, answer, _) in part
        ]
        (folder / f"branches-{first}.md").write_text("\n".join(texts), encoding="utf-8")
    return [topic[2].format(place) for place, topic in entries]


def _timed[Result](work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _p90_ms(work: Callable[[], object], times: int) -> float:
    return float(np.percentile([_timed(work)[0] for _ in range(times)], 90)) * 1000


def _search(catalog: Catalog, chance: random.Random) -> object:
    criteria = [
        Criterion("rent", "<", Amount(Decimal(chance.randint(500, 9000)))),
        Criterion("bedrooms", ">=", Amount(Decimal(chance.randint(1, 5)))),
        Criterion("furnished", "=", chance.random() < 0.5),
        Criterion("city", "in", (chance.choice(PLACES[:200]),)),
    ]
    return catalog.search(criteria[: chance.randint(1, 4)], Order("rent"))


def _catalog_costs(kind: str, catalog: Catalog, edit: Callable[[int], None], queries: int) -> dict[str, float]:
    chance = random.Random(0)
    references, after_edit = list(catalog.directory().names), []
    for rent in range(10_000, 10_000 + max(queries // QUERIES_PER_EDIT, 1)):
        edit(rent)
        after_edit.append(_timed(partial(_search, catalog, chance))[0])
        if catalog.details("R000001").values["rent"] != Amount(Decimal(rent), currency="USD"):
            raise RuntimeError(f"The {kind} catalog missed an edit.")
    return {
        f"{kind} search, p90 ms": _p90_ms(lambda: _search(catalog, chance), queries),
        f"{kind} details, p90 ms": _p90_ms(lambda: catalog.details(chance.choice(references)), queries),
        f"{kind} facets, p90 ms": _p90_ms(lambda: catalog.facets([], ["city", "bedrooms", "furnished"]), queries),
        f"{kind} first search after an edit, p90 ms": float(np.percentile(after_edit, 90)) * 1000,
    }


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(items: int, passages: int, queries: int = 200) -> dict[str, float]:
    chance = random.Random(0)
    embedder, reranker = load_embedder(ModelSettings()), load_reranker(ModelSettings())
    with tempfile.TemporaryDirectory() as scratch:
        sheet, database, documents = (Path(scratch, name) for name in ("items.csv", "items.sqlite", "documents"))
        rows, questions = _rows(items, chance), _documents(documents, passages, chance)
        _save(sheet, rows)
        _execute(database, f"CREATE TABLE items ({', '.join(HEADER)})", [])
        _execute(database, f"INSERT INTO items VALUES ({', '.join('?' * len(HEADER))})", rows)
        time.sleep(1)  # A file saved just now is waited for, which is no cost of its size.
        before = _peak_mb()

        columns = Columns("reference", "name", ",".join(HEADER[2 : RENT + 1]))
        inputs = Inputs(Path(scratch, "agent"), "UTC", documents=documents, catalog=str(sheet), columns=columns)
        built, _ = _timed(lambda: create_agent(inputs))
        settings = load_settings(inputs.folder)
        read, catalog = _timed(lambda: Catalog(settings))
        indexed, knowledge = _timed(lambda: Knowledge(settings, catalog, embedder, reranker))
        figures = {
            "items": items,
            "passages": sum(1 for _ in knowledge.readings()),
            "init, with the corpus, s": built,
            "start: reading the catalog, s": read,
            "start: indexing the passages, s": indexed,
            "build and start, s": built + read + indexed,
            "retrieval, p90 ms": _p90_ms(lambda: knowledge.retrieve(chance.choice(questions)), queries),
        }

        def edit_sheet(rent: int) -> None:
            rows[1][RENT] = rent
            _save(sheet, rows)
            time.sleep(1)

        def edit_database(rent: int) -> None:
            _execute(database, "UPDATE items SET rent = ? WHERE reference = 'R000001'", [(rent,)])

        figures |= _catalog_costs("CSV", catalog, edit_sheet, queries)
        figures["peak memory beyond the models, MB"] = _peak_mb() - before
        assert settings.catalog
        live = settings.model_copy(update={"catalog": settings.catalog.model_copy(update={"source": str(database)})})
        with closing(Catalog(live)) as catalog:
            return figures | _catalog_costs("SQLite", catalog, edit_database, queries)


def main(
    items: Annotated[int, typer.Option(min=20, max=250_000)] = 100_000,
    passages: Annotated[int, typer.Option(min=10, max=len(PLACES) * len(TOPICS))] = 10_000,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Measures a generated business and a tenth of it, each in a process of its own. Exits 1 on a missed target."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        tenth, full = pool.map(measure, (items // 10, items), (passages // 10, passages))
    missed = [name for name, target in TARGETS.items() if full[name] >= target]
    if as_json:
        print(json.dumps({"tenth": tenth, "full": full, "missed": missed}))
    else:
        lines = [(name, round(tenth[name], 2), round(full[name], 2), TARGETS.get(name)) for name in full]
        print_table(["", "a tenth", "full size", "target: under"], lines)
        print_line(f"Missed: {'; '.join(missed)}" if missed else "All targets met.")
    raise typer.Exit(bool(missed))


if __name__ == "__main__":
    typer.run(main)
