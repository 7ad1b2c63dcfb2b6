"""Writes the training examples: invented turns, grounded by the real code against invented businesses.

python -m models.training.examples LANGUAGE FILE
"""

import csv
import json
import random
import re
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from num2words import num2words
from tqdm import tqdm

from models.decider import BASE, TUNED_PREFIX
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.decision import EvidenceAlone, ballot
from onrecord.dialogue.state import Draft, Hunt, Prompt, State
from onrecord.settings import ModelSettings, Settings
from onrecord.turn import Turn
from onrecord.writes import Cancel

HERE = Path(__file__).parent
NOW = datetime(2031, 3, 4, 8, tzinfo=UTC)


@cache
def templates(language: str, name: str) -> dict[str, Any]:
    return tomllib.loads((HERE / language / f"{name}.toml").read_text("utf-8"))


class Business:
    """One trade's catalog, some of the topics, and sometimes transactions of its own."""

    def __init__(self, language: str, number: int, folder: Path, rng: random.Random) -> None:
        self.trades, self.turns = templates(language, "trades"), templates(language, "turns")
        self.all_topics = templates(language, "topics")["topics"]
        trades = [trade for trade in self.trades.values() if isinstance(trade, dict)]
        self.rng, self.trade = rng, [trades[0], *trades][number % (len(trades) + 1)]
        self.has_catalog = number % 5 != 4
        self.topics = rng.sample(self.all_topics, 28) if number % 4 != 2 or not self.has_catalog else []
        self.requests = dict(rng.sample(sorted(self.turns["requests"].items()), 2)) if number % 3 == 1 else {}
        fields = self.trade["fields"]
        with (folder / "items.csv").open("w", newline="", encoding="utf-8") as file:
            rows = (
                [f"R{100 + n}", name, *map(self._value, fields.values())] for n, name in enumerate(self.trade["names"])
            )
            csv.writer(file).writerows([["ref", "name", *fields], *rows])
        (folder / "faq.md").write_text("".join(f"## {t[0]}\n\n{t[1]}\n\n" for t in self.topics), encoding="utf-8")
        catalog = {"source": "items.csv", "id_column": "ref", "name_column": "name", "noun": self.trade["noun"]}
        catalog |= {"synonyms": self.trade["called"], "fields": {c: _settings(f) for c, f in fields.items()}}
        self.settings = Settings.model_validate(
            {
                "folder": folder,
                "data": str(folder / "data"),
                "name": self.trades["name"],
                "language": language,
                "currency": self.trades["currency"],
                "catalog": catalog if self.has_catalog else None,
                "documents": {"path": "faq.md"} if self.topics else None,
                "schedule": {"hours": "Mo-Su 09:00-18:00"} if self.has_catalog else None,
                "appointments": {self.trade["appointment"]: {}} if self.has_catalog else {},
                "transactions": {n: {"examples": it["examples"], "tier": "person"} for n, it in self.requests.items()},
                "routes": {"callback": {}},
            }
        )

    def _value(self, field: dict[str, Any]) -> Any:
        usual = "towns" if field["type"] == "choice" else field["type"]
        return self.rng.choice(field.get("take") or self.trades[usual])

    def state(self, moment: str) -> State:
        draft = Draft("book", self.trade["appointment"], "R100")
        states = {
            "searching": State(hunt=Hunt(narrowing=next(iter(self.trade["fields"])))),
            "found": State(hunt=Hunt(presented=2), shown=("R100", "R101"), focus=self.rng.choice(["R100", None])),
            "item": State(focus="R100", hunt=self.rng.choice([None, None, Hunt(presented=1)])),
            "booking": State(focus="R100", draft=draft, last=Prompt(self.rng.choice(["date", "date", "time"]))),
            "confirm": State(focus="R100", draft=draft, last=Prompt("confirm", Cancel("0"))),
            "booked": State(focus="R100", booking=("0", "0"), last=Prompt(done=True)),
        }
        return states.get(moment, State()) if self.has_catalog else State()

    def turn(self, kind: dict[str, Any]) -> tuple[str, str]:
        """What the caller says, and the action that it calls for."""
        pick, trade = self.rng.choice, self.trade
        template, topic = pick(kind["say"]), pick(self.all_topics)
        (column, first), (_, second) = self.rng.sample(sorted(trade["fields"].items()), 2)
        wished = self.rng.sample([field for field in trade["fields"].values() if "wishes" in field], 2)
        noun, item, stranger = pick(trade["called"]), pick(trade["names"]), pick(self.turns["strangers"])
        about = pick(
            [ask for field in trade["fields"].values() for ask in field["asks"] if "{it}" in ask and "{v}" not in ask]
        )
        it = pick(self.turns["it"]).format(noun=noun, **trade.get("words", {}))
        asks = [self._filled(pick(field["asks"]), field, it) for field in (first, second)]
        wishes = [self._filled(pick(field["wishes"]), field, it) for field in wished]
        request = pick(pick(list((self.requests or self.turns["requests"]).values()))["say"])
        text = re.sub(r"\[([^\]]*)\]", lambda choice: pick(choice[1].split("|")), template).format(
            **{"ask": asks[0], "ask2": asks[1], "wish": wishes[0], "wish2": wishes[1], "topic": pick(topic[2:])},
            **{"named_ask": about.format(it=item), "ask_stranger": about.format(it=stranger), "stranger": stranger},
            **{"noun": noun, "nouns": trade["noun"][1], "item": item, "label": column.replace("_", " ")},
            **{"kind": trade["appointment"], "day": pick(self.turns["days"]), "time": pick(self.turns["times"])},
            **{"town": pick(self.trades["towns"]), "unlisted": pick(self.turns["unlisted"]), "request": request},
            **trade.get("words", {}),
            aside=pick(self.turns["asides"]),
            amount=self.rng.randrange(20, 3000, 10),
        )
        if (
            kind["action"] == "answer"
            and self.has_catalog
            and any(c.split("_")[0] in topic[0].lower() for c in trade["fields"])
        ):
            return text, "either"
        unanswerable = (kind["action"] == "answer" and topic not in self.topics) or (
            kind["action"] == "start" and not self.requests
        )
        return self._spoken(text), "refuse_and_route" if unanswerable else kind["action"]

    def _filled(self, template: str, field: dict[str, Any], it: str) -> str:
        value = self._value(field)
        in_words = isinstance(value, int) and "$" not in template and self.rng.random() < 0.5
        said = num2words(value, lang=self.settings.language).replace(",", "") if in_words else value
        return template.format(it=it, v=said, **self.trade.get("words", {}))

    def _spoken(self, text: str) -> str:
        """Adds what real turns have: small talk, hesitations, and a recogniser's slips."""
        rng, words = self.rng, text.split()
        asks = re.match(self.turns["asks"], text)
        if len(words) > 3 and rng.random() < 0.25:
            at = rng.randrange(1, len(words))
            word = words[at]
            slips = [[sound, word] for sound in self.turns["hesitations"]]
            slips += [[word, word], [] if len(word) < 4 else [word[:-1]], [word + "s"]]
            words[at : at + 1] = rng.choice(slips)
        words += [rng.choice(self.turns["after"])] * (rng.random() < 0.12)
        text = " ".join([rng.choice(self.turns["before"])] * (rng.random() < 0.3) + words)
        return text.lower() if rng.random() < 0.25 else text + ("?" if asks else ".")


