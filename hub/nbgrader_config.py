"""nbgrader's settings for everyone on the hub."""

from labkit.classroom.config import configure

c = configure(get_config())  # noqa: F821
c.Exchange.root = "/srv/exchange"
c.Exchange.path_includes_course = True  # so an instructor can fetch, to try an assignment
