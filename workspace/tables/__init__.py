"""From a saved table to a typed dataset."""
