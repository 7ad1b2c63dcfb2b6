"""Sentences that are known in advance, rendered while no call is on and kept on disk."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from uuid import uuid4

from models.audio import Samples, from_pcm, to_pcm
from models.cache import cache_folder
from models.voice import VOICE_RATE, Voice
from onrecord.errors import OnRecordError
from onrecord.sentence import Sentence, Source

log = logging.getLogger(__name__)

MOST_SENTENCES = 1500
MOST_BYTES = 400_000_000
"""For each voice, over all agents."""
REMEMBERED = 64
IMPERSONAL_TOOLS = ("catalog", "schedule", "search", "slots")


class Recordings:
    """Only `render_ahead` writes to disk. The latest other sentences stay in memory, unless they could hold a caller's
    name or number. A recording is found by its exact words, so a changed figure is never spoken from an old one."""

    def __init__(self, voice: Voice) -> None:
        self._voice = voice
        stat = voice.file.stat()
        self.folder = cache_folder() / "speech" / f"{voice.file.stem}-{stat.st_size}-{stat.st_mtime_ns}-{VOICE_RATE}"
        self._change = threading.Condition()
        self._calls = 0
        self._stopped = False
        self._recent = lru_cache(REMEMBERED)(
            lambda speech, pace: to_pcm(voice.say(Sentence(speech, Source("tool", "recording"), speech), pace))
        )

    def say(self, sentence: Sentence, pace: float = 1.0) -> Samples:
        if pace == 1:
            with suppress(OSError):
                return from_pcm(self._file(sentence).read_bytes())
        if sentence.source.kind != "tool" or sentence.source.name in IMPERSONAL_TOOLS:
            return from_pcm(self._recent(sentence.speech, pace))
        return self._voice.say(sentence, pace)

    @contextmanager
    def live_call(self) -> Iterator[None]:
        """Keeps `render_ahead` waiting."""
        self._count_calls(+1)
        try:
            yield
        finally:
            self._count_calls(-1)

    def stop(self) -> None:
        with self._change:
            self._stopped = True
            self._change.notify_all()

    def render_ahead(self, known: Callable[[], Iterable[Sentence]]) -> None:
        """Blocks until the sentences are on disk, or `stop`."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            room = MOST_BYTES
            for sentence in islice(known(), MOST_SENTENCES):
                with self._change:
                    self._change.wait_for(lambda: self._stopped or not self._calls)
                if self._stopped or room <= 0:
                    break
                room -= self._keep(sentence)
            self._prune()
        except (OSError, OnRecordError) as error:
            log.warning("Speech is not rendered ahead, so answers will start later: %s", error)

    def _count_calls(self, change: int) -> None:
        with self._change:
            self._calls += change
            self._change.notify_all()

    def _file(self, sentence: Sentence) -> Path:
        return self.folder / f"{hashlib.sha256(sentence.speech.encode(errors='replace')).hexdigest()}.pcm"

    def _keep(self, sentence: Sentence) -> int:
        file = self._file(sentence)
        if not file.exists():
            partial = self.folder / f"{uuid4().hex}.partial"
            with partial.open("wb") as stream:
                stream.write(to_pcm(self._voice.say(sentence)))
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        file.touch()
        return file.stat().st_size

    def _prune(self) -> None:
        room = MOST_BYTES
        for file in sorted(self.folder.iterdir(), key=lambda file: -file.stat().st_mtime):
            room -= file.stat().st_size
            if room < 0:
                file.unlink()
