"""The failures of symbol readers."""

import struct


class SymbolError(Exception):
    """A symbol file is damaged or of a kind that cannot be read. The message says which."""


class MismatchError(SymbolError):
    """It is sound, but of another build than the one that was traced."""


class NoNamesError(SymbolError):
    """It is sound, but has no names for machine code."""


OUT_OF_BOUNDS = (struct.error, LookupError, ValueError, OverflowError, RecursionError)
"""What following a damaged file's offsets and indexes raises."""
