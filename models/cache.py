"""The user's model cache. A model's folder appears whole or not at all."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from onrecord.errors import OnRecordError


def cache_folder() -> Path:
    return Path(os.environ.get("ONRECORD_CACHE") or user_cache_path("onrecord"))


def prepared(name: str, build: Callable[[Path], None]) -> Path:
    """The folder of the model `name`, which `build` fills on first use. An interrupted build starts again."""
    folder = cache_folder() / "models" / name.replace("/", "--")
    if folder.exists():
        return folder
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
    return folder


@contextmanager
def published(source: str, files: Sequence[str], building: Path) -> Iterator[Path]:
    """A publisher's files, during a build: a local folder as it is, or a hub download that is then removed."""
    if Path(source).is_dir():
        yield Path(source)
        return
    from huggingface_hub import snapshot_download

    download = building / "download"
    try:
        snapshot_download(source, allow_patterns=list(files), local_dir=download)
    except Exception as error:
        raise OnRecordError(
            f"Could not fetch the model {source}: {str(error).strip().splitlines()[0]}\n"
            "Check the name and the network, or give a local folder under [models] in agent.toml."
        ) from error
    yield download
    shutil.rmtree(download)
