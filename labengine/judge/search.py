"""Try trouble at every moment. A first play notes the moments, and one more is made for each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from botocore import xform_name

from labengine.judge.protocol import Moment
from labengine.timeline import clock_time

MOST_POINTS = 30
"""For one trouble. Past it, a call that repeats is tried on its first two turns and its last."""


@dataclass(frozen=True)
class Trouble:
    name: str
    strike: Callable[[Any, Any, Moment], None]
    """Takes the run, the worker that is paused, and where."""
    story: str
    """With {worker}, {side}, {call} and {time}."""
    operations: Sequence[str] | None = None
    """If not None, it strikes only AWS calls: these, or with none named, all."""

    def applies(self, moment: Moment) -> bool:
        if self.operations is None:
            return True
        named = not self.operations or moment.name.removesuffix("Batch") in self.operations
        return named and (moment.kind, moment.side) == ("aws", "before")


@dataclass(frozen=True)
class Point:
    """Where trouble strikes. Blocks, troubles, workers and moments are each counted from 0."""

    block: int
    trouble: int
    worker: int
    moment: int


class Search:
    """The part of a search that one play sees."""

    def __init__(self, point: Point | None) -> None:
        self.point = point
        self.story = ""
        """What struck, once it has."""
        self._blocks: list[tuple[Sequence[Trouble], list[tuple[int, Moment]]]] = []
        self._open = False

    @contextmanager
    def block(self, troubles: Sequence[Trouble]) -> Iterator[None]:
        self._blocks.append((troubles, []))
        self._open = True
        try:
            yield
        finally:
            self._open = False

    def pause_for(self, worker: int) -> int | None:
        """The moment at which that worker must stop and wait for `strike`."""
        return self.point.moment if self.point and self.point.worker == worker else None

    def note(self, worker: int, moment: Moment) -> None:
        if self._open and not self.point:
            self._blocks[-1][1].append((worker, moment))

    def strike(self, run: Any, worker: Any, moment: Moment) -> None:
        """On the real clock a play may not repeat the first, and then nothing strikes."""
        assert self.point
        if self._open and self.point.block == len(self._blocks) - 1:
            trouble = self._blocks[-1][0][self.point.trouble]
            if trouble.applies(moment):
                call = xform_name(moment.name) if moment.kind == "aws" else moment.name
                words = {"side": moment.side, "call": f"`{call}`", "time": clock_time(run.now)}
                self.story = trouble.story.format(worker=worker.name, **words)
                trouble.strike(run, worker, moment)

    def points(self) -> Iterator[tuple[str, list[Point]]]:
        """After a first play: each trouble's name, and where to try it, earliest first."""
        for block, (troubles, seen) in enumerate(self._blocks):
            for place, trouble in enumerate(troubles):
                apt = _thinned([pair for pair in _distinct(seen) if trouble.applies(pair[1])])
                yield trouble.name, [Point(block, place, w, moment.number) for w, moment in apt]


def _distinct(seen: list[tuple[int, Moment]]) -> list[tuple[int, Moment]]:
    """Just after one call is just before the next, if no time passes between them."""
    kept = [
        (worker, moment)
        for (worker, moment), (next_worker, following) in pairwise(seen)
        if (moment.side, following.side) != ("after", "before")
        or (worker, moment.time) != (next_worker, following.time)
    ]
    return kept + seen[-1:]


def _thinned(seen: list[tuple[int, Moment]]) -> list[tuple[int, Moment]]:
    if len(seen) <= MOST_POINTS:
        return seen
    places = defaultdict(list)
    for place, (_, moment) in enumerate(seen):
        places[moment.name, moment.side].append(place)
    kept = {place for same in places.values() for place in (*same[:2], same[-1])}
    return [seen[place] for place in sorted(kept)]
