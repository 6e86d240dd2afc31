import threading

from labengine.judge.runner import RealTimeRunner


def test_a_scenario_can_end_while_a_task_is_being_spawned(monkeypatch):
    runner, ran, start = (
        RealTimeRunner(wall_seconds=60),
        threading.Event(),
        threading.Thread.start,
    )

    def close_and_then_start(thread):
        runner.close()
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", close_and_then_start)
    runner.spawn(ran.set)
    assert ran.wait(60)
