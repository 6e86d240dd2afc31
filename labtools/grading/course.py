"""An instructor's folder, as nbgrader_config.py describes it, and one assignment in it."""

import hashlib
import logging
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

import labengine
import labkit
import labtools
from labengine.errors import LabkitError
from labkit import paths
from labkit.classroom.config import configure
from labkit.study.catalogue import Assignment

LOG = logging.getLogger(__name__)
LOG.setLevel(logging.ERROR)


@dataclass(frozen=True)
class MasterCopy:
    """The instructor's own copy of an assignment, against which everyone is graded."""

    name: str
    source: Path
    notebooks: dict[str, NotebookNode]
    """As released, so without solutions."""
    functions: dict[str, str]
    """By exercise."""
    version: str
    """Changes with anything that could change a verdict."""
    salt: str

    def seed(self, student: str) -> int:
        """The same at each regrade, and no student can work it out beforehand."""
        return int.from_bytes(hashlib.sha256(f"{self.salt}/{student}".encode()).digest()[:4])


class Course:
    def __init__(self, folders: CourseDirectory, config: Config) -> None:
        self.folders, self.config = folders, config
        self.root = Path(folders.root)

    @classmethod
    def here(cls) -> Self:
        """The working folder, with the settings that nbgrader would read in it."""
        app = NbGrader(config=configure(Config()), log=LOG, raise_config_file_errors=True)
        try:
            app.load_config_file()
        except Exception as error:
            raise LabkitError(f"nbgrader_config.py does not load: {error!r}") from error
        return cls(CourseDirectory(config=app.config), app.config)

    def gradebook(self) -> Gradebook:
        return Gradebook(self.folders.db_url, self.folders.course_id)

    def step(self, name: str) -> Path:
        """The folder for "source", "release", "submitted", "autograded" or "feedback"."""
        return self.root / getattr(self.folders, f"{name}_directory")

    def folder(self, step: str, student: str, assignment: str) -> Path:
        return Path(self.folders.format_path(str(self.step(step)), student, assignment))

    def secrets(self) -> list[Path]:
        """What a submission must not read."""
        steps = map(self.step, ("source", "submitted", "autograded", "feedback"))
        return [*steps, Path(self.folders.db_url.removeprefix("sqlite:///")), paths.home()]

    def source(self, name: str) -> Path:
        """The instructor's own assignment of that name, or else the course's."""
        for folder in (self.folder("source", ".", name), paths.course() / "solutions" / name):
            if folder.name == name and (folder / "checks.py").exists():
                return folder.resolve()
        raise LabkitError(f"There is no assignment {name!r}: no solutions/{name}/checks.py.")

    def master(self, name: str) -> MasterCopy:
        """Also enters the assignment, with its current points, in the gradebook."""
        source = self.source(name)
        functions = {key: e.function for key, e in Assignment(source).exercises.items()}
        with tempfile.TemporaryDirectory() as scratch:
            self._generate(source, scratch)
            released = sorted(Path(scratch, source.name).glob("*.ipynb"))
            notebooks = {path.stem: nbformat.read(path, 4) for path in released}
        with self.gradebook() as gradebook:
            salt = gradebook.find_assignment(name).id
        floors = (Path(floor.__path__[0]) for floor in (labengine, labkit, labtools))
        code = [*source.rglob("*"), *(path for floor in floors for path in floor.rglob("*.py"))]
        version = hashlib.sha256()
        for path in sorted(p for p in code if p.is_file() and p.suffix != ".pyc"):
            version.update(path.read_bytes())
        return MasterCopy(name, source, notebooks, functions, version.hexdigest(), salt)

    def _generate(self, source: Path, destination: str) -> None:
        config = deepcopy(self.config)
        folders = CourseDirectory(config=config)
        folders.root, folders.db_url = self.folders.root, self.folders.db_url
        folders.source_directory, folders.release_directory = str(source.parent), destination
        folders.assignment_id, folders.notebook_id = source.name, "*"
        try:
            GenerateAssignment(folders, config=config, log=LOG).start()
        except NbGraderException as error:
            raise LabkitError(f"nbgrader could not generate {source.name}. {error}") from None
