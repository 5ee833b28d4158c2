"""Edit one row, and search for the edits that would change its outcome."""
