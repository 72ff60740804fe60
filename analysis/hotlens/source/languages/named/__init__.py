"""Internal. One binder for the languages whose functions are known by name, file and line."""
