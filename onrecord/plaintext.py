"""Turns a saved file's bytes into text."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """Honours a byte-order mark, and otherwise takes UTF-8 or, as Excel and Notepad save, Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
