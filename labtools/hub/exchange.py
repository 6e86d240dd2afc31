"""A student's side of nbgrader's exchange, where the assignment's folder exists before a fetch."""

from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeList

from labtools.hub import copies


class ListWithUpdates(ExchangeList):
    """Offers Fetch, and not Submit, until the student has the version that is now released."""

    def parse_assignments(self) -> list[dict[str, Any]]:
        assignments = super().parse_assignments()
        for entry in assignments:
            release = Path(self.root, entry["course_id"], "outbound", entry["assignment_id"])
            if entry["status"] == "fetched" and not copies.is_fetched(release, Path(entry["path"])):
                entry.update(status="released", path=str(release))
        return assignments


class FetchKeepingWork(ExchangeFetchAssignment):
    def init_dest(self) -> None:
        self.dest_path = str(Path(self.assignment_dir, self.coursedir.assignment_id))

    def do_copy(self, src: str, dest: str) -> None:
        copies.fetch(Path(src), Path(dest))
