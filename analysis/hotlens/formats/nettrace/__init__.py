"""EventPipe's .nettrace format, versions 4 to 6."""

from hotlens.ingest.recording import Format

FORMAT = Format(".nettrace", lambda head: head.startswith(b"Nettrace"))
