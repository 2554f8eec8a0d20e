"""Run a command of the project, setting everything up first. Only Python is needed.

    python run.py mastaba demo
    python run.py pytest

The project and its tools are installed in .venv, and again whenever pyproject.toml changes.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing Mastaba{extras} in {ENVIRONMENT}", file=sys.stderr, flush=True)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    subprocess.run(pip, cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def main(command: list[str]) -> int:
    install("" if command[0] == "mastaba" else "[dev,bench]")
    return subprocess.call([PROGRAMS / command[0], *command[1:]])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"run.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
