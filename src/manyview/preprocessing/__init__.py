"""Learn how each view is scaled, compressed and whitened."""
