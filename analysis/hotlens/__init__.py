"""Opens performance traces and shows their cost in the source."""
