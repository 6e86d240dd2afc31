"""A small versioned JSON file that survives a crash and two writers at once."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from labengine.errors import LabkitError

VERSION = 1


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """After a crash, or beside another writer, the file holds one whole content, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.new")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Record:
    """`{"version": 1, key: {name: {...}}}`"""

    path: Path
    key: str

    def read(self) -> dict[str, dict[str, Any]]:
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["version"] != VERSION:
                raise LabkitError(f"{self.path} is from a newer version of the course. Update it.")
            return {name: dict(entry) for name, entry in stored[self.key].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise LabkitError(f"{self.path} is damaged. Delete it to start it afresh.") from None

    @contextmanager
    def editing(self) -> Iterator[dict[str, dict[str, Any]]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            entries = self.read()
            yield entries
            stored = {"version": VERSION, self.key: entries}
            write_whole(self.path, json.dumps(stored, indent=1, sort_keys=True).encode())
