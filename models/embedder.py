"""The model2vec embedder, distilled on first use from the sentence encoder, with no torch."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

from models.bert import FILES, SENTENCE_ENCODER, Bert
from models.cache import prepared, published
from onrecord.errors import OnRecordError
from onrecord.retrieval.encoders import Vectors
from onrecord.settings import ModelSettings

DIMENSIONS = 256
SMOOTHING = 1e-4
BATCH = 512


class StaticEmbedder:
    def __init__(self, folder: Path) -> None:
        self._model = StaticModel.from_pretrained(folder, normalize=True, force_download=False)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A text with no known word gives a row of zeros."""
        if not texts:
            return np.zeros((0, self._model.dim), np.float32)
        return np.asarray(self._model.encode(list(texts)), dtype=np.float32)


def load_embedder(settings: ModelSettings) -> StaticEmbedder:
    """`settings.embedder` names a model in model2vec's own format."""
    source = settings.embedder
    if source is None:
        return StaticEmbedder(prepared(f"{SENTENCE_ENCODER}-model2vec", _distil))
    if Path(source).is_dir():
        return StaticEmbedder(_checked(Path(source), source))
    return StaticEmbedder(prepared(source, partial(_fetch, source)))


def _checked(folder: Path, source: str) -> Path:
    if missing := [name for name in FILES if not (folder / name).exists()]:
        raise OnRecordError(f"The embedder {source} has no {missing[0]}. Name a model2vec model under [models].")
    return folder


def _fetch(source: str, folder: Path) -> None:
    with published(source, FILES, folder) as files:
        shutil.copytree(_checked(files, source), folder, dirs_exist_ok=True)


def _distil(folder: Path) -> None:
    """model2vec's recipe: encode each token alone, reduce by PCA, and weigh down the frequent tokens."""
    bert = Bert(SENTENCE_ENCODER)
    first, last = bert.tokenizer.encode("").ids
    tokens = [[first, token, last] for token in range(bert.tokenizer.get_vocab_size())]
    vectors = np.concatenate([bert.means(tokens[start : start + BATCH]) for start in range(0, len(tokens), BATCH)])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :DIMENSIONS]
    # The vocabulary lists single characters and then words by frequency, so Zipf's law estimates each word's share.
    first_word = bert.tokenizer.get_vocab()["the"]
    shares = 1 / (np.maximum(np.arange(len(tokens)) - first_word, 0) + 2)
    weights = SMOOTHING / (SMOOTHING + shares / shares[first_word:].sum())
    tokenizer = Tokenizer.from_file(str(bert.folder / "tokenizer.json"))
    tokenizer.no_padding()
    table = (vectors @ axes * weights[:, None]).astype(np.float32)
    StaticModel(table, tokenizer, normalize=True, base_model_name=SENTENCE_ENCODER).save_pretrained(folder)
