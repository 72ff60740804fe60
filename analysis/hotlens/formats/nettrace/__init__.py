"""EventPipe's .nettrace format, versions 4 to 6."""
