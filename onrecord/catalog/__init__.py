"""The business's items, read live from their source of truth through a list of speakable fields."""
