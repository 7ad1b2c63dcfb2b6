"""Text from a saved file's bytes, and text that is safe to pass on."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes) -> str:
    """Honours a byte-order mark, and otherwise takes UTF-8 or, as Excel and Notepad save, Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def printable(text: str) -> str:
    """With a space for each line break or control character, which a terminal, a header or a file would act on."""
    return "".join(character if character.isprintable() else " " for character in text)
