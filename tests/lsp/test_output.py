"""How results are written."""

import numpy as np

from hotlens_lsp.output import encoded


def test_numpy_values_keep_their_kind():
    values = [np.int64(2**53 + 1), np.bool_(True), np.float64(0.5)]
    assert bytes(encoded(values)) == b"[9007199254740993,true,0.5]"
