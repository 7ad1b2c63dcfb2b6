"""One business's agent: its records, its tools and its wording, shared by all its calls."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from onrecord.actions import Reason, Refuse
from onrecord.catalog.catalog import Catalog
from onrecord.decision import Decider
from onrecord.errors import SourceUnavailable
from onrecord.executor import Executor
from onrecord.hearing.alarm import Alarms
from onrecord.hearing.ear import Ear
from onrecord.intents import Intents
from onrecord.knowledge import Knowledge
from onrecord.phrasing.phraser import Phraser
from onrecord.retrieval.encoders import Encoder, Reranker
from onrecord.routes.choice import Routes
from onrecord.routes.dispatch import Dispatch
from onrecord.schedule import Schedule
from onrecord.sentence import Sentence, Source
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.diary import open_diary
from onrecord.store.folder import data_folder
from onrecord.store.ledger import Ledger
from onrecord.wording import Wording, placeholders
from onrecord.wording.describe import Describer
from onrecord.wording.values import Values

BIASED_NAMES = 40


class Agent:
    def __init__(
        self,
        settings: Settings,
        embedder: Encoder,
        reranker: Reranker,
        decider: Decider,
        clock: Callable[[], datetime] | None = None,
        phraser: Phraser | None = None,
    ) -> None:
        zone = ZoneInfo(settings.timezone)
        self.settings, self.decider, self.reranker = settings, decider, reranker
        self.phraser = phraser
        self.now: Callable[[], datetime] = lambda: clock().astimezone(zone) if clock else datetime.now(zone)
        self.wording = Wording(settings)
        self.speller, self.values = self.wording.speller, Values(settings, self.wording)
        self.catalog = catalog = Catalog(settings, self.now) if settings.catalog else None
        self.describer = Describer(
            settings, catalog.fields if catalog else {}, catalog.price_columns if catalog else ()
        )
        self.nouns = self.describer.nouns
        self.store = store = open_store(settings)
        self.knowledge = Knowledge(settings, catalog, embedder, reranker, self.now, data_folder(settings))
        self.ear = Ear(settings, catalog)
        self.ear.lexicon()
        self.alarms = Alarms(settings.emergencies, self.ear.tongue)
        self.intents = Intents(settings.transactions, reranker)
        self.schedule = Schedule(settings) if settings.schedule else None
        self.diary, self.ledger = open_diary(settings, store), Ledger(store, settings.language)
        self.dispatch = Dispatch(settings, store, self.item_label)
        self.routes = Routes(settings, self.dispatch.texts)
        self.executor = Executor(settings, store, self.diary, catalog)

    def refusal(self, reason: Reason) -> Refuse:
        """It names the first route. The dialogue falls back from there, by what can take the caller."""
        return Refuse(reason=reason, route=next(iter(self.settings.routes), None))

    def item_label(self, reference: str) -> str:
        """How staff are told of an item, also while the catalog is down."""
        with suppress(SourceUnavailable):
            if self.catalog and (name := self.catalog.directory().names.get(reference)):
                return f"{name} ({reference})"
        return reference

    def vocabulary(self) -> list[str]:
        """Names that the recogniser is unlikely to know. A long list would help none of them."""
        if not self.catalog:
            return [self.settings.name]
        directory = self.catalog.directory()
        proper = (
            [value for value in values if value[:1].isupper() and value[1:]] for values in directory.choices.values()
        )
        lists = [names for names in (directory.names.values(), *proper) if len(names) <= BIASED_NAMES]
        return list(dict.fromkeys([self.settings.name, *(name for names in lists for name in names)]))

    def known_sentences(self) -> Iterator[Sentence]:
        """What is worth rendering ahead, the most often spoken first."""
        wording, name = self.wording, self.settings.name
        yield wording.tool("settings", "greeting", {}, business=name)
        yield from (wording.phrase(key) for key, text in wording.phrases.items() if not placeholders(text))
        try:
            items = list(islice(self.catalog.items(), BIASED_NAMES)) if self.catalog else []
            for reading in self.knowledge.readings():
                yield from (wording.sentence(text, Source("doc", reading.passage)) for text in reading.sentences)
        except SourceUnavailable:
            return
        yield from (self.describer.total("found", total) for total in range(len(items) + 1) if items)
        for item in items:
            yield from self.describer.summary(item)[0]
        for item in items:
            yield from (
                s
                for column, value in item.values.items()
                if value is not None
                for s in self.describer.field(item, column)
            )
