"""The Model Context Protocol server, which gives coding agents the read-only requests as tools."""
