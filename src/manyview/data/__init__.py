"""Views in memory: their checks, and their alignment by id."""
