"""nbgrader's exchange, with submissions that were written by hand."""

import os
import stat
from datetime import UTC, datetime, timedelta

import pytest

from labtools.grading import exchange


def ago(**span):
    return f"{datetime.now(UTC) - timedelta(**span):%Y-%m-%d %H:%M:%S.%f} UTC"


@pytest.fixture
def submit(sums, tmp_path):
    sums.configure(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")

    def submit(student, time, notebook):
        folder = tmp_path / f"exchange/decoupled/inbound/{student}+sums+{time}+x"
        sums.write(folder / "sums.ipynb", notebook)
        sums.write(folder / "timestamp.txt", time.encode())
        sums.write(folder / "submission_secret.txt", f"{student} {time}".encode())
        return folder

    return submit


def collect(sums):
    done = sums.api().collect(sums.name)
    assert done["success"], done
    return done["log"]


def test_a_time_that_was_set_back_does_not_escape_the_penalty(sums, submit):
    sums.set_deadline(ago(hours=1))
    folder = submit("s1", ago(hours=2), sums.notebook())
    for path in (folder, *folder.iterdir()):
        os.utime(path, (0, 0))
    (submit("s2", ago(seconds=0), sums.notebook()) / "timestamp.txt").unlink()
    submit("s3", "never", sums.notebook())
    assert "s1: collected. It claims" in collect(sums)
    assert sums.grade("submitted") == {"s1": "2.7", "s2": "2.7"}


def test_only_changed_work_gets_a_new_time_and_the_earlier_is_kept(sums, submit, monkeypatch):
    monkeypatch.setattr(exchange, "TIME_TO_COPY", timedelta(0))
    folder = submit("s1", ago(seconds=0), sums.wrong())
    collect(sums)
    stamp = sums.root / "submitted/s1/sums/timestamp.txt"
    first = stamp.read_text()
    folder.chmod(0o700)
    collect(sums)
    assert stamp.read_text() == first
    sums.write(folder / "sums.ipynb", sums.notebook())
    collect(sums)
    assert stamp.read_text() > first
    assert (sums.root / "submitted/s1/.replaced/sums-1/sums.ipynb").exists()


def test_collecting_follows_no_link_and_believes_no_claim_to_be_someone_else(sums, submit):
    folder = submit("s1", ago(seconds=0), {})
    (folder / "mine.ipynb").symlink_to(sums.source)
    folder.with_name(folder.name.replace("s1+", "s2+")).symlink_to(sums.source.parent)
    for name in ("origin.txt", "lms_id.txt"):
        sums.write(folder / name, b"canvas 112")
    collect(sums)
    collected = sorted(path.name for path in sums.root.glob("submitted/*/*/*"))
    assert collected == ["submission_secret.txt", "sums.ipynb", "timestamp.txt"]


def test_released_feedback_is_readable_and_has_todays_score(sums, submit, tmp_path):
    submit("s1", ago(seconds=0), sums.notebook())
    collect(sums)
    sums.write("mended/s1.ipynb", sums.wrong())
    sums.grade("mended")
    sums.by_hand("s1", 1.5)
    assert sums.api().release_feedback(sums.name)["success"]
    [page] = tmp_path.glob("exchange/decoupled/feedback/*")
    assert "Score: 2.5 / 3" in page.read_text()
    assert page.stat().st_mode & stat.S_IROTH
    assert not page.parent.stat().st_mode & stat.S_IROTH
