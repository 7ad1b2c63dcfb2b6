"""Where models are kept: the user's cache, in which a folder appears whole or not at all, or a carried folder."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from models.carried import checked
from onrecord.errors import OnRecordError

CARRIED = "ONRECORD_MODELS"
DAY = 24 * 60 * 60

in_use: set[Path] = set()
"""The folders of the published models that this process has loaded."""


def cache_folder() -> Path:
    return Path(os.environ.get("ONRECORD_CACHE") or user_cache_path("onrecord"))


def carried_folder() -> Path | None:
    return Path(named).expanduser().absolute() if (named := os.environ.get(CARRIED)) else None


def prepared(name: str, build: Callable[[Path], None]) -> Path:
    """The folder of the model `name`, which `build` fills on first use. With a carried folder, nothing is fetched."""
    model = name.replace("/", "--")
    folder = cache_folder() / "models" / model
    # The owner's own files travel with the agent, and converting them takes no network.
    own = Path(name).is_absolute()
    if not own and (carried := carried_folder()):
        folder = checked(carried, model)
    elif not folder.exists():
        _build(name, folder, build)
    if not own:
        in_use.add(folder)
    return folder


def _build(name: str, folder: Path, build: Callable[[Path], None]) -> None:
    """An interrupted build starts again."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            print(f"Preparing {name} (once)", file=sys.stderr)
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            for path in filter(Path.is_file, partial.rglob("*")):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            partial.rename(folder)


@contextmanager
def published(source: str, files: Sequence[str], building: Path) -> Iterator[Path]:
    """A publisher's files, during a build: a local folder as it is, or a hub download that is then removed."""
    if Path(source).is_dir():
        yield Path(source)
        return
    from huggingface_hub import constants, snapshot_download

    # A slow mirror may come with a timeout of years, which overflows in the HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY)
    download = building / "download"
    try:
        snapshot_download(source, allow_patterns=list(files), local_dir=download)
    except Exception as error:
        raise OnRecordError(
            f"Could not fetch the model {source}: {str(error).strip().splitlines()[0]}\n"
            "Check the name and the network. For a machine with no network, see `onrecord models --help`."
        ) from error
    yield download
    shutil.rmtree(download)
