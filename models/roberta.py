"""RoBERTa classifiers that read two texts together, on CTranslate2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from safetensors.numpy import load_file

from models.bert import FILES, as_array, load_tokenizer, save_encoder
from models.vocabulary import read_tokenizer
from onrecord.retrieval.encoders import Vectors

KINDS = ("roberta", "xlm-roberta")
POSITIONS = "embeddings.position_embeddings.weight"


class Classifier:
    def __init__(self, folder: Path, most_tokens: int, device: str = "cpu") -> None:
        self._tokenizer = load_tokenizer(folder, most_tokens)
        self._encoder = ctranslate2.Encoder(str(folder), device=device, intra_threads=1)
        self.head = dict(np.load(folder / "head.npz"))

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """A row for each pair, with a column for each label."""
        sequences, head = [self._tokenizer.encode(*pair).ids for pair in pairs], self.head
        output = self._encoder.forward_batch(sequences, token_type_ids=[[0] * len(ids) for ids in sequences])
        # einsum stays on this thread, where a matrix product would wake a pool that goes on spinning.
        hidden = np.einsum("ik,jk->ij", as_array(output.last_hidden_state)[:, 0], head["dense.weight"])
        logits = np.einsum("ik,jk->ij", np.tanh(hidden + head["dense.bias"]), head["out_proj.weight"])
        return np.asarray(logits + head["out_proj.bias"])


def save_classifier(
    files: Path, config: dict[str, Any], folder: Path, alphabet: str | None = None, **notes: int
) -> None:
    """RoBERTa is BERT, but that it counts positions from after its padding token. `notes` are kept with the head."""
    weights = {name.removeprefix("roberta."): array for name, array in load_file(files / FILES[-1]).items()}
    weights[POSITIONS] = weights[POSITIONS][config["pad_token_id"] + 1 :]
    head = {name.removeprefix("classifier."): array for name, array in weights.items() if "classifier." in name}
    np.savez(folder / "head.npz", allow_pickle=False, **notes, **head)
    save_encoder(config, weights, read_tokenizer(files), alphabet, folder)
