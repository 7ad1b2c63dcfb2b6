import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.decider import BASE, Decider, decider_file, load_decider
from onrecord.decision import Ballot, EvidenceAlone
from onrecord.errors import OnRecordError
from onrecord.settings import ModelSettings


@settings(max_examples=15)
@given(st.lists(st.text(max_size=12), min_size=2, max_size=3, unique=True), st.text(max_size=40))
def test_any_reference_stays_text_in_the_grammar(text_models, references, turn):
    options = tuple(
        json.dumps({"action": "quote", "items": [f'"\\|{name}']}, separators=(",", ":")) for name in references
    )
    prompt = turn.encode(errors="ignore").decode()
    assert text_models[2].choose(Ballot(prompt, options, (0.0,) * len(options))).text in options


def test_the_grammar_and_not_the_option_list_has_the_last_word(text_models):
    class Narrow(Ballot):
        grammar = 'root ::= "{\\"action\\":\\"more\\"}"'

    ballot = Narrow("Caller: hello\n", ('{"action":"hello"}', '{"action":"more"}'), (0.0, -20.0))
    assert text_models[2].choose(ballot).text == '{"action":"more"}'


@pytest.mark.parametrize(
    ("turns", "action"),
    [
        (["I need a good vet for my cat."], "refuse_and_route"),
        (["Wait, am I speaking with a computer?"], "chat"),
        (["I'm afraid I have to cancel my visit."], "ask"),
    ],
)
def test_the_model_mends_what_the_evidence_alone_gets_wrong(make_agent, demo, dial, turns, action):
    assert dial(make_agent(decider=EvidenceAlone())).says(*turns).action != action
    assert dial(demo).says(*turns).action == action


def test_a_gguf_model_without_the_adapter_takes_a_call(make_agent, dial):
    decider = load_decider(ModelSettings(decider=str(decider_file(BASE))), "en")
    assert dial(make_agent(decider=decider)).says("How much is Willow Court?").fields == {"rent": 1150}


def test_a_file_that_is_no_model_is_a_clear_error(tmp_path):
    (tmp_path / "model.gguf").write_text("not a model")
    with pytest.raises(OnRecordError, match="could not be loaded"):
        Decider(tmp_path / "model.gguf", "")
