"""What is done with a fitted model: scores, recognition, search and comparison."""
