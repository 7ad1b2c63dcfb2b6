"""What one box keeps about calls in its data folder: recordings, labelled questions and saved disputes."""

from collections.abc import Collection
from pathlib import Path

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from onrecord.erasure.number import Number
from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.review.answers import Answers
from onrecord.review.disputes import case_mark
from onrecord.scripts import DISPUTES, disputes_file
from onrecord.settings import Settings
from onrecord.store.folder import recordings_folder, replace_file
from onrecord.store.refusals import wording_key


class Files:
    """`traces` are the ids of calls and the keys of wordings."""

    def __init__(self, settings: Settings, traces: Collection[str], number: Number | None = None) -> None:
        self._answers, self._disputes = Answers(settings), disputes_file(settings)
        self._marks = tuple(map(case_mark, traces))
        self.recordings: list[Path] = [path for path in recordings_folder(settings).glob("*") if path.stem in traces]
        self.labels = [
            wording
            for wording in self._answers.labelled()
            if wording_key(wording) in traces or (number and number.is_said([wording]))
        ]
        self.cases = self._without_cases()[0]
        self.answers = [q for q, a in self._answers.written().items() if number and number.is_said([q, a])]
        """The owner's own answers that hold the number. They are left for the owner to reword."""

    def erase(self) -> None:
        try:
            for path in self.recordings:
                path.unlink(missing_ok=True)
            if self.labels:
                self._answers.unlabel(self.labels)
            if self.cases:
                with FileLock(f"{self._disputes}.lock"):
                    if rest := self._without_cases()[1]:
                        replace_file(self._disputes, rest, 0o600)
                    else:
                        self._disputes.unlink()
        except OSError as error:
            raise OnRecordError(f"Cannot erase from {error.filename}: {error.strerror}. Check the folder.") from None

    def _without_cases(self) -> tuple[int, str]:
        """How many of the saved disputes come from these calls, and the file without them if any other is left."""
        if not self._disputes.exists():
            return 0, ""
        try:
            suite = tomlkit.parse(decode(self._disputes.read_bytes()))
        except (OSError, TOMLKitError) as error:
            raise OnRecordError(f"Cannot read {self._disputes} ({error}). Mend it or delete it.") from None
        subjects = suite.get("calls", {})
        cases = subjects.get(DISPUTES, [])
        theirs = [place for place, case in enumerate(cases) if str(case.get("name")).endswith(self._marks)]
        nothing_else = len(theirs) == len(cases) and len(suite) == len(subjects) == 1
        for place in reversed(theirs):
            del cases[place]
        return len(theirs), "" if nothing_else else tomlkit.dumps(suite)
