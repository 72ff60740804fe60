import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
ORDERS = FIXTURES / "orders"
CHECKOUT = FIXTURES / "checkout"
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"

IN_CI = os.environ.get("CI") == "true"
EXPECTS_CORPUS = os.path.lexists(SHARED if IN_CI else CORPUS)
"""In CI, a ../shared that lacks the corpus or cannot be read fails the tests that need it."""

needs_corpus = pytest.mark.corpus


def corpus_cases(pattern, at_least, without_suffix=""):
    """A test case for each file. If there are too few, one more names the pattern, and fails to open."""
    found = sorted(CORPUS.glob(pattern))
    paths = [*found, *[CORPUS / pattern] * (len(found) < at_least)]
    paths = [path.with_name(path.name.removesuffix(without_suffix)) for path in paths]
    return [pytest.param(path, marks=needs_corpus) for path in paths]
