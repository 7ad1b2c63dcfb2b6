"""French questions against French documents, with the multilingual models."""

import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from evals.floor import BUSINESSES, fit, outcome, trials
from models.bert import Bert
from models.embedder import load_embedder
from models.reranker import load_reranker
from models.vocabulary import prune, read_tokenizer
from onrecord.knowledge import Knowledge
from onrecord.retrieval.floor import Floor
from onrecord.retrieval.terms import lexicon
from onrecord.settings import DocumentSettings, FloorSettings, ModelSettings, Settings

BANDS = FloorSettings()
MODELS = ModelSettings().speaking("fr")


@pytest.fixture(scope="module")
def encoders():
    return load_embedder(MODELS), load_reranker(MODELS)


@pytest.fixture(scope="module")
def campsite(encoders):
    folder, documents = BUSINESSES / "fr" / "camping", DocumentSettings(path="questions.md")
    return Knowledge(
        Settings(folder=folder, name="Les Trois Chênes", language="fr", documents=documents), None, *encoders
    )


def test_the_language_chooses_the_models_unless_the_owner_does(tmp_path):
    def models(**given):
        return Settings.model_validate({"folder": tmp_path, "name": "A", **given}).models

    assert (models().language, models().voice) == ("en", "en_US-ljspeech-medium")
    assert (models(language="fr").language, models(language="fr").voice) == ("fr", "fr_FR-siwis-medium")
    assert models(language="fr", models={"voice": "fr_FR-tom-medium"}).voice == "fr_FR-tom-medium"


def test_forms_of_a_word_are_one_term_and_lookalikes_are_not():
    terms = lexicon("fr").terms
    assert terms("annulée") == terms("les annulations") == terms("l’annulation") == terms("résilier")
    assert len({*terms("garant"), *terms("gare"), *terms("garer")}) == 3


def test_the_summer_is_the_winter_s_rival_and_not_the_verb():
    french = lexicon("fr")
    (summer,), (winter,) = french.terms("d'été"), french.terms("en hiver")
    assert winter in french.rivals[summer]
    assert french.terms("il a été annulé") == french.terms("annulé")


def test_both_models_know_french_words(encoders):
    for encoder in encoders:
        car, vehicle, tax = encoder.encode(["voiture", "véhicule", "impôt"])
        assert car @ vehicle > 0.7 > 0.45 > car @ tax


def test_a_pruned_vocabulary_cuts_its_own_alphabet_as_before():
    bert = Bert(None, "fr")
    assert bert.tokenizer.get_vocab_size() < 100_000
    described, text = read_tokenizer(bert.folder), "le dépôt de garantie est rendu"
    kept = prune(described, "[a-zéô]")
    ids = Tokenizer.from_str(json.dumps(described)).encode(text).ids
    assert [kept[token] for token in ids if token != 1] == bert.tokenizer.encode(text).ids


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Bonjour, je voulais savoir si les chiens sont acceptés.", "animal par emplacement"),
        ("est ce que la piscine est chauffee", "chauffée de mai"),
        ("Aux Trois Chênes, il y a internet\u202f?", "wifi est gratuit"),
    ],
)
def test_a_question_finds_its_passage(campsite, question, words):
    best = campsite.retrieve(question)[0]
    assert words in " ".join(campsite.read(best.passage).sentences)
    assert best.probability >= BANDS.answer


@pytest.mark.parametrize("question", ["Qui a composé le Boléro ?", "Vous avez un minigolf ?", "Привет, как дела?", "…"])
def test_what_is_not_on_record_is_not_answered(campsite, question):
    assert all(hit.probability < BANDS.answer for hit in campsite.retrieve(question))


def test_a_floor_fitted_on_other_trades_holds_on_new_ones(encoders):
    def asked(*names):
        return [trial for name in names for trial in trials(BUSINESSES / "fr" / name, "fr", *encoders)]

    floor = fit(asked("camping", "cave", "creche", "veterinaire"), Floor.fitted("fr"))
    outcomes = [outcome(trial, floor) for trial in asked("coworking", "demenageur") if not trial.withheld]
    assert np.mean([right for answerable, right, _ in outcomes if answerable]) >= 0.8
    assert np.mean([p < BANDS.answer for answerable, _, p in outcomes if not answerable]) >= 0.85
