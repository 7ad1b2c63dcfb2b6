"""Probes an agent as it stands, to show what it can and cannot say. No call uses this package."""
