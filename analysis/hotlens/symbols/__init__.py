"""Internal. Finds and reads symbol files."""
