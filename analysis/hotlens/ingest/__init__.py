"""Internal. Turns the facts that readers report into a Trace."""
