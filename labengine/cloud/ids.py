"""Random UUIDs, several times faster than the `uuid` module's. A message takes three or more."""

import os


def new_id() -> str:
    text = os.urandom(16).hex()
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-a{text[17:20]}-{text[20:]}"
