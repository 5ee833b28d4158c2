"""What the model is, and whether something simpler would do."""
