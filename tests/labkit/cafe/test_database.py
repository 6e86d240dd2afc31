import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from labkit.cafe import database


@pytest.fixture
def path(tmp_path):
    database.create(tmp_path / "cafe.db", "CREATE TABLE keys (key INTEGER PRIMARY KEY)")
    return tmp_path / "cafe.db"


def test_a_writer_tries_again_until_the_lock_is_free_and_loses_no_row(path):
    with closing(database.connect(path)) as holder, closing(database.connect(path)) as waiter:
        holder.execute("INSERT INTO keys VALUES (1)")
        tried, retried = [], Event()
        waiter.set_trace_callback(lambda sql: retried.set() if sql in tried else tried.append(sql))
        with ThreadPoolExecutor() as pool:
            insert = pool.submit(waiter.executemany, "INSERT INTO keys VALUES (?)", zip([2, 3]))
            assert retried.wait(50)
            assert database.committed(path, "SELECT key FROM keys") == []
            holder.commit()
            insert.result()
        waiter.commit()
    assert database.committed(path, "SELECT key FROM keys") == [(1,), (2,), (3,)]


def test_an_answer_cannot_turn_sqlites_real_wait_back_on(path):
    with closing(database.connect(path)) as db:
        db.execute("PRAGMA busy_timeout = 30000")
        db.set_authorizer(None)
        assert db.execute("PRAGMA busy_timeout").fetchall() == [(0,)]


def test_errors_other_than_a_lock_reach_the_answer(path):
    with closing(database.connect(path)) as db, pytest.raises(sqlite3.Error, match="no such table"):
        db.execute("SELECT * FROM absent")
