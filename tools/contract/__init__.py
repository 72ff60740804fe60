"""Writes the client's types and the reference tables of docs/ from the table of requests."""
