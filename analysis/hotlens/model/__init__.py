"""Internal. The Trace and its tables: plain data that every other layer shares."""
