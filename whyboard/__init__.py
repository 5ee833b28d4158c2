"""Whyboard, as installed. In a notebook: `whyboard.show(model, X, y)`."""

from whyboard.notebook import Board, show

__all__ = ["Board", "show"]
