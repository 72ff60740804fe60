"""The one failure of symbol readers."""


class SymbolError(Exception):
    """A symbol file is damaged or of a kind that cannot be read. The message says which."""
