"""How good the model is, and where to look first."""
