"""Ways on from the agent: a person, a callback or a text. And how word of them reaches staff and callers."""
