"""One reader per format, and the writers of results."""

LABELS_FILE, LABELS_SIGNATURE = "labels.csv", b"id,cluster,confidence"  # here, so that commands start without pandas
