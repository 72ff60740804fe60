"""The traces of one recording as one trace."""
