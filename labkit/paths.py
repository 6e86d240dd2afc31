"""Where labkit keeps its state, and where the course's own files are."""

from pathlib import Path

from labengine.paths import home

__all__ = ["course", "home"]


def course() -> Path:
    """The folder that holds notebooks/, exercises/ and solutions/: packaged, or the checkout."""
    package = Path(__file__).parent
    packaged = package / "course"
    return packaged if packaged.is_dir() else package.parent
