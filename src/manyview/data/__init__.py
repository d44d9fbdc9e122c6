"""Views in memory: checking, alignment by id, scaling and compression."""
