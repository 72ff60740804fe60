"""Internal. Pure functions from a Trace and a Filter to figures."""
