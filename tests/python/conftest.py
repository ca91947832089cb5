import pytest

import feedmill
import zoo
from feedmill import _core


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """A cache folder private to the test."""
    monkeypatch.setenv("FEEDMILL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    """write(name, text or bytes) puts exactly those bytes in a file and returns its path."""

    def _write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return _write


@pytest.fixture
def each_simd_target():
    """Iterating switches to each instruction set of this CPU in turn."""

    def switch():
        for target in _core.simd_targets():
            _core.use_simd_target(target)
            yield target

    yield switch
    _core.use_simd_target(_core.simd_targets()[0])


@pytest.fixture(scope="session")
def gpt2():
    return feedmill.Tokenizer.from_pretrained(zoo.hub_folder("gpt2"))
