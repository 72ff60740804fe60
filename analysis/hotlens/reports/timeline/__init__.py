"""Cost and GC pauses over time."""
