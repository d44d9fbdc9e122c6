"""The Matcher: linear maps under which each sample lies nearest to its own other views."""
