"""One module for each benchmark, with a `run(bench)` that yields the lines of the table."""
