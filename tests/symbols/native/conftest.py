import pytest


@pytest.fixture(autouse=True)
def clean_machine(monkeypatch, tmp_path_factory):
    """Nothing fetched by an earlier test, no symbol path, and no proxy in front of loopback."""
    monkeypatch.setenv("HOTLENS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("_NT_SYMBOL_PATH", raising=False)
