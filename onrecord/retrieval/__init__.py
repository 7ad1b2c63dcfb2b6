"""Finding the passage that answers a question, and the probability that it does."""
