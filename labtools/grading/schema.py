"""Two tables that are kept in the gradebook, beside nbgrader's own."""

from sqlalchemy import String
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class ExtraTable(DeclarativeBase):
    pass


class RosterKey(ExtraTable):
    """What a roster called a student: "id ID", and "moodle NUMBER" for each grading worksheet."""

    __tablename__ = "labkit_roster_key"
    key: Mapped[str] = mapped_column(String(160), primary_key=True)
    student_id: Mapped[str] = mapped_column(String(128))


class GradedWork(ExtraTable):
    """Which files a submission's marks are for."""

    __tablename__ = "labkit_graded_work"
    submission_id: Mapped[str] = mapped_column(String(32), primary_key=True)
    digest: Mapped[str] = mapped_column(String(64))
