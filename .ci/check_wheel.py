"""Build the wheel in the given folder, unpack it there, and compare it with the source tree."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

folder = Path(sys.argv[1])
listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
files = [Path(name) for name in subprocess.check_output(listing, text=True).splitlines()]
files = [file for file in files if file.exists()]

# From a clean copy, since leftovers of earlier builds would find their way into the wheel.
for file in files:
    (folder / "source" / file.parent).mkdir(parents=True, exist_ok=True)
    shutil.copy(file, folder / "source" / file)
build = [sys.executable, "-m", "build", "--quiet", "--wheel", "--outdir", folder, folder / "source"]
subprocess.run(build, check=True)

homes = tomllib.loads(Path("pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
expected = {
    Path(*package.split("."), file.relative_to(home)).as_posix()
    for package, home in homes.items()
    for file in files
    if file.is_relative_to(home)
}
with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
    wheel.extractall(folder / "unpacked")
    if missing := expected - set(wheel.namelist()):
        sys.exit(f"The wheel lacks {', '.join(sorted(missing))}")
print(f"The wheel holds all {len(expected)} source files")
