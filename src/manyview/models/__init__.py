"""The estimators and their shared fit path."""
