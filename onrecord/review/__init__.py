"""What the owner does with the records: finding, explaining and exporting calls, and learning from them."""
