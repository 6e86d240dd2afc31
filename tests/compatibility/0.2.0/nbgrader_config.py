"""nbgrader reads this from the folder where it is run."""

from labkit.classroom.config import configure

c = configure(get_config())  # noqa: F821
