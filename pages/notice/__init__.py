"""A printable notice of the main reasons against one row."""
