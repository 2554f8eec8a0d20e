import logging
import time

import pytest

from mastaba.clustering import progress


@pytest.mark.parametrize("terminal", [True, False])
def test_a_step_that_lasts_is_shown(capsys, monkeypatch, terminal):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    text = ""
    with progress.shown():
        progress.report("Finding 100%s")
        for _ in range(1000):
            time.sleep(0.01)
            if "Finding 100%s" in (text := text + capsys.readouterr().err):
                break
    assert "Finding 100%s" in text
    assert ("\r" in text) == terminal
    assert not logging.getLogger("mastaba").handlers


def test_quick_work_is_silent(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 60)
    with progress.shown():
        progress.report("Reading")
    assert capsys.readouterr().err == ""
