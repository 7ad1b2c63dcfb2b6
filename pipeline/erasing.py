"""An erasure in a terminal: what will go, the owner's confirmation, and what is left to do by hand."""

import sys
from datetime import UTC, datetime

from sqlalchemy import Engine

from onrecord.erasure.eraser import Eraser, scrub
from onrecord.erasure.number import Number
from onrecord.erasure.traces import of_call, of_number
from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from onrecord.store.database import is_shared
from onrecord.store.ledger import Ledger
from pipeline.terminal import print_line, print_table, shown_time


class Erasing:
    def __init__(self, settings: Settings, engine: Engine, phone: str, call: str) -> None:
        self._settings, self._engine, self._now = settings, engine, datetime.now(UTC)
        self._number = Number(phone, settings) if phone else None
        self._call = "" if phone else Ledger(engine).call(call).id
        self._subject = self._number.text if self._number else f"call {self._call}"

    def run(self, *, dry_run: bool, ask: bool) -> None:
        print(f"Looking for {self._subject} in all the records.", file=sys.stderr)
        eraser = self._search()
        if not eraser.found:
            if not dry_run:
                scrub(self._engine)  # The last run may have ended before this step.
            raise OnRecordError(f"{self._settings.name} keeps nothing about {self._subject}. Check the number.")
        self._show(eraser)
        if dry_run:
            return
        if ask:
            self._confirm()
            eraser = self._search()  # The caller may have rung again while the question stood.
        eraser.erase()
        print_line(f"Erased {self._subject}.", "bold")
        print_line("Backups, exports and messages that were already sent are out of this command's reach.")
        if is_shared(self._engine):
            print_line("Each other box removes its own recordings and files within ten minutes of serving.")

    def _search(self) -> Eraser:
        traces = of_number(self._engine, self._number) if self._number else of_call(self._engine, self._call)
        return Eraser(self._settings, self._engine, traces, self._number, self._now)

    def _show(self, eraser: Eraser) -> None:
        traces, files = eraser.traces, eraser.files
        rows = [("Call", self._when(c.opened), "", f"{c.id[:8]}, by {c.channel}") for c in traces.calls]
        for it in traces.bookings:
            fate = "UPCOMING: its time is freed, and nobody is told" * (it.starts > self._now and not it.cancelled)
            rows.append(("Booking", self._when(it.starts), it.name, fate))
        rows += [("Callback", self._when(c.at), c.name, "STILL WAITING" * (not c.handled)) for c in traces.callbacks]
        print_line(f"{self._settings.name} keeps this about {self._subject}:", "bold")
        print_table(("What", "When", "Name", ""), rows, "No call, booking or callback request.")
        counts = {
            "Journal entries": len(traces.writes),
            "Messages": len(traces.deliveries),
            "Recordings": len(files.recordings),
            "Labelled questions": len(files.labels),
            "Saved disputes": files.cases,
            "Calendar events": len(eraser.events),
        }
        print_line(" ".join(f"{name}: {count}." for name, count in counts.items()))
        if eraser.diary and not eraser.diary.calendar.erases:
            print_line("Your own diary only gets upcoming bookings cancelled. Erase the caller there yourself.")
        for other in sorted(traces.others):
            print_line(f"Also used in these calls: {other}. If it is the same person's, erase it too.")
        for question in files.answers:
            print_line(f"Your answer to {question!r} holds the number, and stays. Change it in the console.")

    def _confirm(self) -> None:
        """A slip of the finger is seldom made twice."""
        wanted = "the number again" if self._number else "the call's id as listed above"
        print(f"This cannot be undone. To erase it all, type {wanted}: ", end="", flush=True)
        typed = sys.stdin.readline(100).strip()
        print_line()
        if not (self._number.is_same(typed) if self._number else typed in (self._call, self._call[:8])):
            raise OnRecordError("That is not the same, so nothing was erased. In a script, add --yes.")

    def _when(self, moment: datetime) -> str:
        return shown_time(moment, self._settings.timezone)
