"""The unit tests in vscode-client/test."""

import pytest

import dev
from tests.editor.tools import require


@pytest.mark.quick
def test_the_logic_of_the_client():
    require("npm")
    dev.npm_script("test")  # raises if one fails, or if there is none
