"""llama.cpp on the processor that it was compiled for."""

import llama_cpp
import pytest

from models.decider import load_decider
from models.llama import load_llama
from onrecord.settings import ModelSettings


@pytest.mark.parametrize(("features", "repacked"), [(b"CPU : AVX2 = 1 |", True), (b"CPU : AMX_INT8 = 1 |", False)])
def test_weights_are_repacked_only_where_that_cannot_lead_to_amx(monkeypatch, features, repacked):
    file = load_decider(ModelSettings(), "en")._llama.model_path
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: features)
    llama = load_llama(file, 1, vocab_only=True)
    assert llama.model_params.use_extra_bufts == repacked
