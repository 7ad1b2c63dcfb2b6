"""The owner's documents, cut into passages that stand alone when heard."""
