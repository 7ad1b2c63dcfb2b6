"""OnRecord beside a prompt-only agent, on the same questions and by the same judge:
`python -m evals.transcripts.comparison`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from evals.harness.gate import report
from evals.harness.labels import fits
from evals.harness.observed import Observed
from evals.harness.player import Player
from evals.harness.rates import share, spread
from evals.harness.stage import scratch_stage
from evals.harness.suite import Suite, load_suite, suite_file
from evals.harness.wording import words
from evals.prompt_only import PROMPTS, PromptOnly, item_facts
from evals.transcripts.judge import Judge
from evals.transcripts.reading import Exchange, Tool
from evals.transcripts.scoring import score
from models.entailment import Entailment
from onrecord.agent import Agent
from onrecord.config import demo_folder, load_settings
from onrecord.scripts import Script, Step
from pipeline.terminal import print_table

ROWS = ("hallucination", "factuality", "grounding", "refusal_correctness", "answer_rate", "wrong_answers")


def main(out: Annotated[Path | None, typer.Option(help="A folder for each system's transcripts.")] = None) -> None:
    settings = load_settings(demo_folder())
    suite, systems = load_suite(suite_file(settings)), defaultdict[str, list[Exchange]](list)
    with scratch_stage(settings, suite.now) as stage:
        agent, player, usual = stage.agent, Player(stage, suite), PromptOnly(stage.agent)
        for number, step in enumerate(tqdm(list(questions(agent, suite)), unit="turn", leave=False, disable=None)):
            reference, context = _reference(agent, step), usual.context(step.say)
            label = {"call": str(number), "caller": step.say, "reference": reference, "answerable": bool(reference)}
            ((_, replies),) = player.play("", Script(name=step.say, turns=(step,))).steps
            systems["OnRecord"].append(Exchange.model_validate(label | _transcribed(agent, replies[-1])))
            for wording in PROMPTS:
                # A sentence that the token limit cut short is not held against it.
                reply = re.sub(
                    r"(?s)(.*[.!?])\s.*[^.!?]$", r"\1", "".join(usual.stream(step.say, context, wording)).strip()
                )
                exchange = Exchange.model_validate(label | {"agent": reply, "context": context})
                systems[f"Prompt only {wording}"].append(exchange)
    judge, rates = Judge(Entailment(), settings.language), []
    for name, exchanges in systems.items():
        rates.append(report(name, list(score(exchanges, judge)))["rates"])
        if out:
            out.mkdir(parents=True, exist_ok=True)
            lines = "".join(f"{exchange.model_dump_json()}\n" for exchange in exchanges)
            (out / f"{name.lower().replace(' ', '-')}.jsonl").write_text(lines, encoding="utf-8")
    rows = [[rates[0][key]["name"], *(f"{share(own[key])}, {spread(own[key])}" for own in rates)] for key in ROWS]
    print_table(["", *systems], rows)


def questions(agent: Agent, suite: Suite) -> Iterator[Step]:
    """The held-out questions that need no earlier turn, no search and no write, since the other agent has none."""
    assert agent.catalog
    names = agent.catalog.directory().names
    for script in (script for subject in suite.held_out for script in suite.calls[subject]):
        on_item = False
        for step in script.turns:
            named = bool(step.item and step.fields and words(names[step.item]) in words(step.say))
            on_item = on_item or bool(step.item or step.total is not None)
            if not step.also and (named or (not on_item and (step.answer or step.refuse))):
                yield step


def _reference(agent: Agent, step: Step) -> list[str]:
    if step.item and agent.catalog:
        item = agent.catalog.details(step.item)
        return [sentence.text for column in step.fields for sentence in agent.describer.field(item, column)]
    passages = (" ".join(reading.sentences) for reading in agent.knowledge.readings())
    return [passage for passage in passages if fits(step, passage)]


def _transcribed(agent: Agent, seen: Observed) -> dict[str, object]:
    """OnRecord's turn as any agent would log it: what it said, and what its tools had returned."""
    items = [*seen.returned["details"], *(item for found in seen.returned["search"] for item in found.items)]
    context = [" ".join(reading.sentences) for reading in seen.returned["read"]]
    context += (
        fact for reference in dict.fromkeys(i.reference for i in items) for fact in item_facts(agent, reference)
    )
    filled = [sentence for sentence in seen.reply.sentences if sentence.source.kind == "tool"]
    tools = [Tool(name=sentence.source.name, ok=True, result=dict(sentence.values)) for sentence in filled]
    return {"agent": seen.speech, "context": context, "tools": tools}


if __name__ == "__main__":
    typer.run(main)
