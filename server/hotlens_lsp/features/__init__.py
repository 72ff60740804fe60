"""One module for each group of requests."""
