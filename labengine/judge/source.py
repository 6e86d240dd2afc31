"""An answer's text, however it was typed, pasted or saved."""

import io


def plain_source(source: str | bytes) -> str:
    """With no byte-order mark, one kind of line ending, and nothing that UTF-8 can't hold."""
    data = source.encode(errors="replace") if isinstance(source, str) else source
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()
