"""Whether a caller's words make a whole turn. Whisper cannot tell, for it puts a full stop after any fragment."""

import math
import threading

import llama_cpp
import numpy as np

from models.audio import THREADS
from onrecord.language import pack

CONTEXT, LONGEST_TURN = 384, 48
"""Tokens. Only the end of a longer turn is read."""
ENDINGS = (".", "?", "!", " ?", " !", "\n")
BUSY = 0.3
"""Seconds to wait for the model. After that the answer would no longer save the caller any time."""


class Ending:
    """Asks the decision model's weights, as a plain language model, how likely a sentence is to stop here. It has a
    context of its own, which keeps the examples evaluated."""

    def __init__(self, llama: llama_cpp.Llama, language: str) -> None:
        options = llama_cpp.llama_context_default_params()
        options.n_ctx = options.n_batch = CONTEXT
        options.n_ubatch, options.n_threads, options.n_threads_batch = LONGEST_TURN, THREADS, THREADS
        self._llama, self._context = llama, llama_cpp.llama_init_from_model(llama.model, options)
        self._lock = threading.Lock()
        self._endings = list({self._tokens(mark)[-1] for mark in ENDINGS})
        examples = llama.tokenize(pack(language, "ending")["examples"].encode())[LONGEST_TURN - CONTEXT :]
        self._known = len(examples)
        self._read(examples)

    def chance(self, text: str) -> float | None:
        """None if the model is busy, or cannot forget the last turn."""
        tokens = self._tokens(" " + text.rstrip(".?!, \u00a0\u202f"))[-LONGEST_TURN:]
        if not self._lock.acquire(timeout=BUSY):
            return None
        try:
            if not llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self._context), 0, self._known, -1):
                return None
            self._read(tokens)
            logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._context, -1), (self._llama.n_vocab(),))
            odds = np.exp(logits - logits.max())
            return min(1.0, math.fsum(odds[self._endings]) / float(odds.sum()))
        finally:
            self._lock.release()

    def _tokens(self, text: str) -> list[int]:
        return self._llama.tokenize(text.encode(errors="replace"), add_bos=False)

    def _read(self, tokens: list[int]) -> None:
        held = (llama_cpp.llama_token * len(tokens))(*tokens)
        if code := llama_cpp.llama_decode(self._context, llama_cpp.llama_batch_get_one(held, len(tokens))):
            raise RuntimeError(f"llama.cpp could not read the turn: error {code}")
