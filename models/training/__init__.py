"""Rebuilds the decision model's adapter: `make train`."""
