"""Loaded dice, so that a check meets the ends of an answer's random range whatever the seed."""

import random
from collections.abc import Callable
from typing import Any


def load[T](end: str | None, argument: T) -> T:
    """For an answer: pass it `Made(load, end, argument)` in place of one argument.

    Its next draw from the `random` module is then the "lowest" or "highest" that it could be.
    """
    dice: Any = random.randint.__self__  # type: ignore[attr-defined]

    def once(name: str, draw: Callable[..., float]) -> None:
        def loaded(*args: int) -> float:
            delattr(dice, name)
            return draw(*args)

        setattr(dice, name, loaded)

    if end:
        is_high = end == "highest"
        once("random", lambda: 1 - 1e-9 if is_high else 1e-9)
        once("_randbelow", lambda count: count - 1 if is_high else 0)
        vars(random)["random"] = lambda: dice.random()
    return argument
