from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evals.floor import BUSINESSES, fit, outcome, trials
from models.cache import cache_folder
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.errors import OnRecordError
from onrecord.retrieval.floor import Floor
from onrecord.settings import FloorSettings, ModelSettings

BANDS = FloorSettings()
FAQ = """\
## May pets come aboard?
Pets are welcome at Marlow Quay Marina, on a lead.
## What time is check-out?
Check-out is at 11 am.
## What does car parking cost?
Car parking at Marlow Quay Marina costs $4 a day.
## Do you sell fuel?
Diesel is sold at the pier.
## Are there showers?
Marlow Quay Marina has 6 hot showers.
## Who can collect my keys?
Anyone who shows the payment receipt can collect your keys.
## Can you take my boat out of the water?
Our crane lifts boats of up to 20 tonnes.
"""


@pytest.fixture
def marina(business):
    business.save("documents/faq.md", FAQ)
    return business.knowledge()


def answer(knowledge, question, **options):
    hits = knowledge.retrieve(question, **options)
    return knowledge.read(hits[0].passage).sentences[-1] if hits and hits[0].probability >= BANDS.answer else None


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Can I bring my dog?", "Pets are welcome"),
        ("Great, thanks. I was also wondering whether Marlow Key Marina sells fuel?", "Diesel"),
        ("When do we have to check out?", "11 am"),
        ("how much is it to park the car", "$4"),
    ],
)
def test_a_question_in_the_callers_words_is_answered(marina, question, words):
    assert words in answer(marina, question)


@pytest.mark.parametrize(
    "question",
    [
        "What time is check-in?",
        "What does bike parking cost?",
        "Does Marlow Quay Marina have a laundry?",
        "Which payment cards do you take?",
        "Marlow Quay Marina",
        "Who wrote Moby Dick?",
        "",
    ],
)
def test_a_near_miss_is_not_answered(marina, question):
    assert answer(marina, question) is None


def test_words_that_were_barely_heard_are_checked_back(marina):
    assert answer(marina, "Are there showers?", confidence=0.8)
    assert BANDS.check_back < marina.retrieve("Are there showers?", confidence=0.35)[0].probability < BANDS.answer


def test_rows_that_differ_only_by_a_figure_are_told_apart(business):
    rows = "".join(f"| Zone {zone} | ${zone + 100} |\n" for zone in range(1, 21))
    business.save("documents/zones.md", f"## Delivery\n\n| Area | Price |\n|-|-|\n{rows}")
    knowledge = business.knowledge()
    assert knowledge.read(knowledge.retrieve("How much is delivery to zone 14?")[0].passage).sentences[-1] == "$114."
    assert answer(knowledge, "How much is delivery to zone 35?") is None


def test_the_owners_labels_teach_wording_and_gaps_with_no_restart(business, marina):
    haul, gap = "Could you do a haul-out for me?", "Are the showers free of charge?"
    assert (answer(marina, haul), bool(answer(marina, gap))) == (None, True)
    business.save("labels.csv", "question,answer\nCan you do a haul-out?,our crane lifts\nAre the showers free?,\n")
    assert "crane" in answer(marina, haul)
    assert answer(marina, gap) is None
    assert "showers" in answer(marina, "Do you have showers?")


def test_broken_labels_are_logged_and_change_nothing(business, marina, caplog):
    business.save("labels.csv", "question,answer\nIs there a chandler?,words that nobody wrote\n")
    assert answer(marina, "Is there a chandler?") is None
    assert "no passage holds" in caplog.text


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.lists(st.sampled_from(FAQ.split()), max_size=600).map(" ".join), st.floats(0, 1))
def test_any_turn_gives_readable_hits_in_order(marina, question, confidence):
    hits = marina.retrieve(question, confidence=confidence)
    probabilities = [hit.probability for hit in hits]
    assert len(hits) <= 3
    assert [1, *probabilities, 0] == sorted([1, *probabilities, 0], reverse=True)
    assert all(marina.read(hit.passage).sentences for hit in hits)


def test_calls_at_once_get_the_same_hits(marina):
    questions = [f"Is there {thing} at berth {n}?" for n in range(8) for thing in ("fuel", "parking", "a shower")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(marina.retrieve, questions))
    assert together == list(map(marina.retrieve, questions))


def test_a_floor_fitted_on_other_trades_holds_on_a_new_one(encoders):
    others = [
        trial for name in ("dentist", "garage", "shop") for trial in trials(BUSINESSES / "en" / name, "en", *encoders)
    ]
    floor = fit(others, Floor.fitted("en"))
    outcomes = [
        outcome(trial, floor) for trial in trials(BUSINESSES / "en" / "gym", "en", *encoders) if not trial.withheld
    ]
    assert np.mean([right for answerable, right, _ in outcomes if answerable]) >= 0.9
    assert np.mean([p < BANDS.answer for answerable, _, p in outcomes if not answerable]) >= 0.8


def test_models_load_from_local_folders(encoders):
    stem = cache_folder() / "models" / "sentence-transformers--all-MiniLM-L6-v2"
    local = ModelSettings(embedder=f"{stem}-model2vec", reranker=f"{stem}-ct2")
    for loaded, default in zip((load_embedder(local), load_reranker(local)), encoders, strict=True):
        dog, puppy, tax = loaded.encode(["a dog", "a puppy", "income tax"])
        assert dog @ puppy > 0.6 > 0.3 > dog @ tax
        assert np.allclose(dog, default.encode(["a dog"])[0])


def test_a_folder_that_holds_no_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path / "cache"))
    for load, key in ((load_embedder, "embedder"), (load_reranker, "reranker")):
        with pytest.raises(OnRecordError, match=r"has no config\.json"):
            load(ModelSettings(**{key: str(tmp_path)}))
