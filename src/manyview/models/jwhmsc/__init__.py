"""Hyper-Laplacian multi-view subspace clustering with a weighted tensor nuclear norm."""
