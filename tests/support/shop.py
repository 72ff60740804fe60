"""The Shop fixtures, and V8 logs derived from them."""

import gzip
import re

from tests.support.paths import FIXTURES

SHOP = FIXTURES / "shop"


def log_text(name):
    return gzip.decompress((SHOP / f"{name}.v8.log.gz").read_bytes()).decode()


def with_addresses(text, spell):
    """The log with each address spelled by `spell(number)`."""
    return re.sub(r"(?<=[,S])0x([0-9a-f]+)\b", lambda found: spell(int(found[1], 16)), text)
