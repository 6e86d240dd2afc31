"""nbgrader's exchange, allowing for students who write to it by hand or go around it."""

import glob
import os
import pwd
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.utils import ignore_patterns

from labtools.grading.files import LARGEST_FILE, RECEIPT, REFUSED


class Collect(ExchangeCollect):
    def _sort_by_timestamp(self, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Work handed in under another's name must not replace theirs. nbgrader only warns."""
        genuine = list(filter(self._is_genuine, records))
        return super()._sort_by_timestamp(genuine or records)

    def copy_files(self) -> None:
        self.src_records: list[dict[str, Any]] = list(filter(self._is_genuine, self.src_records))
        super().copy_files()

    def _is_genuine(self, record: dict[str, Any]) -> bool:
        path = Path(self.inbound_path, record["filename"])
        owners = {os.getuid()}
        with suppress(KeyError):
            owners.add(pwd.getpwnam(record["username"]).pw_uid)
        is_folder = path.is_dir() and not path.is_symlink()
        if is_folder and (path.stat().st_uid in owners or not self.check_owner):
            return True
        self.log.warning("Left %s alone: it is not a folder that its student owns.", path.name)
        return False

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        """Links are not followed, and one bad submission does not stop the rest."""

        def copy(source: str, destination: str) -> None:
            path = Path(source)
            if path.is_file() and path.stat().st_size <= LARGEST_FILE:
                shutil.copyfile(source, destination)
            else:
                limit = f"{LARGEST_FILE // 10**6} MB"
                Path(destination + REFUSED).write_text(f"{path.name} is not a file up to {limit}")

        def ignore(folder: str, names: list[str]) -> set[str]:
            links = {name for name in names if Path(folder, name).is_symlink()}
            return links | set(ignore_patterns(exclude=self.coursedir.ignore)(folder, names))

        try:
            shutil.copytree(src, dest, ignore=ignore, copy_function=copy)
        except OSError as error:
            self.log.warning("Could not collect all of %s: %s", src, error)
            Path(dest).mkdir(exist_ok=True)
            Path(dest, f"submission{REFUSED}").write_text("not all of it could be collected")


class ReleaseFeedback(ExchangeReleaseFeedback):
    def copy_files(self) -> None:
        """nbgrader would stop at the first student who handed in some other way."""
        self.src_path: str
        for folder in sorted(glob.glob(self.src_path)):
            if all(Path(folder, name).exists() for name in RECEIPT):
                self.src_path = glob.escape(folder)
                super().copy_files()
            else:
                self.log.warning("Return %s yourself: it did not come by the exchange.", folder)
