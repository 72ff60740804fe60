"""The types of V8's GCs. Each thread has a heap of its own, and a GC stops only that thread."""

MINOR = "minor"  # of the young generation
MAJOR = "major"
V8_GC_TYPES = (MINOR, MAJOR)
