"""Find the workspace that a notebook or a file is in."""

from pathlib import Path

from labkit import paths

STATE = Path(".labkit")
MANIFEST = STATE / "manifest.json"


def workspace_around(folder: Path) -> Path | None:
    """The course's own files are never in one."""
    for root in (folder.resolve(), *folder.resolve().parents):
        if root == paths.course().resolve():
            break
        if (root / MANIFEST).exists():
            return root
    return None
