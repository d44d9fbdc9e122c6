"""The multi-view Laplacian network. Only training imports PyTorch."""
