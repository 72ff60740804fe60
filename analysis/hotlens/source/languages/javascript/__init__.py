"""Binds V8's functions to JavaScript and TypeScript source."""
