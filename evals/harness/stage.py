"""The agent as the evaluation runs it: on a stopped clock, away from real data, and with its tools watched."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch
from zoneinfo import ZoneInfo

from models.loading import load_agent
from onrecord.agent import Agent
from onrecord.settings import Settings
from onrecord.store.folder import data_folder

TAUGHT = ("answers.csv", "labels.csv")
"""What the owner has written in the console, which the agent speaks from."""

Returned = Mapping[str, Sequence[Any]]
"""What each watched method returned, by its name."""


@dataclass
class Clock:
    zone: ZoneInfo
    local: datetime

    def __call__(self) -> datetime:
        return self.local.replace(tzinfo=self.zone)


@dataclass(frozen=True)
class Stage:
    agent: Agent
    clock: Clock


def not_sent(values: Mapping[str, Any], key: str) -> dict[str, str]:
    return {"error": "this transaction is not among the suite's real_transactions"}


@contextmanager
def scratch_stage(settings: Settings, now: datetime, real_transactions: Sequence[str] = ()) -> Iterator[Stage]:
    cut_off = {"url": None, "python": f"{__name__}:{not_sent.__name__}"}
    transactions = {
        name: declared if name in real_transactions else declared.model_copy(update=cut_off)
        for name, declared in settings.transactions.items()
    }
    clock, real_data = Clock(ZoneInfo(settings.timezone), now), data_folder(settings)
    with tempfile.TemporaryDirectory() as data, patch.dict(os.environ, ONRECORD_DATA=data):
        for path in filter(Path.exists, (real_data / name for name in TAUGHT)):
            shutil.copy(path, data)
        yield Stage(load_agent(settings.model_copy(update={"data": data, "transactions": transactions}), clock), clock)


@contextmanager
def watching(*methods: tuple[object, str]) -> Iterator[Returned]:
    """Grounding is judged by what the tools were seen to return, and not by the agent's own account of it."""
    returned: dict[str, list[Any]] = defaultdict(list)

    def watched(owner: object, name: str) -> Any:
        real = getattr(owner, name)

        def method(*arguments: Any, **options: Any) -> Any:
            returned[name].append(result := real(*arguments, **options))
            return result

        return patch.object(owner, name, method)

    with ExitStack() as stack:
        for owner, name in methods:
            if owner is not None:
                stack.enter_context(watched(owner, name))
        yield returned
