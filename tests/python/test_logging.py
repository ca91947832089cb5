"""The switches for logging and progress bars."""

import os
import subprocess
import sys
from types import SimpleNamespace

import datasets
import pytest

import feedmill
from feedmill import _progress


@pytest.fixture(autouse=True)
def _restore(monkeypatch):
    monkeypatch.delenv("HF_DATASETS_DISABLE_PROGRESS_BARS", raising=False)
    monkeypatch.setattr(_progress, "_disabled", False)


@pytest.mark.parametrize("level", ["debug", "info", "error", "warning"])
def test_levels_are_the_peers(level):
    for library in (feedmill, datasets):
        getattr(library.utils.logging, f"set_verbosity_{level}")()
    assert feedmill.logging.get_verbosity() == datasets.logging.get_verbosity()
    assert feedmill.logging.log_levels == datasets.logging.log_levels
    below = feedmill.logging.get_logger("feedmill.part")
    assert below.getEffectiveLevel() == getattr(feedmill.logging, level.upper())


def test_the_environment_sets_the_first_level():
    program = "import feedmill; feedmill.logging.get_logger().info('heard')"
    environment = os.environ | {"DATASETS_VERBOSITY": "info"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.stderr == b"heard\n"


def shows_a_bar(capsys):
    for finished in (False, True):
        report = {"stage": "Working", "unit": "rows", "done": 1, "total": 2, "seconds": 9}
        _progress.show(SimpleNamespace(**report, finished=finished))
    return "Working" in capsys.readouterr().err


def test_bars_can_be_switched(capsys):
    feedmill.disable_progress_bar()
    assert feedmill.are_progress_bars_disabled()
    assert not shows_a_bar(capsys)
    feedmill.enable_progress_bars()
    assert feedmill.is_progress_bar_enabled()
    assert shows_a_bar(capsys)


def test_the_environment_overrules_the_switch(capsys, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    with pytest.warns(UserWarning, match="HF_DATASETS_DISABLE_PROGRESS_BARS"):
        feedmill.enable_progress_bars()
    assert not shows_a_bar(capsys)
