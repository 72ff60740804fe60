"""Awaits, callbacks and requests, from what the hooks of `hotlens record` saw in Node."""
