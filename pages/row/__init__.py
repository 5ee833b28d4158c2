"""Why one row got its result."""
