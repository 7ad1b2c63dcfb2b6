"""How long the agent waits for a turn to end, with the real model."""

import pytest

from onrecord.call import Call
from onrecord.patience import FINISHED

LONGEST_PAUSE = 0.6


@pytest.fixture(scope="module")
def chance(agent):
    return agent.decider.ending("en").chance


@pytest.mark.parametrize(
    "words",
    ["What time do you?", "How long has the company?", "Could you tell me.", "Does the second.", "I was wondering."],
)
def test_a_fragment_is_waited_for_whatever_stop_the_recogniser_gave_it(agent, chance, words):
    assert Call(agent).patience(words, chance) > LONGEST_PAUSE - 0.1


@pytest.mark.parametrize("words", ["How much does it cost to replace a lost key?", "Do you have any houses for sale?"])
def test_a_whole_question_is_answered_promptly(agent, chance, words):
    assert Call(agent).patience(words, chance) < 0.55


def test_a_short_answer_to_the_agents_question_needs_no_model(agent):
    call = Call(agent)
    assert call.respond("I would like to visit Willow Court.").asking == "date"
    assert call.patience("Next Tuesday.", lambda _: 0.0) == FINISHED


def test_the_start_of_a_question_is_not_taken_for_a_short_answer(agent, chance):
    call = Call(agent)
    assert call.respond("I would like to visit Willow Court.").asking == "date"
    assert call.patience("How long does?", chance) > FINISHED + 0.1


def test_after_an_offer_only_a_yes_or_a_no_is_a_short_answer(agent, chance):
    call = Call(agent)
    call.respond("What is the capital of Mongolia?")
    assert call.state.last.offer and not call.asking
    assert [call.patience(words, chance) for words in ("Yes, please.", "No, thanks.")] == [FINISHED, FINISHED]
    assert call.patience("I was hoping.", chance) > LONGEST_PAUSE - 0.1


def test_one_turn_leaves_no_trace_in_the_next(chance):
    first = chance("Is there a garden?")
    assert 0 <= chance("word " * 500) <= 1
    assert chance("Is there a garden?") == pytest.approx(first, abs=0.02)
