"""How the prediction follows each feature."""
