"""Finds the callers of a stopped x86-64 thread, from its registers and a copy of the top of its stack."""
