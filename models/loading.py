"""Loads the text models and makes an agent of them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from models.decider import load_decider
from models.embedder import load_embedder
from models.reranker import load_reranker
from onrecord.agent import Agent
from onrecord.settings import Settings


def load_agent(settings: Settings, clock: Callable[[], datetime] | None = None) -> Agent:
    with ThreadPoolExecutor(1) as pool:
        decider = pool.submit(load_decider, settings.models, settings.language)
        return Agent(settings, load_embedder(settings.models), load_reranker(settings.models), decider.result(), clock)
