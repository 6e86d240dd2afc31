"""Tables that a spreadsheet opens as they were meant."""

import csv
import io
from collections.abc import Iterable, Sequence

STARTS_A_FORMULA = ("=", "+", "-", "@")


def number(value: float) -> str:
    return f"{round(value, 4):.10g}"


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    writer = csv.writer(table := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerows([header, *(list(map(_field, row)) for row in rows)])
    text = table.getvalue()
    # Excel needs the byte-order mark to read names right, and scripts are better off without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _field(value: object) -> str:
    if isinstance(value, int | float):
        return number(value)
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(STARTS_A_FORMULA) else text
