"""Two projects on the same columns: a new version of a model, or new data."""
