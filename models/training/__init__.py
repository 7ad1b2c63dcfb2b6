"""Rebuilds the decision model's adapter: `make train`, or `make train PACK=fr`."""
