"""Simple stand-ins for the model around one row."""
