"""Timing contenders side by side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_REST = 0.2  # seconds for another library's idle threads to stop spinning


@dataclass(frozen=True)
class Row:
    """One comparison, in which less is better."""

    task: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"
    remark: str = ""

    def __str__(self) -> str:
        figures = f"{self.ours:.3g} {self.unit} | {self.peer} | {self.theirs:.3g} {self.unit}"
        return f"| {self.task} | {figures} | {self.theirs / self.ours:.1f}x | {self.remark} |"


def race(runs: Mapping[str, Callable[[], Any]], repeats: int) -> tuple[dict[str, float], dict]:
    """Each contender's best time, taking turns after a warm-up, and its answer."""
    answers = {name: run() for name, run in runs.items()}
    best = dict.fromkeys(runs, float("inf"))
    for _ in range(repeats):
        for name, run in runs.items():
            time.sleep(_REST)
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best, answers


def peak_megabytes(arguments: Sequence[object], folder: str) -> float:
    """Run Python in a process of its own, and give its peak resident memory."""
    # Through a small go-between, because a child starts out with the peak of its parent.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, sys.executable, *map(str, arguments)]
    quiet = os.environ | {"PYTHONWARNINGS": "ignore"}
    peak = subprocess.run(command, cwd=folder, env=quiet, check=True, stdout=subprocess.PIPE).stdout
    return int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
