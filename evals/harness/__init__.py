"""Plays labelled calls against an agent, marks the replies, and decides the gate."""
