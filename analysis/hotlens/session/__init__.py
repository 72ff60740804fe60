"""The one front door for the command line, the Python API and the server."""
