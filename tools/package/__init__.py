"""Builds the VS Code extension: the small one, or one that carries a Python for its platform."""
