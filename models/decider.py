"""The decision model: llama.cpp choosing one of a turn's candidates under that turn's grammar."""

import ctypes
import hashlib
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import llama_cpp

from models.audio import THREADS
from models.cache import prepared, published
from models.ending import Ending
from models.llama import load_llama
from onrecord.decision import Ballot, EvidenceAlone, Vote
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.settings import ModelSettings

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ADAPTERS = Path(__file__).parent / "artefacts"
TUNED_PREFIX = "Pick the action.\n"
CONTEXT = 1024
LONGEST_WAIT = 12
"""Seconds."""
REMEMBERED = 2000
"""Prompts. With item names masked, many turns repeat word for word, and none holds a figure from the records."""


class Decider:
    """The grammar forces most of the text. That is fed in one batch, and the model runs only where options part."""

    def __init__(self, model: Path, prefix: str, adapter: str | None = None, device: str = "cpu") -> None:
        try:
            self._llama = load_llama(model, THREADS, device, lora_path=adapter, n_ctx=CONTEXT, n_batch=128)
        except (ValueError, RuntimeError) as error:
            raise OnRecordError(
                f"The decision model could not be loaded: {error}. Check [models] in agent.toml."
            ) from error
        self._vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
        self._prefix, self._lock, self._threads = prefix, threading.Lock(), THREADS
        self._logits = lru_cache(REMEMBERED)(self._evaluate)
        self.ending: Callable[[str], Ending] = cache(partial(Ending, self._llama))
        """For a language. Made only once spoken calls need it."""
        self._feed(self._llama.tokenize(prefix.encode()))

    def share_cores(self, crowded: bool) -> None:
        self._threads = 1 if crowded else THREADS

    def choose(self, ballot: Ballot) -> Vote:
        with self._turn():
            grammar = llama_cpp.llama_sampler_init_grammar(self._vocabulary, ballot.grammar.encode(), b"root")
            if not grammar:
                raise ValueError("llama.cpp could not parse the turn's grammar")
            try:
                return self._generate(ballot, grammar)
            finally:
                llama_cpp.llama_sampler_free(grammar)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """If the model hangs on one call, the others are still offered a route."""
        if not self._lock.acquire(timeout=LONGEST_WAIT):
            raise TimeoutError("The decision model is stuck on another turn")
        try:
            yield
        finally:
            self._lock.release()

    def _generate(self, ballot: Ballot, grammar: Any) -> Vote:
        prompt = self._llama.tokenize((self._prefix + ballot.prompt).encode())[-CONTEXT * 3 // 4 :]
        options = [self._llama.tokenize(option.encode(), add_bos=False) for option in ballot.options]
        open_options, written, probability = list(zip(options, ballot.biases, strict=True)), list[int](), 1.0
        while len(open_options[0][0]) > len(written):
            biases: dict[int, float] = defaultdict(lambda: -math.inf)
            for tokens, bias in open_options:
                biases[tokens[len(written)]] = max(biases[tokens[len(written)]], bias)
            if len(biases) > 1:
                logits = self._logits((*prompt, *written), tuple(biases))
                biases = {token: biases[token] + logit for token, logit in zip(biases, logits, strict=True)}
            scores = self._admitted(grammar, biases)
            token = max(scores, key=scores.__getitem__)
            probability /= sum(math.exp(score - scores[token]) for score in scores.values())
            llama_cpp.llama_sampler_accept(grammar, token)
            open_options = [option for option in open_options if option[0][len(written)] == token]
            written.append(token)
        return Vote(self._llama.detokenize(written).decode(), probability)

    def _evaluate(self, tokens: tuple[int, ...], forks: tuple[int, ...]) -> list[float]:
        self._feed(list(tokens))
        logits = llama_cpp.llama_get_logits_ith(self._llama.ctx, -1)
        return [logits[token] for token in forks]

    def _admitted(self, grammar: Any, scores: dict[int, float]) -> dict[int, float]:
        """Has the grammar judge these few tokens. Over the whole vocabulary it would cost more than the model."""
        scored = [llama_cpp.llama_token_data(token, score, 0.0) for token, score in scores.items()]
        entries = (llama_cpp.llama_token_data * len(scored))(*scored)
        llama_cpp.llama_sampler_apply(
            grammar, ctypes.byref(llama_cpp.llama_token_data_array(entries, len(scores), -1, False))
        )
        return {int(entry.id): float(entry.logit) for entry in entries if entry.logit > -math.inf}

    def _feed(self, tokens: list[int]) -> None:
        """Evaluates only what differs from the tokens that the context already holds."""
        held = self._llama.input_ids[: self._llama.n_tokens].tolist()
        shared = self._llama.longest_token_prefix(held, tokens[:-1])
        if not llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self._llama.ctx), 0, shared, -1):
            shared = 0  # a recurrent model cannot forget only the end
            llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._llama.ctx), True)
        self._llama.n_tokens = shared
        llama_cpp.llama_set_n_threads(self._llama.ctx, self._threads, self._threads)
        self._llama.eval(tokens[shared:])


def decider_file(source: str, adapter: Path | None = None) -> Path:
    """`source` is a GGUF file, `owner/repository/file.gguf` on the hub, or a SmolLM2 model to convert."""
    if Path(source).is_file():
        return Path(source)

    def build(folder: Path) -> None:
        from models.gguf_export import FILES, export

        if source.endswith(".gguf"):
            *repository, file = source.split("/", 2)
            with published("/".join(repository), [file], folder) as files:
                if not (files / file).is_file():
                    raise OnRecordError(f"There is no file {source}. Check its name in agent.toml.")
                (files / file).rename(folder / "model.gguf")
        else:
            with published(source, FILES, folder) as files:
                export(files, folder / "model.gguf", adapter)

    tuning = f"+{hashlib.sha256(adapter.read_bytes()).hexdigest()[:8]}" if adapter else ""
    return prepared(source + tuning, build) / "model.gguf"


def load_decider(settings: ModelSettings, language: str) -> Decider | EvidenceAlone:
    """The default model has the language's adapter merged in. Any other is given instructions and examples."""
    if settings.decider == "none":
        return EvidenceAlone()
    if settings.decider is None and settings.adapter is None:
        adapter = ADAPTERS / pack(language, "decision")["adapter"]
        return Decider(decider_file(BASE, adapter), TUNED_PREFIX, device=settings.device)
    prefix = TUNED_PREFIX if settings.adapter else pack(language, "decision")["instructions"]
    return Decider(decider_file(settings.decider or BASE), prefix, settings.adapter, settings.device)
