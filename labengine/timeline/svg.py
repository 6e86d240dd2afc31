"""Draw lanes as SVG. The picture has its own light background, so it reads in any theme."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby

from labengine.timeline.captions import ALARMING, CHARACTER_WIDTH, Caption, captions, rows
from labengine.timeline.events import Event, clock_time
from labengine.timeline.lanes import Lane, choose, lanes

WIDTH, LEFT, RIGHT = 760, 168, 728
BAR, LINE = 12, 15
MOST_LANES, MOST_RIVALS = 12, 4
INK, FAINT, GRID, ALARM = "#1f2933", "#52606d", "#e4e7eb", "#b42318"
FILLS = {"waiting": "#b6d4f2", "in flight": "#f0a93b", "delayed": "#8793a1", "working": "#7b61c4"}
SHORT_TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200]
TICKS += [86_400 * days for days in (1, 2, 7, 30, 365)]


@dataclass(frozen=True, repr=False)
class Picture:
    """An SVG, and the same story in words for terminals and screen readers."""

    svg: str
    text: str

    def _repr_svg_(self) -> tuple[str, dict[str, str]]:
        return self.svg, {"alt": self.text}

    def __repr__(self) -> str:
        return self.text


def draw(
    events: Sequence[Event],
    until: float = 0,
    only: Sequence[str] = (),
    on: Sequence[str] = (),
    from_zero: bool = False,
    precise: bool = False,
) -> Picture:
    """A lane for each message. `only` picks them by id or label, and `on` by queue or topic.

    With `from_zero`, times count from the first event shown. With `precise`, a short story is told
    in hundredths of a second, as suits the real clock.
    """
    chosen = [lane for lane in lanes(events) if not on or lane.resource in on]
    chosen = choose(chosen, only) if only else chosen
    shown = chosen[:MOST_LANES]
    if from_zero and shown:
        zero = shown[0].events[0].time
        until -= zero
        for lane in shown:
            lane.events = [replace(e, time=round(e.time - zero, 3)) for e in lane.events]
    resources = list(dict.fromkeys(lane.resource for lane in shown))
    shown.sort(key=lambda lane: resources.index(lane.resource))
    times = [event.time for lane in shown for event in lane.events] or [0]
    unfinished = any(span.end == -1 for lane in shown for span in lane.spans(-1))
    first, last = min(times), max(*times, until if unfinished else 0)
    brief = precise and last < 60
    tell = "{:.2f} s".format if brief else clock_time
    ticks = [*SHORT_TICKS * brief, *TICKS]
    step = next((tick for tick in ticks if (last - first) / tick <= 8), TICKS[-1])
    start = first // step * step
    end = max(last, start + step)

    def x(time: float) -> float:
        return round(LEFT + (time - start) / (end - start) * (RIGHT - LEFT), 1)

    body: list[str] = []
    words = []
    y = 30.0
    for resource, group in groupby(shown, key=lambda lane: lane.resource):
        if resource:
            body.append(text(12, y + 12, resource, 'font-weight="bold"'))
            y += 22
        for lane in group:
            said = captions(lane.events, tell)
            y = draw_lane(body, lane, said, y, x, last)
            story = "; ".join(caption.text for caption in said)
            words.append(f"{lane.label}{f' in {resource}' if resource else ''}: {story}")
    if not shown or len(chosen) > len(shown):
        words.append(f"… and {len(chosen) - len(shown)} more" if shown else "No messages yet.")
        body.append(text(12, y + 10, words[-1], f'fill="{FAINT}"'))
        y += 20

    axis = []
    for time in (start + n * step for n in range(int((end - start) / step) + 1)):
        axis.append(f'<path d="M{x(time)} 24V{y}" stroke="{GRID}"/>')
        axis.append(text(x(time), 18, tell(time), f'fill="{FAINT}" text-anchor="middle"'))
    states = {span.state for lane in shown for span in lane.spans(last) if span.end > span.start}
    states |= {"working" for lane in shown if rivals(lane)}
    for n, state in enumerate(state for state in FILLS if state in states):
        body.append(bar(LEFT + 90 * n, y + 8, 18, FILLS[state]))
        body.append(text(LEFT + 90 * n + 24, y + 18, state, f'fill="{FAINT}"'))
    height = y + (30 if states else 8)
    story = "\n".join(words)
    svg = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:g}" '
        f'viewBox="0 0 {WIDTH} {height:g}" role="img" fill="{INK}" font-size="12" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>Timeline</title><desc>{xml_text(story)}</desc>",
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1:g}" rx="6" '
        f'fill="#fff" stroke="{GRID}"/>',
        *axis,
        *body,
        "</svg>",
    ]
    return Picture("\n".join(svg), story)


def draw_lane(
    parts: list[str],
    lane: Lane,
    said: list[Caption],
    top: float,
    x: Callable[[float], float],
    until: float,
) -> float:
    """Add one lane to `parts`, and return where the next may start."""
    name = lane.label if len(lane.label) <= 23 else lane.label[:22] + "…"
    parts.append(text(LEFT - 12, top + 10, name, 'text-anchor="end"'))
    for span in lane.spans(until):
        if span.end > span.start:
            parts.append(bar(x(span.start), top, x(span.end) - x(span.start), FILLS[span.state]))
    marks = {x(event.time): event.kind in ALARMING for event in lane.events}
    for at, alarming in marks.items():
        colour = ALARM if alarming else INK
        parts.append(f'<circle cx="{at}" cy="{top + BAR / 2}" r="2.5" fill="{colour}"/>')

    below = top + BAR
    for actor in rivals(lane):
        below += LINE
        parts.append(text(LEFT - 12, below - 1, actor[:23], f'text-anchor="end" fill="{FAINT}"'))
        for shift in lane.shifts():
            if shift.actor == actor:
                width = max(2, x(shift.end) - x(shift.start))
                parts.append(bar(x(shift.start), below - 8, width, FILLS["working"], height=6))

    widths = [len(caption.text) * CHARACTER_WIDTH for caption in said]
    flipped = [x(c.time) + width > WIDTH - 8 for c, width in zip(said, widths, strict=True)]
    extents = [
        (x(c.time) - width, x(c.time)) if flip else (x(c.time), x(c.time) + width)
        for c, width, flip in zip(said, widths, flipped, strict=True)
    ]
    placed = rows(extents)
    labels = []
    for caption, row, flip, (left, right) in zip(said, placed, flipped, extents, strict=True):
        at, baseline = x(caption.time), below + LINE * (row + 1)
        parts.append(f'<path d="M{at} {top + BAR}V{baseline + 2}" stroke="#9aa5b1"/>')
        labels.append(bar(round(left + 2, 1), baseline - 10, right - left - 4, "#fff", height=13))
        style = f'fill="{ALARM if caption.alarming else INK}"' + ' text-anchor="end"' * flip
        labels.append(text(round(at + (-4 if flip else 4), 1), baseline, caption.text, style))
    parts += labels
    return below + LINE * (max(placed) + 1) + 14


def rivals(lane: Lane) -> list[str]:
    """The workers that get a row of their own: only where several handled the same message."""
    actors = list(dict.fromkeys(s.actor for s in lane.shifts() if s.end > s.start))
    return actors[:MOST_RIVALS] if len(actors) > 1 else []


def bar(left: float, top: float, width: float, fill: str, height: int = BAR) -> str:
    return f'<rect x="{left}" y="{top}" width="{width:.1f}" height="{height}" fill="{fill}"/>'


def text(left: float, baseline: float, content: str, style: str) -> str:
    return f'<text x="{left}" y="{baseline}" {style}>{xml_text(content)}</text>'


def xml_text(content: str) -> str:
    """Escaped, and without the characters that XML forbids."""
    return escape(re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", content))
