"""Random UUIDs, several times faster than the `uuid` module's. They are not for secrets."""

import random

_random = random.Random()


def new_id() -> str:
    text = _random.randbytes(16).hex()
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-a{text[17:20]}-{text[20:]}"
