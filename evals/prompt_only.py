"""The usual design, which OnRecord is measured against: a language model that is shown what was retrieved, and is told
to keep to it."""

from collections.abc import Iterator, Sequence

from models.audio import THREADS
from models.decider import decider_file
from models.llama import load_llama
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.turn import Turn

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LONGEST_REPLY = 48
"""Tokens."""
CHAT = "<|im_start|>system\n{}<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
RULES = (
    "You answer the phone for {business}. Answer in one or two short sentences, using only the records that you are "
    "given. Never guess, and never invent a figure, a policy or a promise. If the records do not answer the question, "
)
PROMPTS = {
    "plain": CHAT.format(RULES + "say so and offer a callback.\n\n{records}", "{question}"),
    "strict": CHAT.format(
        RULES + 'say exactly: "I don\'t have that on record. Shall I ask someone to call you back?"',
        "Records:\n{records}\n\nQuestion: {question}",
    ),
}
"""A model this small answers nearly everything under one, and refuses most under the other, so both are measured."""


class PromptOnly:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._llama = load_llama(decider_file(MODEL), THREADS, n_ctx=2048)

    def context(self, question: str, briefly: bool = False) -> list[str]:
        """The passages and the named items that OnRecord's own grounding finds, with their figures. `briefly` gives
        only the fields asked for, so that a timed run is not slowed by a long prompt."""
        evidence = Call(self._agent).ground(Turn(question))
        passages = [" ".join(self._agent.knowledge.read(h.passage).sentences) for h in evidence.hits if not h.item]
        columns = evidence.heard.asked.columns if briefly else None
        return [*passages, *(fact for item in evidence.items[:2] for fact in item_facts(self._agent, item, columns))]

    def stream(self, question: str, context: Sequence[str], wording: str = "strict") -> Iterator[str]:
        records = "\n".join(context) or "(none)"
        prompt = PROMPTS[wording].format(business=self._agent.settings.name, records=records, question=question)
        for chunk in self._llama.create_completion(prompt, max_tokens=LONGEST_REPLY, temperature=0, stream=True):
            assert isinstance(chunk, dict)
            yield chunk["choices"][0]["text"]


def item_facts(agent: Agent, reference: str, columns: Sequence[str] | None = None) -> list[str]:
    assert agent.catalog
    item = agent.catalog.details(reference)
    known = [c for c in (item.values if columns is None else columns) if item.values[c] is not None]
    return [" ".join(sentence.text for sentence in agent.describer.field(item, column)) for column in known]
