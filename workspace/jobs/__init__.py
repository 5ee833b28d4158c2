"""Running methods in worker processes."""
