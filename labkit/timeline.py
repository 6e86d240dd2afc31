"""What `Lab.events` and `Lab.timeline` return."""

from labengine.timeline import Event, Picture, clock_time

__all__ = ["Event", "Picture", "clock_time"]
