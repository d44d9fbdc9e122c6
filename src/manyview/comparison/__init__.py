"""Several methods on one data set, side by side."""
