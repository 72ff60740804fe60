"""The cost of source lines."""
