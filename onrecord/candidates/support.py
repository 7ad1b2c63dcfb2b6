"""How strongly a turn's words suggest an action. These are rough grades: the model is trained to correct them."""

SURE, LIKELY, POSSIBLE, REMOTE = 0.95, 0.6, 0.25, 0.04
WEAK_PASSAGE = 0.18
"""A passage that would need a check-back."""
DOUBT = 0.12
"""The support for refusing, which every other candidate has to beat. It is halved where every word was understood."""
