"""What was found in an upload, before anything is explained, and the means to correct it."""
