"""The .NET thread pool: its size, its queue, and whether it starved."""
