"""Finds all that is kept about one caller, and erases it."""
