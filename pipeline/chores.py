"""The changes that the owner makes from a terminal."""

import sys
from datetime import UTC, datetime

from sqlalchemy import Engine

from onrecord.errors import OnRecordError
from onrecord.retrieval.terms import words
from onrecord.review.disputes import Expectation, save_case
from onrecord.review.questions import refused_questions
from onrecord.settings import Settings
from onrecord.store import feeds
from onrecord.store.desk import Desk
from onrecord.store.diary import Diary, open_diary
from onrecord.store.journal import Journal
from onrecord.store.logins import Logins
from onrecord.store.refusals import Wording, close_wordings
from pipeline.terminal import print_line


class Chores:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings, self._engine, self._now = settings, engine, datetime.now(UTC)
        self._desk = Desk(engine, Diary(settings, engine))

    def set_password(self, password: str) -> None:
        Logins(self._engine).set_password(password)
        print_line(f"The password of {self._settings.name} is set. `onrecord serve` has the console at /console.")

    def issue_feed(self) -> None:
        print_line(feeds.issue(self._engine))
        print(
            "Put the server's address before this path, and subscribe to it in a calendar app. Whoever has it can "
            "read callers' names and numbers. It is shown only now, and any earlier one has stopped working.",
            file=sys.stderr,
        )

    def revoke_feed(self) -> None:
        feeds.revoke(self._engine)
        print_line("The feed is off.")

    def mark_booking(self, code: str) -> None:
        self._desk.mark_booking(code, self._now)
        print_line("Marked as handled.")

    def cancel_booking(self, code: str) -> None:
        Desk(self._engine, open_diary(self._settings, self._engine)).cancel_booking(code, self._now)
        print_line("The booking is cancelled, and its time is free again. Please tell the caller.")

    def mark_callback(self, number: int) -> None:
        self._desk.mark_callback(number, self._now)
        print_line("Marked as handled.")

    def settle(self, key: str) -> None:
        if not Journal(self._engine).settle(key):
            raise OnRecordError(f"No unsettled transaction has the key {key!r}. --unsettled lists them.")
        print_line("Settled. Callers can ask for this transaction again.")

    def dispute(self, call: str, turn: int, expect: Expectation, wording: str) -> None:
        from onrecord.catalog.catalog import Catalog

        catalog = Catalog(self._settings) if self._settings.catalog else None
        path, case = save_case(self._settings, self._engine, catalog, call, turn, expect, wording)
        for line in case.splitlines():
            print_line(line)
        print_line(f"Added to {path}, which `onrecord eval` plays. Read it over before you share it.", "bold")

    def answer(self, question: str, answer: str) -> None:
        from models.loading import load_agent
        from onrecord.review.answers import teach

        for trial in teach(load_agent(self._settings), question, answer, self._wordings(question)):
            print_line(f"Caller  {trial.question}", "cyan")
            print_line(f"Agent   {' '.join(sentence.text for sentence in trial.reply.sentences)}")
            if trial.after_yes:
                print_line(f"        After a yes: {trial.after_yes}")
            if not trial.answered:
                print_line("        This wording does not get the answer. Use the caller's own words in it.", "bold")

    def dismiss(self, question: str) -> None:
        if not (wordings := self._wordings(question)):
            raise OnRecordError(f"Nobody was refused an answer to {question!r}. --refused lists the questions.")
        close_wordings(self._engine, [wording.key for wording in wordings], self._now)
        print_line("Dismissed. It comes back if it is asked again.")

    def _wordings(self, question: str) -> tuple[Wording, ...]:
        """All those of the refused question that was put in these words."""
        from models.reranker import load_reranker

        for group in refused_questions(self._engine, load_reranker(self._settings.models), self._settings.language):
            if any(words(wording.question) == words(question) for wording in group.wordings):
                return group.wordings
        return ()
