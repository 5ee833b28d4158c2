"""Projects on disk, reading tables, the result cache and running jobs."""
