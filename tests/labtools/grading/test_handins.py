"""Telling whose each file is, and taking it in without harm or loss."""

import json
import os
import zipfile

import pytest

from labengine.errors import LabkitError
from labtools.grading import files, handins, roster
from labtools.grading.exchange import Collect
from labtools.grading.intake import intake
from labtools.grading.rebuild import rebuild
from labtools.grading.scaffold import scaffold

LAYOUTS = {
    "folders": ({"s1/a.ipynb", "s 2/deep/b.ipynb", "__MACOSX/s1/._a.ipynb"}, {"s1", "s 2"}),
    "one folder": ({"s1/05-visibility-timeout/a.ipynb"}, {"s1"}),
    "files": ({"s1.ipynb", "s.2.ipynb.json", "s3.zip", "index.html"}, {"s1", "s.2", "s3"}),
    "wrapped": ({"class/s1/a.ipynb", "class/s2/a.ipynb"}, {"s1", "s2"}),
    "moodle": (
        {
            "طالب أول_7_assignsubmission_file/a.ipynb",
            "E\u0301lève Un_8_assignsubmission_file_a.ipynb",
        },
        {"طالب أول", "Élève Un"},
    ),
    "moodle, one student": ({"Student One_7_assignsubmission_file_/a.ipynb"}, {"Student One"}),
    "namesakes": (
        {f"Student One_{n}_assignsubmission_file_/a.ipynb" for n in (7, 8)},
        {"Student One_7", "Student One_8"},
    ),
    "canvas": (
        {"onestudent_7_90_a-1.ipynb", "twostudent_LATE_8_91_a_1_2_b.ipynb", "_9_92_a.ipynb"},
        {"onestudent", "twostudent", "canvas_9"},
    ),
}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def take_in(room, where):
    course = room.course()
    hand_ins, strays = handins.sort_out(course, room.name, where)
    for student, hand_in in hand_ins.items():
        handins.receive(hand_in, course.folder("submitted", student, room.name))
    return hand_ins, strays


def doubts(room, student):
    folder = room.root / "submitted" / student / room.name
    cells = rebuild(room.course().master(room.name), folder)[room.name].cells
    return {cell.metadata.labkit["doubt"] for cell in cells if "labkit" in cell.metadata}


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(("names", "students"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_its_students(room, names, students, is_zipped):
    for name in names:
        room.write(f"in/{name}", b"{}")
    archive = zipped(room.root / "download.zip", dict.fromkeys(names, "{}"))
    hand_ins, _ = take_in(room, archive if is_zipped else room.root / "in")
    assert set(hand_ins) == students == set(handins.collected(room.course(), room.name))


def test_a_download_is_matched_to_the_roster_only_where_one_student_fits(room):
    names = {"s1": "Élève Un", "s2": "Student Two", "s3": "Student Two", "s4": "طالب رابع"}
    people = [
        dict(zip(("id", "first_name", "last_name"), [id, *name.split()], strict=True))
        for id, name in names.items()
    ]
    roster.enrol(room.course(), [*people, {"id": "s4", "lms_user_id": "9"}])
    for name in ("uneleve_7_1_a.ipynb", "twostudent_LATE_8_2_a.ipynb", "_9_3_a.ipynb"):
        room.write(f"in/{name}", b"{}")
    hand_ins, _ = take_in(room, room.root / "in")
    assert {s: h.late for s, h in hand_ins.items()} == {"s1": 0, "twostudent": 1, "s4": 0}


def test_a_namesake_in_a_later_download_does_not_replace_the_first(room):
    room.write("first/Student One_7_assignsubmission_file/a.ipynb", b"7")
    room.write("second/Student One_8_assignsubmission_file/a.ipynb", b"8")
    students = [list(take_in(room, room.root / name)[0]) for name in ("first", "second", "first")]
    assert students == [["Student One"], ["Student One_8"], ["Student One"]]
    assert not list(room.root.glob("submitted/*/.replaced"))


def test_an_archive_writes_nothing_outside_the_submitted_folder(room, tmp_path):
    names = ["../a.ipynb", "s1/../../b.ipynb", "..\\c.ipynb", f"{tmp_path}/d.ipynb", "s2/e.ipynb"]
    _, strays = take_in(room, zipped(room.root / "download.zip", dict.fromkeys(names, "{}")))
    assert len(strays) == 3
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


def test_intake_repairs_in_place_keeps_the_original_and_remembers_a_doubt(room):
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


def test_collecting_follows_no_link_to_the_solutions(room):
    inbound = f"exchange/decoupled/inbound/s1+{room.name}+2027-01-01 10:00:00.000000 UTC+x"
    stamp = room.write(f"{inbound}/timestamp.txt", b"2027-01-01 10:00:00.000000 UTC")
    solutions = room.root / "solutions" / room.name
    stamp.with_name("mine.ipynb").symlink_to(solutions / f"{room.name}.ipynb")
    (room.root / inbound.replace("s1+", "s2+")).symlink_to(solutions)
    course = room.course()
    course.folders.assignment_id = room.name
    Collect(coursedir=course.folders, root=str(room.root / "exchange")).start()
    assert [path.name for path in room.root.glob("submitted/*/*/*")] == ["timestamp.txt"]


@pytest.mark.parametrize("name", ["../out", "Two words", "05-visibility-timeout", "9-heartbeat"])
def test_a_new_assignment_needs_a_plain_unused_name(room, name):
    with pytest.raises(LabkitError):
        scaffold(room.root, name)
    assert os.listdir(room.root / "solutions") == [room.name]
