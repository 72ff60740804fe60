"""Internal. The hotlens command."""
