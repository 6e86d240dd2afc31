"""Marks go to the student whom the roster names, and move when it is mended."""

CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section"
ONE, TWO = '"One, Student",111,A1,s1,Monday', '"Two, Student",112,A2,s2,Monday'


def test_a_mended_roster_moves_marks_and_manual_scores_to_the_right_people(sums):
    members = {"onestudent_111_1_a.ipynb": sums.notebook(), "other_112_2_a.ipynb": sums.wrong()}
    download = sums.zip("in.zip", members)
    assert sums.grade(download) == {"onestudent": "3", "other": "1"}
    sums.by_hand("other", 0.5)

    sums.roster(CANVAS, ONE.replace("111", "112"), TWO.replace("112", "111"))
    assert sums.shown() == {"s1": "1.5", "s2": "3"}
    sums.roster(CANVAS, ONE, TWO, '"Three, Student",113,A3,s3,Monday')
    assert "Moved sums from s1 to s2" in sums.printed
    assert "Student Two" in sums.feedback("s2") and "Score: 1.5 / 3" in sums.feedback("s2")
    assert sums.grade(download, "--force") == {"s1": "3", "s2": "1.5", "s3": "missing"}
    assert [row["lms_id"] for row in sums.rows.values()] == ["111", "112", "113"]
    assert sorted(path.name for path in sums.root.glob("feedback/*")) == ["s1", "s2"]


def test_an_id_that_disagrees_is_never_a_match(sums):
    sums.roster(CANVAS, ONE)
    download = sums.zip("in.zip", {"onestudent_222_1_a.ipynb": sums.notebook()})
    assert sums.grade(download) == {"s1": "missing", "onestudent": "review"}
    assert sums.rows["onestudent"]["note"] == "Canvas ID 222 is not on the roster"


def test_a_namesakes_late_work_reopens_a_match_by_name_until_the_worksheet_settles_it(sums):
    sums.roster("First name,Last name,Email address", "Student,One,a@example.org")
    first, second = (f"Student One_{n}_assignsubmission_file/a.ipynb" for n in (7, 8))
    assert sums.grade(sums.zip("first.zip", {first: sums.wrong()})) == {"a@example.org": "1"}
    assert sums.grade(sums.zip("second.zip", {second: sums.notebook()})) == {
        "a@example.org": "missing",
        "Student One_7": "review",
        "Student One_8": "review",
    }
    sums.roster(
        "Identifier,Full name,Email address",
        "Participant 7,Student One,b@example.org",
        "Participant 8,Student One,a@example.org",
    )
    assert sums.shown() == {"a@example.org": "3", "b@example.org": "1"}


def test_a_roster_that_gives_someone_a_new_id_does_not_make_two_of_them(sums):
    sums.roster("First name,Last name,Email address", "Student,One,a@example.org")
    sums.write("in/Student One.ipynb", sums.notebook())
    assert sums.grade("in") == {"a@example.org": "3"}
    sums.roster("First name,Last name,ID number,Email address", "Student,One,s1,a@example.org")
    assert sums.shown() == {"s1": "3"}


def test_canvas_says_which_anonymous_work_is_late(sums):
    members = {"anon_aaaaa_1_a.ipynb": sums.wrong(), "LATE_anon_bbbbb_2_a.ipynb": sums.notebook()}
    assert sums.grade(sums.zip("in.zip", members)) == {"anon_aaaaa": "1", "anon_bbbbb": "3"}
    assert sums.exported["anon_bbbbb"]["note"] == "Canvas marks it late"
    sums.set_deadline()
    assert sums.shown() == {"anon_aaaaa": "1", "anon_bbbbb": "review"}


def test_work_that_an_earlier_release_gave_to_an_invented_student_moves_too(sums):
    sums.write("submitted/onestudent/sums/a.ipynb", sums.notebook())
    sums.write("submitted/onestudent/sums/lms_id.txt", b"canvas 111")
    assert sums.grade("submitted") == {"onestudent": "3"}
    sums.roster(CANVAS, ONE)
    assert sums.shown() == {"s1": "3"}
