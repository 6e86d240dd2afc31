"""Taking files in without harm or loss."""

import json
import os
import zipfile

import pytest

from labengine.errors import LabkitError
from labtools.grading import download, files
from labtools.grading.intake import intake
from labtools.grading.rebuild import rebuild
from labtools.grading.scaffold import scaffold


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def take_in(room, where):
    return download.take_in(room.course(), room.name, where)


def doubts(room, student):
    folder = room.root / "submitted" / student / room.name
    cells = rebuild(room.course().master(room.name), folder)[room.name].cells
    return {cell.metadata.labkit["doubt"] for cell in cells if "labkit" in cell.metadata}


def test_an_archive_writes_nothing_outside_the_submitted_folder(room, tmp_path):
    names = ["../a.ipynb", "s1/../../b.ipynb", "..\\c.ipynb", "/s3/d.ipynb", "s2/e.ipynb"]
    archive = zipped(room.root / "download.zip", dict.fromkeys(names, "{}"))
    assert len(take_in(room, archive).strays) == 3
    written = {path for path in tmp_path.rglob("?.ipynb")}
    assert written
    assert all(path.is_relative_to(room.root / "submitted") for path in written)


def test_an_archive_past_its_limit_or_damaged_is_refused(room, monkeypatch):
    archive = zipped(room.root / "download.zip", {"s1/a.ipynb": " " * 2000})
    monkeypatch.setattr(files, "LARGEST_ARCHIVE", 1000)
    with pytest.raises(LabkitError, match="over the limit"):
        take_in(room, archive)
    with pytest.raises(LabkitError, match="not a zip archive"):
        take_in(room, room.write("cut.zip", archive.read_bytes()[:40]))


def test_one_oversized_or_damaged_member_costs_only_its_own_student(room, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 100_000)
    members = {
        "s1/a.ipynb": " " * 100_001,
        "s2/a.zip": "no",
        "s3/a.ipynb": json.dumps(room.wrong()),
    }
    take_in(room, zipped(room.root / "download.zip", members))
    assert "over the limit" in doubts(room, "s1").pop()
    assert "not a zip archive" in doubts(room, "s2").pop()
    assert doubts(room, "s3") == {""}


def test_intake_repairs_in_place_keeps_the_original_and_leaves_doubtful_work_alone(room):
    original = json.dumps(room.notebook()).encode("utf-8-sig")
    folder = room.write(f"submitted/s1/{room.name}/Copy of it.ipynb", original).parent
    room.write(f"submitted/s2/{room.name}/{room.name}.ipynb", original[:300])
    for _ in range(2):
        reasons = dict(intake(room.course(), room.name))
        assert reasons["s1"] == []
        assert "cut short" in reasons["s2"][0]
        assert os.listdir(folder) == [f"{room.name}.ipynb"]
        [kept] = folder.parent.glob(".replaced/*/*")
        assert kept.read_bytes() == original
    assert "change_message_visibility" in (folder / f"{room.name}.ipynb").read_text()


@pytest.mark.parametrize("name", ["../out", "Two words", "05-visibility-timeout", "9-heartbeat"])
def test_a_new_assignment_needs_a_plain_unused_name(room, name):
    with pytest.raises(LabkitError):
        scaffold(room.root, name)
    assert os.listdir(room.root / "solutions") == [room.name]
