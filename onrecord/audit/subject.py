"""The parts of an agent that an audit looks at, and everything that they can say."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from onrecord.catalog.catalog import Catalog
from onrecord.catalog.values import Item
from onrecord.knowledge import Knowledge
from onrecord.language import pack
from onrecord.sentence import Sentence
from onrecord.settings import Settings


@dataclass(frozen=True)
class Subject:
    settings: Settings
    catalog: Catalog | None
    knowledge: Knowledge
    phrases: Mapping[str, str]
    """Templates by key, with the owner's own in place."""
    describe: Callable[[Item, str], Sequence[Sentence]]
    """The sentences that give one field of an item."""

    def owner_templates(self) -> Iterator[tuple[str, str]]:
        """The phrases and templates of `agent.toml`, by setting."""
        yield from ((f"phrases.{key}", phrase) for key, phrase in self.settings.phrases.items())
        for column, field in self.catalog.fields.items() if self.catalog else ():
            for key in ("say", "say_no"):
                yield f"catalog.fields.{column}.{key}", getattr(field, key)
        for name, transaction in self.settings.transactions.items():
            yield f"transactions.{name}.read_back", transaction.read_back
            yield f"transactions.{name}.done", transaction.done
            for slot_name, slot in transaction.slots.items():
                yield f"transactions.{name}.slots.{slot_name}.ask", slot.ask

    def cells(self) -> Iterator[tuple[Item, str]]:
        if self.catalog:
            yield from product(self.catalog.items(), self.catalog.fields)

    def sayings(self) -> Iterator[tuple[str, str]]:
        """Each sentence or template after its origin."""
        for key, template in self.phrases.items():
            yield f"phrases.{key}", template
        yield from ((key, template) for key, template in self.owner_templates() if template)
        for number, emergency in enumerate(self.settings.emergencies, 1):
            yield f"emergencies[{number}].say", emergency.say
        for name, route in self.settings.routes.items():
            written = route.model_dump(include={"say", "say_closed", "link", "item_link"})
            yield from ((f"routes.{name}.{key}", text) for key, text in written.items() if text)
        if self.settings.notify.sms:
            texts = pack(self.settings.language, "routes")["texts"]
            yield from ((f"texts.{key}", template) for key, template in texts.items())
        for reading in self.knowledge.readings():
            yield f"doc:{reading.passage}", " ".join(reading.sentences)
        for item, column in self.cells():
            yield from ((str(sentence.source), sentence.text) for sentence in self.describe(item, column))
