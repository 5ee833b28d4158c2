"""What leaves the app: the report, links and the archive."""
