"""Progress of long work.

Steps are logged to the "mastaba" logger, and `shown` turns them into a status line.
"""

import logging
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LOG = logging.getLogger("mastaba")
_PATIENCE = 0.7  # seconds before anything is shown
_REFRESH = 0.1


def report(step: str, detail: bool = False) -> None:
    _LOG.log(logging.DEBUG if detail else logging.INFO, step)


class _StatusLine(logging.Handler):
    """On a terminal, one line that is redrawn. Elsewhere, a line for each step that lasts."""

    def __init__(self) -> None:
        super().__init__()
        self.step = self.detail = self.aside = ""
        self.finished = threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        text, self.aside = record.getMessage(), ""
        if record.name != _LOG.name:  # a compilation, which lasts until the work reports again
            self.aside = text
        elif record.levelno > logging.DEBUG:
            self.step, self.detail = text, ""
        else:
            self.detail = text

    def draw_until_finished(self) -> None:
        start, drawn, redraws = time.monotonic(), "", sys.stderr.isatty()
        printed = {""}
        self.finished.wait(_PATIENCE)
        while not self.finished.wait(_REFRESH):
            if redraws:
                width = shutil.get_terminal_size().columns - 1
                line = (
                    f"{time.monotonic() - start:4.0f} s  {self.step}  {self.aside or self.detail}"
                )
                drawn = line[:width].ljust(width)
                print(drawn, end="\r", file=sys.stderr, flush=True)
            elif (line := self.aside or self.step) not in printed:
                printed.add(line)
                print(line, file=sys.stderr, flush=True)
        if redraws and drawn:
            print(" " * len(drawn), end="\r", file=sys.stderr, flush=True)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    """Show the progress of the work in this block on standard error, if it takes a while."""
    if not wanted or sys.stderr is None or any(isinstance(h, _StatusLine) for h in _LOG.handlers):
        yield
        return
    status, level, propagate = _StatusLine(), _LOG.level, _LOG.propagate
    painter = threading.Thread(target=status.draw_until_finished, daemon=True)
    _LOG.addHandler(status)
    _LOG.setLevel(logging.DEBUG)
    _LOG.propagate = False
    painter.start()
    try:
        yield
    finally:
        status.finished.set()
        painter.join()
        _LOG.removeHandler(status)
        _LOG.setLevel(level)
        _LOG.propagate = propagate
