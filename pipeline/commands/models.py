"""`onrecord models`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pipeline.commands import AgentFolder

if TYPE_CHECKING:
    from onrecord.settings import Settings


def models(
    action: Annotated[
        Literal["pull", "check", "list"],
        typer.Argument(help="pull fetches the agent's models, check loads them as `serve` would, list shows all."),
    ] = "pull",
    agent: AgentFolder = None,
    to: Annotated[Path | None, typer.Option(help="With pull: also copy the models into this folder.")] = None,
) -> None:
    """Fetch and convert the agent's models. For a machine with no network, pull them --to a folder, carry it there,
    and name it in $ONRECORD_MODELS."""
    from models import cache, carried
    from onrecord.config import load_settings
    from onrecord.errors import OnRecordError
    from pipeline.terminal import print_line

    if to and action != "pull":
        raise OnRecordError(f"--to goes with pull. To {action} a carried folder, name it in ${cache.CARRIED}.")
    if action == "list":
        home = cache.carried_folder() or cache.cache_folder() / "models"
        _show(folder for folder in home.glob("*") if folder.is_dir() and folder.suffix != ".partial")
        return print_line(f"In {home}")

    settings = load_settings(agent)
    if action == "pull":
        os.environ.pop(cache.CARRIED, None)
        # The files are the same for any device, and the machine with the network may have no GPU.
        settings = settings.model_copy(update={"models": settings.models.model_copy(update={"device": "cpu"})})
    if to:
        carried.fill(to, ())  # A folder that will not do is reported before the downloads.
    _load(settings)
    _show(cache.in_use)
    if to:
        carried.fill(to, cache.in_use)
        print_line(f"Carry {to} to the other machine, and there set {cache.CARRIED} to its path.")
        sources = (*settings.models.model_dump().values(), *settings.phrasing.model_dump().values())
        for source in filter(lambda s: isinstance(s, str) and Path(s).is_absolute(), sources):
            print_line(f"Carry {source} too: agent.toml names it by its path.")
    else:
        print_line(f"Every model that {settings.name} needs is here, and loads.")


def _load(settings: Settings) -> None:
    """Loading proves that a model works, which a download alone would not. The agent's records are not opened."""
    from models.hearing import Hearing
    from models.loading import load_judge, load_models
    from models.voice import Voice

    load_models(settings)
    load_judge(settings)
    Hearing(settings).recogniser.warm()
    Voice(settings.models.voice)


def _show(folders: Iterable[Path]) -> None:
    from pipeline.terminal import print_table

    sizes = {folder: sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) for folder in folders}
    print_table(("Model", "Size"), [(f.name.replace("--", "/"), f"{sizes[f] / 1e6:.0f} MB") for f in sorted(sizes)])
