"""Which of the owner's own transactions a turn resembles."""

from collections.abc import Mapping

from onrecord.retrieval.encoders import Encoder
from onrecord.settings import Transaction

UNLIKE = 0.4
"""The cosine below which two requests are about different things."""


class Intents:
    def __init__(self, transactions: Mapping[str, Transaction], encoder: Encoder) -> None:
        self._encoder = encoder
        self._examples = {name: encoder.encode(it.examples) for name, it in transactions.items()}

    def like(self, text: str) -> list[tuple[str, float]]:
        """Each transaction that the text may be asking for, with a likeness from 0 to 1."""
        if not self._examples:
            return []
        vector = self._encoder.encode([text])[0]
        cosines = {name: float((examples @ vector).max()) for name, examples in self._examples.items()}
        return [(name, (cosine - UNLIKE) / (1 - UNLIKE)) for name, cosine in cosines.items() if cosine > UNLIKE]
