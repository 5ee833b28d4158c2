"""Environments with the library versions that saved a model."""
