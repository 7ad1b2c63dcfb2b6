"""Which replies may be phrased, and how their sentences cite the passage."""

from dataclasses import replace

from onrecord.actions import Action, Answer, Reflex
from onrecord.dialogue.scene import Scene, Step
from onrecord.errors import SourceUnavailable
from onrecord.phrasing.phraser import Attempt, Stop
from onrecord.sentence import Source


def reword(scene: Scene, action: Action | Reflex, step: Step, withdrawn: Stop) -> tuple[Step, Attempt | None]:
    """Only the direct answer to a question, and only if one passage is all that the reply says."""
    agent = scene.agent
    if not agent.phraser or not isinstance(action, Answer) or step.kind != "answer":
        return step, None
    if scene.state.draft or step.state.draft or step.write:
        return step, Attempt("in_transaction")
    if any(sentence.source != Source("doc", action.passage) for sentence in step.sentences):
        return step, Attempt("several_answers")
    try:
        reading = agent.knowledge.read(action.passage)
    except SourceUnavailable:
        return step, None
    if reading.lead:
        return step, Attempt("needs_heading")
    attempt = agent.phraser.word(scene.evidence.turn.text, reading.sentences, withdrawn)
    source, cited = Source("phrased", action.passage), {"passage": " ".join(reading.sentences)}
    sentences = tuple(agent.wording.sentence(text, source, cited) for text in attempt.sentences)
    return replace(step, sentences=sentences or step.sentences), attempt
