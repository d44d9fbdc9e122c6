"""From graphs to clusters: candidate partitions, their consensus, their number and how sure they are."""
