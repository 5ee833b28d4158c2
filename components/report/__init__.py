"""Views that were kept, and the offline report."""
