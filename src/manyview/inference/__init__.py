"""A fitted model, and how it is applied to new samples. This needs neither scikit-learn nor PyTorch."""
