"""Phrased answers: a model words a passage for the question, and whatever fails or is late gives way to the passage."""
