"""The models that read the short list: a sentence encoder, and where the language has one, a cross-encoder."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from models.bert import FILES, MOST_TOKENS, Bert, cached_name
from models.cache import prepared, published
from models.roberta import KINDS, Classifier, save_classifier
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.retrieval.encoders import Vectors, unit
from onrecord.settings import ModelSettings

REMEMBERED = 10_000


class SentenceEncoder:
    def __init__(self, bert: Bert, cross_encoder: Classifier | None = None) -> None:
        # One text at a time: nothing is spent on padding, and a vector never depends on its neighbours.
        self._vector = lru_cache(REMEMBERED)(lambda text: unit(bert.means([bert.tokenizer.encode(text).ids]))[0])
        self._width = len(self._vector(""))
        self._logit = cross_encoder and lru_cache(REMEMBERED)(lambda *pair: float(cross_encoder.logits([pair])[0, 0]))

    def encode(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._vector(text) for text in texts], np.float32).reshape(len(texts), self._width)

    def relevance(self, question: str, passage: str) -> float:
        assert self._logit, "only the floor of a language with a cross-encoder asks for this"
        return self._logit(question, passage)


def load_reranker(settings: ModelSettings) -> SentenceEncoder:
    """`settings.reranker` names a BERT sentence encoder, as safetensors or already converted for CTranslate2."""
    language, cross_encoder = settings.language, None
    bert = Bert(settings.reranker, language, settings.device)
    if usual := pack(language, "models").get("cross_encoder"):
        folder = Path(source := settings.cross_encoder or usual)
        if not (folder / "head.npz").exists():
            folder = prepared(f"{cached_name(source, language)}-cross", partial(_convert, source, language))
        cross_encoder = Classifier(folder, MOST_TOKENS, settings.device)
    return SentenceEncoder(bert, cross_encoder)


def _convert(source: str, language: str, folder: Path) -> None:
    suited, fits = pack(language, "models"), False
    with published(source, FILES, folder) as files:
        with suppress(OSError, ValueError, KeyError, TypeError):
            config = json.loads((files / "config.json").read_bytes())
            fits = config["model_type"] in KINDS and len(config["id2label"]) == 1
        if not fits or not all((files / name).is_file() for name in FILES):
            raise OnRecordError(
                f"The model {source} is no RoBERTa cross-encoder with one score and the files {', '.join(FILES)}. "
                f"Under [models] in agent.toml, name one like {suited['cross_encoder']}."
            )
        save_classifier(files, config, folder, suited.get("alphabet"))
