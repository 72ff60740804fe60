"""Internal. What V8's logs and its CPU profiles have in common."""
