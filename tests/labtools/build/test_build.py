import os
import shutil

from labkit import paths

NAME = "05-visibility-timeout"


def test_build_only_needs_no_activated_environment_and_makes_no_site(tmp_path, run_labkit):
    shutil.copytree(paths.course() / "solutions" / NAME, tmp_path / "solutions" / NAME)
    (tmp_path / "notebooks").mkdir()
    built = run_labkit(
        "build", "--only", NAME, cwd=tmp_path, env={**os.environ, "PATH": os.defpath}
    )
    assert built.returncode == 0, built.stderr
    assert (tmp_path / "exercises" / NAME / f"{NAME}.ipynb").exists()
    assert not (tmp_path / "site").exists()
