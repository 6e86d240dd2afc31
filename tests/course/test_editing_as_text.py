"""The jupytext commands in docs/writing-a-chapter.md change only what the author changed."""

import re
import shlex
import shutil

import nbformat
import pytest
from jupytext.cli import jupytext

from labkit import paths

ROOT = paths.course()
NAME = "05-visibility-timeout"


@pytest.mark.parametrize("folder", ["notebooks", f"solutions/{NAME}"])
def test_an_edit_keeps_ids_outputs_and_metadata(folder, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "writing-a-chapter.md").read_text().replace("/tmp/", "")
    to_text, back = map(shlex.split, re.findall(r"^\.venv/bin/jupytext (.*)", page, re.MULTILINE))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notebooks").mkdir()
    notebook = shutil.copy(ROOT / folder / f"{NAME}.ipynb", "notebooks")
    expected = nbformat.read(notebook, 4)
    for cell in expected.cells:
        cell.source = cell.source.replace("from labkit import", "from  labkit import")
    assert expected != nbformat.read(notebook, 4)

    assert not jupytext(to_text)
    text = tmp_path / to_text[-1]
    text.write_text(text.read_text().replace("from labkit import", "from  labkit import"))
    assert not jupytext(back)
    assert nbformat.read(notebook, 4) == expected
