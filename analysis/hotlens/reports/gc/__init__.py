"""The table of GCs, and the size of the heap."""
