"""The estimators, their shared fit path and the model file."""
