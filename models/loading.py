"""Loads the text models and makes an agent of them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple

from models.deberta import Deberta
from models.decider import decider_file, load_decider
from models.embedder import load_embedder
from models.entailment import Entailment
from models.reranker import load_reranker
from models.writer import Writer
from onrecord.agent import Agent
from onrecord.decision import Decider
from onrecord.phrasing.checks import grammar
from onrecord.phrasing.phraser import Phraser, lesson
from onrecord.phrasing.sources import checker
from onrecord.retrieval.encoders import Encoder, Reranker
from onrecord.settings import Settings


class TextModels(NamedTuple):
    embedder: Encoder
    reranker: Reranker
    decider: Decider
    phraser: Phraser | None


def load_models(settings: Settings) -> TextModels:
    phraser = load_phraser(settings)
    with ThreadPoolExecutor(1) as pool:
        decider = pool.submit(load_decider, settings.models, settings.language)
        return TextModels(load_embedder(settings.models), load_reranker(settings.models), decider.result(), phraser)


def load_agent(settings: Settings, clock: Callable[[], datetime] | None = None) -> Agent:
    embedder, reranker, decider, phraser = load_models(settings)
    return Agent(settings, embedder, reranker, decider, clock, phraser)


def load_phraser(settings: Settings) -> Phraser | None:
    if settings.answers == "verbatim":
        return None
    language, phrasing, entailment = settings.language, settings.phrasing, Entailment(checker(settings, "entailment"))
    file = decider_file(phrasing.writer)
    writer = Writer(file, lesson(language), grammar(language), phrasing.threads, settings.models.device)
    return Phraser(settings, writer, entailment)


def load_judge(settings: Settings) -> Deberta | None:
    """For `onrecord eval`. It cannot be the agent's own entailment model: each must be of its own family."""
    return Deberta(checker(settings, "judge")) if settings.answers == "phrased" else None
