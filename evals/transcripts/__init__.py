"""Scores calls that any agent made, from their transcripts."""
