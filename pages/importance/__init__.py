"""Which features the model relies on."""
