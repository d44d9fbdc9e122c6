"""Results for people: the summary and the HTML page."""

REPORT_SIGNATURE = b'<meta name="generator" content="manyview'  # by which an earlier page is recognised
