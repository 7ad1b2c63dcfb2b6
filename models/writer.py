"""The model that words an answer: llama.cpp under a grammar, stopping as soon as it is told to."""

import ctypes
import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter

from models.llama import load_llama
from onrecord.errors import OnRecordError

CONTEXT = 2048
LONGEST = 120
"""Tokens of an answer."""
BATCH = 16
"""Tokens of a prompt that are read between two chances to stop. llama.cpp's own abort callback works on a CPU only, and
would take Python's lock at every node of the graph."""
LIKELIEST = 20
"""The grammar judges only so many tokens. Over the whole vocabulary it would cost more than the model."""
REQUEST = "\0"
"""Stands for the request while the chat template is filled."""


class Writer:
    """For one thread at a time."""

    def __init__(
        self, model: Path, lesson: Sequence[Mapping[str, str]], grammar: str, threads: int | None, device: str = "cpu"
    ) -> None:
        """`lesson` is the chat so far: the instructions, and worked examples."""
        threads = threads or max(1, (os.process_cpu_count() or 1) // 2)
        try:
            self._llama = load_llama(model, threads, device, n_ctx=CONTEXT, n_batch=BATCH)
            template = self._llama.metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE)
            ends = (self._llama.token_eos(), self._llama.token_bos())
            eos, bos = (self._llama.detokenize([token], special=True).decode() if token >= 0 else "" for token in ends)
            messages: Any = [*lesson, {"role": "user", "content": REQUEST}]
            chat = Jinja2ChatFormatter(template, eos, bos)(messages=messages, enable_thinking=False).prompt
            self._before, self._after = (
                self._llama.tokenize(part.encode(), False, True) for part in chat.split(REQUEST)
            )
        except OnRecordError:
            raise
        except Exception as error:
            raise OnRecordError(
                f"The writer could not be loaded: {error}. Set phrasing.writer in agent.toml to a chat model."
            ) from error
        self._vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
        # An empty grammar would allow anything, and one that does not parse would crash the first sample.
        self._grammar = grammar and llama_cpp.llama_sampler_init_grammar(self._vocabulary, grammar.encode(), b"root")
        if not self._grammar:
            raise OnRecordError("The writer's grammar is not valid GBNF. Check phrasing.toml in the language pack.")
        self._read(self._before, lambda: False)

    def write(self, request: str, stop: Callable[[], bool]) -> str | None:
        """The likeliest answer. None if it was stopped, or did not come to an end."""
        # Without special tokens, so that a caller cannot close the request and open an instruction.
        prompt = [*self._before, *self._llama.tokenize(request.encode(errors="replace"), False, False), *self._after]
        if len(prompt) + LONGEST > CONTEXT or not self._read(prompt, stop):
            return None
        grammar, written = llama_cpp.llama_sampler_clone(self._grammar), list[int]()
        try:
            while len(written) < LONGEST and not stop() and (token := self._next(grammar)) is not None:
                if llama_cpp.llama_vocab_is_eog(self._vocabulary, token):
                    return self._llama.detokenize(written).decode().strip()
                llama_cpp.llama_sampler_accept(grammar, token)
                written.append(token)
                self._llama.eval([token])
            return None
        finally:
            llama_cpp.llama_sampler_free(grammar)

    def _read(self, prompt: list[int], stop: Callable[[], bool]) -> bool:
        """Only the lesson is kept from one request to the next, so that no call's words bear on another's answer."""
        memory, kept = llama_cpp.llama_get_memory(self._llama.ctx), min(self._llama.n_tokens, len(self._before))
        if not llama_cpp.llama_memory_seq_rm(memory, 0, kept, -1):
            kept = 0  # a recurrent model cannot forget only the end
            llama_cpp.llama_memory_clear(memory, True)
        self._llama.n_tokens = kept
        for start in range(kept, len(prompt), BATCH):
            if stop():
                return False
            self._llama.eval(prompt[start : start + BATCH])
        return True

    def _next(self, grammar: Any) -> int | None:
        logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._llama.ctx, -1), (self._llama.n_vocab(),))
        likeliest = np.argpartition(logits, -LIKELIEST)[-LIKELIEST:]
        scored = [llama_cpp.llama_token_data(token, logits[token], 0.0) for token in likeliest]
        entries = (llama_cpp.llama_token_data * LIKELIEST)(*scored)
        llama_cpp.llama_sampler_apply(
            grammar, ctypes.byref(llama_cpp.llama_token_data_array(entries, LIKELIEST, -1, False))
        )
        best = max(entries, key=lambda entry: entry.logit)
        return int(best.id) if best.logit > -math.inf else None
