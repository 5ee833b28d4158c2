"""Shapley values for a Parquet table of any length, one chunk at a time."""
