"""From a saved file to checked predictions."""
