"""One package for each language that lenses can bind to."""
