"""The record of what passed `onrecord eval`, which `serve --require-eval` holds a deployment to.

The catalog and the documents are no part of it: they are read live, and may change at any time. Nor is how the
agent is reached, where it keeps and sends things, or with what secrets: an evaluation exercises none of that."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from onrecord.errors import OnRecordError
from onrecord.language import PACKS
from onrecord.settings import Settings
from onrecord.store.folder import PACKAGE, data_folder

FILE = "approval.json"
PROGRAM = ("onrecord", "models", "processors", "pipeline")
GATEWAY = {"url", "format", "fields", "headers", "user", "token_env", "expect", "timeout_seconds", "unencrypted"}
OPERATIONAL: dict[str, Any] = dict.fromkeys(("data", "web", "phone", "store", "calendar"), True) | {
    "notify": {"mail": True, "webhook": True, "sms": GATEWAY},
    "transactions": {"__all__": {"token_env"}},
}

Fingerprint = Mapping[str, str]


def fingerprint(settings: Settings) -> dict[str, str]:
    """Digests only, since a setting may hold a password. A local model counts by its content, a hub's by its name."""
    sources = settings.models.model_dump() | settings.phrasing.model_dump(include={"writer", "entailment"})
    named = {key: _of_files([Path(s)]) if s and Path(s).is_absolute() else s for key, s in sources.items()}
    trained = [PACKAGE.parent / "models" / "artefacts"]
    return {
        "models": digest([named, _of_files(trained)]),
        "prompts": _of_files([PACKS / settings.language]),
        "settings": digest(_conduct(settings)),
        "program": _of_files(path for name in PROGRAM for path in sorted((PACKAGE.parent / name).rglob("*.py"))),
    }


def _conduct(settings: Settings) -> dict[str, Any]:
    """The settings that bear on what the agent says and does."""
    conduct = settings.model_dump(mode="json", exclude=OPERATIONAL | {"models": True})
    if catalog := conduct["catalog"]:
        catalog["source"] = re.sub(r"(://[^/:@]*):.*@", r"\1@", catalog["source"])
    return conduct


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]


def changes(then: Fingerprint, now: Fingerprint) -> list[str]:
    return [part for part in now if then.get(part) != now[part]]


def approve(settings: Settings, passed: Fingerprint, figures: Mapping[str, Any]) -> None:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    record = {"at": at, "fingerprint": dict(passed), "models": settings.models.model_dump(), "figures": figures}
    (data_folder(settings) / FILE).write_text(json.dumps(record, indent=1), encoding="utf-8")


def withdraw(settings: Settings, failed: Fingerprint) -> None:
    """What has now failed is no longer approved. An earlier pass of something else stands, to go back to."""
    if _approved(settings) == failed:
        (data_folder(settings) / FILE).unlink()


def require_approval(settings: Settings) -> None:
    remedy = f"Run `onrecord eval --agent {settings.folder}` until it passes."
    if (approved := _approved(settings)) is None:
        raise OnRecordError(f"This agent has not passed an evaluation. {remedy}")
    if changed := changes(approved, fingerprint(settings)):
        raise OnRecordError(f"Changed since the evaluation that passed: {', '.join(changed)}. {remedy}")


def _approved(settings: Settings) -> Fingerprint | None:
    try:
        return dict(json.loads((data_folder(settings) / FILE).read_bytes())["fingerprint"])
    except OSError, ValueError, KeyError, TypeError:
        return None


def _of_files(paths: Iterable[Path]) -> str:
    digests = []
    for path in paths:
        for found in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
            with found.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)
