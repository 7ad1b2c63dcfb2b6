"""The owner's documents as they stand now. A document that cannot be trusted is silent, and the others are not."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from onrecord.documents.cutter import cut
from onrecord.documents.formats import DELIMITED, TEXT, read_blocks
from onrecord.documents.passages import Document, LeftOut
from onrecord.documents.prose import prose
from onrecord.errors import OnRecordError
from onrecord.settings import DocumentSettings, Settings

MOST_FILES = 2_000
MOST_PASSAGES = 50_000
LARGEST_FILE = 20_000_000
QUIET = 0.25
"""Seconds for which a file must have stayed the same, since a "30 days" that is half written reads as "3"."""
DOUBT = 10
"""The same, for a changed text file whose very last character is a digit."""
ASSETS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".css", ".js", ".db", ".ini", ".tmp", ".toml", "~")
DAY = 86_400
LABELS = "labels.csv"
ANSWERS = "answers.csv"
"""In the data folder: the answers written in the review console."""
ANSWERS_NAME = f"console/{ANSWERS}"

log = logging.getLogger(__name__)


class Stamp(NamedTuple):
    size: int
    modified: float
    changed: int
    inode: int


@dataclass(frozen=True)
class _Copy:
    stamp: Stamp | None
    document: Document
    expires: date | None = None


class Library:
    def __init__(
        self, settings: Settings, clock: Callable[[], datetime] | None = None, data: Path | None = None
    ) -> None:
        """Refuses a path that is missing or past the limits. Later on, the same faults silence the documents."""
        self._settings, self._rules = settings, settings.documents or DocumentSettings()
        self._root = settings.folder / Path(self._rules.path).expanduser()
        self._clock = clock or (lambda: datetime.now(UTC))
        self._answers = data and data / ANSWERS
        self._copies: dict[str, _Copy] = {}
        self._silenced: dict[tuple[str, str], Document] = {}
        self._documents: tuple[Document, ...] = ()
        self._lock = threading.Lock()
        self._documents = self._scan()

    def documents(self) -> tuple[Document, ...]:
        """In order of name. The same tuple until something changes."""
        with self._lock:
            try:
                found = self._scan()
            except OnRecordError as error:
                found = (self._silent(self._rules.path, str(error)),)
            if list(map(id, found)) != list(map(id, self._documents)):
                self._documents = found
            return self._documents

    def _scan(self) -> tuple[Document, ...]:
        files: dict[str, tuple[str, Stamp | None]] = {}
        for name, path in self._files():
            files[name] = path, stamp_of(path)
            if len(files) > MOST_FILES:
                raise OnRecordError(f"{self._root} holds more than {MOST_FILES:,} files. Name a smaller folder.")
        self._copies = {name: copy for name, copy in self._copies.items() if name in files}
        passages = 0
        for name, (path, stamp) in files.items():
            if name not in self._copies or self._copies[name].stamp != stamp:
                self._copies[name] = self._read(name, Path(path), stamp)
            passages += len(self._copies[name].document.passages)
            if passages > MOST_PASSAGES:
                raise OnRecordError(f"{self._root} gives more than {MOST_PASSAGES:,} passages. Remove some documents.")
        today = self._clock().astimezone(ZoneInfo(self._settings.timezone)).date()
        return tuple(self._unless_stale(self._copies[name], today) for name in sorted(files))

    def _files(self) -> Iterator[tuple[str, str]]:
        if self._answers and self._answers.exists():
            yield ANSWERS_NAME, str(self._answers)
        if not self._settings.documents:
            return
        if self._root.is_file():
            yield self._root.name, str(self._root)
            return
        if not self._root.is_dir():
            raise OnRecordError(f"There is nothing at {self._root}. Correct `path` under [documents] in agent.toml.")
        # The catalog may lie among the documents, and read as one it would give away its private columns.
        own = ["corpus", *([self._settings.catalog.source] if self._settings.catalog else [])]
        skipped = {str((self._settings.folder / name).resolve()) for name in own}
        root = str(self._root.resolve())
        for folder, folders, names in os.walk(root):
            prefix = folder + os.sep
            folders[:] = [name for name in folders if name[0] not in "._" and prefix + name not in skipped]
            inside = prefix[len(root) + 1 :].replace(os.sep, "/")
            for name in names:
                if (
                    name[0] not in ".~"
                    and not name.lower().endswith(ASSETS)
                    and name != LABELS
                    and prefix + name not in skipped
                ):
                    yield inside + name, prefix + name

    def _read(self, name: str, path: Path, stamp: Stamp | None) -> _Copy:
        try:
            if stamp is None or not path.is_file():
                raise OnRecordError("it cannot be opened. Check that it is a file, and its permissions.")
            if stamp.size > LARGEST_FILE:
                raise OnRecordError(f"it is larger than {LARGEST_FILE // 10**6} MB. Split it.")
            if 0 <= (age := time.time() - stamp.modified) < QUIET:
                time.sleep(QUIET - age)
            changed_text = name in self._copies and age < DOUBT and path.suffix.lower() in (*TEXT, *DELIMITED)
            if changed_text and path.read_bytes().rstrip(b",")[-1:].isdigit():
                return _Copy(None, self._silent(name, "it stops at a figure, so it may still be being written."))
            language = prose(self._settings.language)
            blocks, expires = read_blocks(path, language)
            document = cut(name, blocks, language)
            if stamp_of(str(path)) != stamp:
                raise OnRecordError("it is still being written.")
            if not document.passages and not document.left_out:
                raise OnRecordError("it holds no sentences.")
        except OnRecordError as error:
            return _Copy(stamp, self._silent(name, str(error)))
        except Exception as error:  # Each format's library has failures of its own for a damaged file.
            cause = f"{type(error).__name__}: {error}"
            return _Copy(stamp, self._silent(name, f"it cannot be read ({cause}). Save it again, with no password."))
        self._silenced = {key: silent for key, silent in self._silenced.items() if key[0] != name}
        return _Copy(stamp, document, expires)

    def _unless_stale(self, copy: _Copy, today: date) -> Document:
        name, limit = copy.document.name, self._rules.max_age_days
        if name == ANSWERS_NAME:
            return copy.document
        if expired := [day for day in (copy.expires, self._rules.expires) if day and today > day]:
            return self._silent(name, f"it expired after {min(expired)}. Review it, and set a later `expires`.")
        if limit and copy.stamp and self._clock().timestamp() - copy.stamp.modified > limit * DAY:
            return self._silent(name, f"it is older than max_age_days ({limit:g}). Review it, and save it again.")
        return copy.document

    def _silent(self, name: str, reason: str) -> Document:
        if (name, reason) not in self._silenced:
            log.warning("Nothing is said from %s: %s", name, reason)
            self._silenced[name, reason] = Document(name, left_out=[LeftOut(name, "", reason)])
        return self._silenced[name, reason]


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (every turn looks at every file, and a Path costs more than the look)
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime, status.st_ctime_ns, status.st_ino)
