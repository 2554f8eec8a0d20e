"""The file that a result was made from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from mastaba.clustering.files import FilePath


@dataclass(frozen=True)
class Source:
    path: Path
    sha256: str

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def of(cls, path: FilePath) -> "Source | None":
        """None for what is not a plain file, and so cannot be found again."""
        path = Path(path).expanduser()
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return cls(path.resolve(), hashlib.file_digest(file, "sha256").hexdigest())
