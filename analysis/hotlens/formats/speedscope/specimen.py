"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""

import json


def specimen() -> bytes:
    profile = {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}
    return json.dumps({"shared": {"frames": [{"name": "main"}]}, "profiles": [profile]}).encode()
