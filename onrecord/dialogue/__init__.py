"""The conversation: a pure step from a state and a turn to a new state, sentences and at most one write."""
