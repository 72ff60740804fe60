"""Costs on declarations: lenses, hovers, and why a lens is missing."""
