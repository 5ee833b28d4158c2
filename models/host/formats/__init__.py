"""What uploaded files are and what they need, read from their content without running them."""
