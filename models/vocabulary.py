"""A multilingual model's vocabulary, cut down to what one language can use. It is most of such a model's memory."""

import json
import re
from pathlib import Path
from typing import Any

WORD_START = "▁"


def read_tokenizer(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "tokenizer.json").read_bytes()))


def prune(tokenizer: dict[str, Any], alphabet: str) -> list[int]:
    """Drops the tokens with a character that `alphabet` does not match, and returns the former ids of the rest.

    Text within the alphabet is cut into the same tokens as before. The special tokens come first and keep their ids.
    """
    tokens, written = tokenizer["model"]["vocab"], re.compile(f"(?:{WORD_START}|{alphabet})+")
    tokenizer["added_tokens"] = [token for at, token in enumerate(tokenizer["added_tokens"]) if token["id"] == at]
    kept = [
        at for at, (token, _) in enumerate(tokens) if at < len(tokenizer["added_tokens"]) or written.fullmatch(token)
    ]
    tokenizer["model"]["vocab"] = [tokens[at] for at in kept]
    return kept


def is_unigram(tokenizer: dict[str, Any]) -> bool:
    """SentencePiece's kind, which the multilingual models have. It gives each token's log frequency."""
    return bool(tokenizer["model"].get("type") == "Unigram")
