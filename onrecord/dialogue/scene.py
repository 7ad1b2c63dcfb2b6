"""What the parts of the dialogue share: the scene that they read, and the step that they return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from onrecord.catalog.catalog import Catalog
from onrecord.dialogue.state import Prompt, State
from onrecord.evidence import Evidence
from onrecord.routes.choice import Line
from onrecord.sentence import Sentence
from onrecord.settings.routes import RouteType
from onrecord.turn import Card, ReplyKind
from onrecord.writes import Write

if TYPE_CHECKING:
    from onrecord.agent import Agent


@dataclass(frozen=True)
class Step:
    state: State
    kind: ReplyKind
    sentences: tuple[Sentence, ...] = ()
    prompt: Prompt = field(default_factory=Prompt)
    total: int | None = None
    fields: Mapping[str, Any] | None = None
    route: str | None = None
    cards: tuple[Card, ...] = ()
    write: Write | None = None
    """To be performed. The step that follows from its outcome is what gets spoken."""
    committed: Mapping[str, Any] | None = None
    check_back: str | None = None
    """The text that a yes would bring."""
    ends_call: bool = False

    def then(self, other: Step) -> Step:
        """Two things done in one reply. `other` was made from this step's state."""
        kinds = (self.kind, other.kind)
        kind = next(
            (kind for kind in ("done", "read_back") if kind in kinds), other.kind if self.kind == "chat" else self.kind
        )
        return replace(
            other,
            kind=kind,
            sentences=self.sentences + other.sentences,
            total=self.total if other.total is None else other.total,
            fields={**(self.fields or {}), **(other.fields or {})} or None,
            route=self.route or other.route,
            cards=self.cards or other.cards,
            committed=self.committed or other.committed,
        )

    def after(self, *sentences: Sentence) -> Step:
        return replace(self, sentences=sentences + self.sentences)


@dataclass(frozen=True)
class Scene:
    agent: Agent
    evidence: Evidence
    state: State
    line: Line = field(default_factory=Line)

    @property
    def catalog(self) -> Catalog:
        assert self.agent.catalog, "no candidate mentions items unless there is a catalog"
        return self.agent.catalog

    def route(self, *types: RouteType) -> str | None:
        """The first route that can take this caller now, of these types if any are given."""
        return self.agent.routes.first(self.evidence.now, self.line, self.state.failed_routes, types)

    def without_route(self, route: str) -> Scene:
        return self.having(failed_routes=(*self.state.failed_routes, route))

    def having(self, **changes: Any) -> Scene:
        return replace(self, state=replace(self.state, **changes))

    def following(self, step: Step) -> Scene:
        return replace(self, state=step.state)

    def phrase(self, key: str) -> Sentence:
        return self.agent.wording.phrase(key)

    def say(self, kind: ReplyKind, *said: Sentence | str, **prompt: Any) -> Step:
        """A step of sentences and phrase keys, which leaves `prompt` open."""
        sentences = tuple(self.phrase(piece) if isinstance(piece, str) else piece for piece in said)
        return Step(self.state, kind, sentences, Prompt(**prompt))
