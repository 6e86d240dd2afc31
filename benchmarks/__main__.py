"""python -m benchmarks [SUBJECT ...] prints a Markdown table for each subject, or for all."""

import os
import pkgutil
import sys
import tempfile
import traceback
from importlib import import_module

import benchmarks
from labengine import processes
from labkit import paths
from labtools.build.outputs import reproducible_environment


def main() -> None:
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    subjects = [name for name in modules if not name.startswith("_")]
    if unknown := set(sys.argv[1:]) - set(subjects):
        sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {', '.join(subjects)}")
    os.environ["PATH"] = reproducible_environment()["PATH"]  # nbgrader runs `alembic` by name
    failed = []
    jars = paths.home() / "jars"
    jars.mkdir(exist_ok=True)
    # Benchmarks stop and start servers, so they get their own, and share only the downloads.
    with tempfile.TemporaryDirectory() as home:
        os.environ["LABKIT_HOME"] = home
        (paths.home() / "jars").symlink_to(jars)
        for subject in sys.argv[1:] or subjects:
            print(f"\n## {subject}\n\n| What | Measured | Target |\n|---|---|---|")
            try:
                for row in import_module(f"benchmarks.{subject}").measure():
                    print(f"| {' | '.join(row)} |", flush=True)
            except Exception:  # the other subjects are still worth their wait
                traceback.print_exc()
                failed.append(subject)
            finally:
                processes.stop_all()
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
