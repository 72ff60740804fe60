"""Internal. Binds a trace's functions to declarations in source text."""
