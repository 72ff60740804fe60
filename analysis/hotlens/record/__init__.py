"""Runs a command, and records the .NET and Node programs that it starts."""
