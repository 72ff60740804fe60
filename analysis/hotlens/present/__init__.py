"""Internal. Words figures the same way for every front end."""
