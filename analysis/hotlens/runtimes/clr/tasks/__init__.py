"""Follows .NET's tasks and requests across threads. decoder.py is the way in."""
