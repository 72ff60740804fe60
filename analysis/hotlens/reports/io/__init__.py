"""File and disk I/O."""
