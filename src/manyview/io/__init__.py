"""One reader per format, and the writers of results."""