def _settings(field: dict[str, Any]) -> dict[str, Any]:
    return {key: field[key] for key in ("type", "unit") if key in field}


def examples(language: str) -> Iterator[dict[str, Any]]:
    """Only turns that leave the model a choice, with the right action among its options."""
    rng, models = random.Random(0), ModelSettings().speaking(language)
    size, kinds = templates(language, "trades"), templates(language, "turns")["kinds"]
    embedder, reranker = load_embedder(models), load_reranker(models)
    for number in tqdm(range(size["businesses"]), desc="Writing examples", unit="business"):
        with tempfile.TemporaryDirectory() as folder:
            business = Business(language, number, Path(folder), rng)
            call = Call(Agent(business.settings, embedder, reranker, EvidenceAlone(), lambda: NOW))
            for kind in rng.choices(kinds, [kind["weight"] for kind in kinds], k=size["turns_each"]):
                call.state = replace(business.state(rng.choice(kind["states"])), replies=1)
                text, action = business.turn(kind)
                evidence = call.ground(Turn(text, after_reply=0))
                options = [candidate.action.action for candidate in evidence.candidates]
                if len(options) > 1 and action in options:
                    put = ballot(evidence)
                    example = {"prompt": TUNED_PREFIX + put.prompt, "options": put.options, "biases": put.biases}
                    yield example | {"right": options.index(action), "business": number}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps({"base": BASE, "examples": list(examples(sys.argv[1]))}), encoding="utf-8")
