"""Who the students are: entering a class list in the gradebook, and finding a sender in it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from nbgrader.api import Gradebook, Student

from labtools.grading.origin import Origin
from labtools.grading.schema import RosterKey

DETAILS = ("first_name", "last_name", "email", "lms_user_id")


def plain(name: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def _names(student: Student) -> set[str]:
    first, last = plain(student.first_name or ""), plain(student.last_name or "")
    return {first + last, last + first} - {""}


def is_entered(gradebook: Gradebook, student: Student) -> bool:
    """Whether someone listed them, unlike a student who is known only from their work."""
    has_details = any(getattr(student, detail) for detail in DETAILS)
    return has_details or gradebook.db.get(RosterKey, f"id {student.id}") is not None


class Roster:
    def __init__(self, gradebook: Gradebook) -> None:
        keys = gradebook.db.query(RosterKey).all()
        self.is_imported = bool(keys)
        self._canvas_ids: dict[str, str | None] = {}
        self._nameless: set[str] = set()
        self._index: dict[str, set[str]] = defaultdict(set)
        for student in gradebook.students:
            if is_entered(gradebook, student):
                self._add(student)
        for row in keys:
            if row.student_id in self:
                self._index[row.key].add(row.student_id)

    def _add(self, student: Student) -> None:
        self._canvas_ids[student.id] = student.lms_user_id
        keys = [f"name {name}" for name in _names(student)]
        if not keys:
            self._nameless.add(student.id)
        keys += [f"login {login.casefold()}" for login in (student.id, student.email) if login]
        keys += [f"canvas {student.lms_user_id}"] if student.lms_user_id else []
        for key in keys:
            self._index[key].add(student.id)

    def __contains__(self, student: str) -> bool:
        return student in self._canvas_ids

    def __bool__(self) -> bool:
        return bool(self._canvas_ids)

    def fitting(self, origin: Origin) -> set[str]:
        """By the surest sign that finds anyone. A Canvas ID that disagrees is never a match."""
        if (numbered := self._index.get(origin.lms_id)) or origin.is_anonymous:
            return numbered or set()
        named = self._index.get(f"name {plain(origin.name)}", set())
        same_id = {origin.name} if origin.name in self else set()
        if origin.lms == "canvas":
            return {s for s in named or same_id & self._nameless if not self._canvas_ids[s]}
        if origin.lms == "moodle":
            return named or same_id
        return same_id or self._index.get(f"login {origin.name.casefold()}") or named

    def match(self, origins: Iterable[Origin]) -> dict[tuple[str, str], str]:
        """By key, the student of each of an assignment's senders who is certainly one student."""
        fits = {o.key: (o, min(found)) for o in origins if len(found := self.fitting(o)) == 1}
        senders = Counter(student for origin, student in fits.values() if origin.lms_id)
        return {
            key: student
            for key, (origin, student) in fits.items()
            if senders[student] == 1 or not origin.lms_id or origin.lms_id in self._index
        }


def enrol(gradebook: Gradebook, rows: Sequence[dict[str, str]]) -> list[str]:
    """Returns the earlier ids of those who have a new one, which are no longer on the roster."""
    known = {student.id: student for student in gradebook.students}
    keys = {row.key: row for row in gradebook.db.query(RosterKey)}
    listed: dict[str, Student] = {}
    for row in rows:
        student = listed[row["id"]] = known.get(row["id"]) or Student(id=row["id"])
        for detail in row.keys() & DETAILS:
            setattr(student, detail, row[detail] or None)
        gradebook.db.add(student)
        moodle = [f"moodle {row['participant']}"] if row.get("participant") else []
        for key in [f"id {student.id}", *moodle]:
            keys.setdefault(key, RosterKey(key=key)).student_id = student.id
    gradebook.db.add_all(keys.values())
    gradebook.db.flush()
    by_canvas_id = {s.lms_user_id: s for s in listed.values() if s.lms_user_id}
    by_email = {s.email.casefold(): s for s in listed.values() if s.email}
    former = []
    for other in (student for student in known.values() if student.id not in listed):
        heir = by_canvas_id.get(other.lms_user_id) or by_email.get((other.email or "").casefold())
        if heir and (not _names(other) or _names(other) & _names(heir)):
            _supersede(gradebook, other, heir)
            former.append(other.id)
        elif other.lms_user_id in by_canvas_id:
            other.lms_user_id = None
    gradebook.db.commit()
    return former


def _supersede(gradebook: Gradebook, earlier: Student, heir: Student) -> None:
    for detail in DETAILS:
        setattr(heir, detail, getattr(heir, detail) or getattr(earlier, detail))
        setattr(earlier, detail, None)
    keys = gradebook.db.query(RosterKey)
    keys.filter_by(key=f"id {earlier.id}").delete()
    keys.filter_by(student_id=earlier.id).update({"student_id": heir.id})
