"""Which replies may be phrased, and how their sentences cite the passage."""

from dataclasses import replace

from onrecord.actions import Action, Answer, Reflex
from onrecord.dialogue.scene import Scene, Step
from onrecord.documents.prose import prose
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
    body, verdict = reading.sentences[len(reading.lead) :], prose(agent.settings.language).verdict
    if not all(heading.endswith("?") for heading in reading.lead) or verdict.match(body[0]):
        return step, Attempt("needs_heading")
    attempt = agent.phraser.word(scene.evidence.turn.text, body, withdrawn)
    if not attempt.sentences:
        return step, attempt
    source, cited = Source("phrased", action.passage), {"as_written": " ".join(body)}
    sentences = (agent.wording.sentence(text, source, cited) for text in attempt.sentences)
    # The passage's own question may limit it, so it is still spoken first, as written.
    return replace(step, sentences=(*step.sentences[: -len(body)], *sentences)), attempt
