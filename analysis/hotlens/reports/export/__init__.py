"""The chosen samples, written for other tools."""
