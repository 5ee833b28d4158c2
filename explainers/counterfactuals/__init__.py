"""The search for small changes to a row that give another outcome."""
