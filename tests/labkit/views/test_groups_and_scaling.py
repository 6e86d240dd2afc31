import pytest

from labkit.cafe.fleet import Fleet
from labkit.cafe.queues import delete, make_queue, receive
from labkit.views import groups, scaling

TRAFFIC = [4, 4, 30, 30, 30, 30, 30, 4, 4, 4, 4]


@pytest.mark.parametrize(("group_count", "consumers"), [(1, 3), (3, 5), (5, 2), (8, 3)])
def test_the_groups_model_agrees_with_a_real_fifo_queue(lab, sqs, group_count, consumers):
    url = make_queue(sqs, "q.fifo", FifoQueue=True, ContentBasedDeduplication=True)
    for number in range(groups.MESSAGES):
        place, group = divmod(number, group_count)
        sqs.send_message(
            QueueUrl=url, MessageBody=f"{group} {place + 1}", MessageGroupId=str(group)
        )
    real = []
    while busy := [message for _ in range(consumers) for message in receive(sqs, url)]:
        real += [lab.now()] * len(busy)
        lab.skip(groups.JOB_SECONDS)
        for message in busy:
            delete(sqs, url, message)
    assert [job.start for job in groups.schedule(group_count, consumers)] == real


def test_a_crash_in_the_groups_model_holds_up_only_its_group():
    jobs = [job for job in groups.schedule(3, 5, crash=True) if not job.crashed]
    assert [(job.group, job.start) for job in jobs if job.place == 1] == [(1, 0), (2, 0), (0, 60)]
    assert len(jobs) == groups.MESSAGES


def test_the_groups_widget_redraws_for_each_control():
    panel = groups.GroupsPanel()
    before = panel.picture.value
    panel.groups.value = 1
    assert "after 240 s" in panel.summary.value
    panel.crash.value = True
    assert "after 300 s" in panel.summary.value
    panel.consumers.value = 1
    assert "message: 0" in panel.summary.value
    assert panel.picture.value != before


@pytest.mark.parametrize("rule", [scaling.one_at_a_time, scaling.by_backlog(2)])
def test_the_fleet_model_agrees_with_a_real_queue(lab, sqs, rule):
    fleet, depths = Fleet(lab, make_queue(sqs, "q")), []
    for arrivals in TRAFFIC:
        fleet.run_minute(arrivals)
        fleet.resize(max(rule(fleet), 1))
        depths.append(len(lab.peek(fleet.url)))
    model = scaling.simulate(TRAFFIC, rule, start_up=2)
    assert (model.backlogs, model.sizes) == (depths, fleet.sizes)
    assert depths[:5] == [0, 0, 25, 50, 75]  # no new worker is ready for two minutes


def test_the_scaling_widget_redraws_for_each_slider():
    panel = scaling.ScalingPanel(TRAFFIC)
    seen = {(panel.summary.value, panel.picture.value)}
    for slider in (panel.rush, panel.start_up, panel.wait):
        slider.value += 5
        seen.add((panel.summary.value, panel.picture.value))
    assert len(seen) == 4
