"""The commands that record a trace."""
