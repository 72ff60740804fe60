"""Internal. The hotlens language server; its public surface is docs/protocol.md."""
