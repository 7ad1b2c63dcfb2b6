"""Finds an agent's data folder: private to the user, never shared, and not lost when the agent's folder moves.

The data folder names its agent in `agent.json`, and the agent's folder names its data in `.onrecord`. A moved agent
takes that marker along and leaves none behind, which is how a move is told from a copy.
"""

import json
import logging
import os
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from onrecord.errors import OnRecordError
from onrecord.settings import Settings

log = logging.getLogger(__name__)

MARKER = ".onrecord"
OWNER = "agent.json"
PACKAGE = Path(__file__).resolve().parent.parent


def data_home() -> Path:
    return Path(os.environ.get("ONRECORD_DATA") or user_data_path("onrecord"))


def data_folder(settings: Settings) -> Path:
    agent = settings.folder.resolve()
    home = agent / Path(settings.data).expanduser() if settings.data else data_home()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home / "folder.lock"):
        folder = _unshared(home, agent) if settings.data else _own_folder(home, agent, settings.name)
        owner = {"folder": str(agent), "name": settings.name}
        if _owner(folder) != owner:
            replace_file(folder / OWNER, json.dumps(owner))
    return folder


def recordings_folder(settings: Settings) -> Path:
    return data_folder(settings) / "recordings"


def recording_file(settings: Settings, call: str) -> Path:
    return recordings_folder(settings) / f"{call}.flac"


def _unshared(folder: Path, agent: Path) -> Path:
    other = Path(_owner(folder).get("folder", agent))
    if other != agent and (other / "agent.toml").exists():
        raise OnRecordError(
            f"{folder} holds the calls and bookings of the agent in {other}. Set `data` in agent.toml to another "
            f"folder or, if this agent replaces that one, delete {folder / OWNER}."
        )
    return folder


def _own_folder(home: Path, agent: Path, name: str) -> Path:
    marked = _marker(agent)
    if marked and (owner := _owner(home / marked)):
        last_seen = Path(owner["folder"])
        if last_seen == agent or _marker(last_seen) != marked:
            return home / marked
        log.warning("%s is a copy of the agent in %s, so it starts with no calls or bookings", agent, last_seen)
    # The demo is part of the program, and stays as it was shipped.
    can_mark = os.access(agent, os.W_OK) and agent not in (PACKAGE.parent, PACKAGE / "demo")
    # With no marker, the same business at the same place is taken to have been deployed afresh.
    for folder in sorted(home.iterdir()):
        owner = _owner(folder)
        if owner.get("folder") == str(agent) and (owner["name"] == name or not can_mark):
            break
    else:
        folder = Path(tempfile.mkdtemp(prefix=f"{agent.name[:40]}-", dir=home))
    if can_mark:
        replace_file(agent / MARKER, folder.name)
    return folder


def _marker(agent: Path) -> str:
    path = agent / MARKER
    return Path(path.read_text(encoding="utf-8").strip()).name if path.is_file() else ""


def _owner(folder: Path) -> dict[str, str]:
    path = folder / OWNER
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def replace_file(path: Path, text: str, mode: int = 0o666) -> None:
    """A reader finds the old text or the new, never a part."""
    partial = path.with_name(f"{path.name}.partial")
    partial.touch(mode)
    with partial.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
