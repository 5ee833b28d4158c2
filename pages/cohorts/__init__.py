"""How the model treats groups of rows."""
