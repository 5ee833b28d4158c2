"""Whyboard, as installed."""
