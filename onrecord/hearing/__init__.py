"""What code can tell from the words of a turn: numbers, dates, items, fields, criteria and consent."""
