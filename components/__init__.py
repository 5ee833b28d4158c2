"""Shared controls, figures, sentences and the report."""
