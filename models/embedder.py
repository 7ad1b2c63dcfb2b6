"""The model2vec embedder, distilled on first use from the sentence encoder, with no torch."""

import json
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from model2vec import StaticModel
from numpy.typing import NDArray
from tokenizers import Tokenizer, normalizers

from models.bert import FILES, Bert, cached_name
from models.cache import prepared, published
from models.vocabulary import is_unigram, prune, read_tokenizer
from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.retrieval.encoders import Vectors
from onrecord.settings import ModelSettings

DIMENSIONS = 256
SMOOTHING = 1e-4
BATCH = 512
LOWER_CASE = "[^A-ZÀ-Þ]"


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
    source, language = settings.embedder, settings.language
    if source is None:
        name = cached_name(pack(language, "models")["encoder"], language)
        return StaticEmbedder(prepared(f"{name}-model2vec", partial(_distil, language)))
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


def _distil(language: str, folder: Path) -> None:
    """model2vec's recipe: encode each token alone, reduce by PCA, and weigh down the frequent tokens."""
    bert, suited = Bert(None, language), pack(language, "models")
    ids, shares, tokenizer = _vocabulary(bert, suited.get("first_word", ""))
    first, last = bert.tokenizer.encode("").ids
    tokens = [[first, token, last] for token in ids]
    vectors = np.concatenate([bert.means(tokens[start : start + BATCH]) for start in range(0, len(tokens), BATCH)])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :DIMENSIONS]
    weights = SMOOTHING / (SMOOTHING + shares)
    tokenizer.no_padding()
    table = (vectors @ axes * weights[:, None]).astype(np.float32)
    StaticModel(table, tokenizer, normalize=True, base_model_name=suited["encoder"]).save_pretrained(folder)


def _vocabulary(bert: Bert, first_word: str) -> tuple[Sequence[int], NDArray[np.float64], Tokenizer]:
    """The encoder's ids of the tokens to distil, each one's share of running text, and a tokenizer for them alone."""
    described = read_tokenizer(bert.folder)
    if not is_unigram(described):
        # WordPiece lists single characters and then words by frequency, so Zipf's law estimates each word's share.
        ids, start = range(bert.tokenizer.get_vocab_size()), bert.tokenizer.get_vocab()[first_word]
        shares = 1 / (np.maximum(np.array(ids) - start, 0) + 2)
        return ids, shares / shares[start:].sum(), Tokenizer.from_str(json.dumps(described))
    kept = prune(described, LOWER_CASE)
    shares = np.exp([score for _, score in described["model"]["vocab"]])
    tokenizer = Tokenizer.from_str(json.dumps(described))
    tokenizer.normalizer = normalizers.Sequence([tokenizer.normalizer, normalizers.Lowercase()])
    return kept, shares, tokenizer
