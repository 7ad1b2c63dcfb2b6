"""The agent as the evaluation runs it: on a stopped clock, away from real data, and with its tools watched."""

import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch
from zoneinfo import ZoneInfo

from models.loading import load_agent
from onrecord.agent import Agent
from onrecord.config import load_settings
from onrecord.documents.library import ANSWERS, LABELS
from onrecord.routes.dispatch import Dispatch
from onrecord.settings import Settings
from onrecord.settings.routes import NotifySettings
from onrecord.settings.storage import StoreSettings
from onrecord.settings.web import WebSettings
from onrecord.store.folder import data_folder, data_home

TAUGHT = (ANSWERS, LABELS)
"""What the owner has written in the console, which the agent speaks from."""
ISOLATED_ONRECORD = (sys.executable, "-c", f"from {__name__} import isolated_main; isolated_main()")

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


def isolated(settings: Settings, data: str, real_transactions: Sequence[str] = ()) -> Settings:
    """The same agent with a store and a diary of its own, and no way to the owner's systems. What it has to tell staff
    is never queued."""
    cut_off = {"url": None, "python": f"{__name__}:{not_sent.__name__}"}
    transactions = {
        name: declared if name in real_transactions else declared.model_copy(update=cut_off)
        for name, declared in settings.transactions.items()
    }
    # The gateway stays, since it decides what is offered. One stand-in caller makes all the calls.
    gateway = settings.notify.sms and settings.notify.sms.model_copy(update={"per_number": 10**9, "per_day": 10**9})
    own = {"data": data, "store": StoreSettings(), "calendar": None, "notify": NotifySettings(sms=gateway)}
    return settings.model_copy(update=own | {"transactions": transactions})


@contextmanager
def scratch_stage(settings: Settings, now: datetime, real_transactions: Sequence[str] = ()) -> Iterator[Stage]:
    clock, real_data = Clock(ZoneInfo(settings.timezone), now), data_folder(settings)
    with tempfile.TemporaryDirectory() as data, patch.dict(os.environ, ONRECORD_DATA=data):
        for path in filter(Path.exists, (real_data / name for name in TAUGHT)):
            path.copy_into(data)
        agent = load_agent(isolated(settings, data, real_transactions), clock)
        with patch.object(agent.dispatch, "send_text", _accepted):
            yield Stage(agent, clock)


def isolated_main() -> None:
    """The `onrecord` command, for a server that is to be measured. It delivers nothing, and listens as by default."""
    from pipeline.cli import main

    def load(folder: Path | None) -> Settings:
        settings = isolated(load_settings(folder), str(data_home() / "isolated"))
        return settings.model_copy(update={"web": WebSettings()})

    with (
        patch("onrecord.config.load_settings", load),
        patch.object(Dispatch, "running", nullcontext),
        patch.object(Dispatch, "send_text", _accepted),
    ):
        main()


def _accepted(*_: object) -> bool:
    return True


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
