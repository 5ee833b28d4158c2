"""The pinned views, one at a time and in large type."""
