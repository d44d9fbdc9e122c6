"""Neighbours, affinities, eigenvectors, and clusters from an embedding."""
