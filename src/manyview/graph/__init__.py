"""Neighbours, affinities and their fusion; eigenvectors and k-means."""
