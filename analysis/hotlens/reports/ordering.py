"""Lets tables sort by a text as they do by a figure."""

from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Longs


def alphabetical_ranks(texts: Sequence[str]) -> Longs:
    """Texts that differ only in case have the same."""
    ranks = {text: rank for rank, text in enumerate(sorted({text.casefold() for text in texts}))}
    return np.array([ranks[text.casefold()] for text in texts], np.int64)
