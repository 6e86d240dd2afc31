"""Sphinx checks the links that it makes. This checks the finished pages, raw HTML included."""

from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.followed: set[str] = set()
        self.loaded: set[str] = set()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value and name in ("href", "src", "poster", "data"):
                (self.followed if tag == "a" else self.loaded).add(value)


def audit(site: Path) -> Iterator[str]:
    """Each link that leads nowhere, and each thing that a page would load from another host."""
    for path in sorted(site.rglob("*.html")):
        name = path.relative_to(site)
        if name.parts[0].startswith("_"):  # the theme's templates
            continue
        page = Page(path)
        for address in sorted(page.followed | page.loaded):
            url = urlsplit(address)
            is_file = url.path and not (url.scheme or url.netloc)
            if url.netloc and address in page.loaded:
                yield f"{name} loads from another host: {address}"
            elif is_file and not (path.parent / unquote(url.path)).exists():
                yield f"{name} has a broken link: {address}"
