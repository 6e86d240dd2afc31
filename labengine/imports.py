"""Optional modules that cost a lot to import, and that labkit's own processes never need."""

import sys


def skip_slow_extras() -> None:
    """jsonschema builds a grammar for IRIs as it loads, which takes half of LocalStack's start."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
