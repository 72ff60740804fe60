"""The names of compiled code."""
