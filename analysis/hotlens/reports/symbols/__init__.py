"""Which native modules have names."""
