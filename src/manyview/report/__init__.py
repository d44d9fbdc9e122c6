"""Results for people: the summary, the plots and the HTML page."""
