"""One clone's clock is wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown import Conflict
from passdown.store import ordering
from tests.support.clocks import skewed
from tests.support.teams import settle, team


@given(st.integers(1, ordering.LIMIT - 2), st.integers(1, ordering.LIMIT - 2))
def test_a_change_always_follows_what_it_has_seen(seen, now):
    assert max(seen, now - 1) < ordering.after(seen, now) < ordering.LIMIT


@pytest.mark.parametrize("touched", [False, True])
@pytest.mark.parametrize("days", [0.25, 365])
def test_the_later_change_wins_after_a_fast_clock_was_heard(tmp_path, days, touched):
    _, one, two, fast = team(tmp_path, 3)
    task = one.json("task", "create", "pay", "Do pay")["id"]
    settle(one, fast)
    with skewed(days), fast.open() as memory:
        memory.tasks.update(task, next_step="Fast") if touched else memory.notes.add("fact", "From the future")
    settle(one, two, fast)
    with two.open() as busy, one.open() as quiet:
        for n in range(5):
            busy.tasks.update(task, next_step=f"Earlier {n}")
        quiet.tasks.update(task, next_step="Later")
    settle(one, two)
    assert (
        two.json("task", "show", task)["next_step"] == "Later"
        and "in the future" in one.start("doctor").communicate()[0]
    )


def test_a_fast_clocks_lease_does_not_hold_but_a_long_one_does(tmp_path):
    _, one, fast = team(tmp_path)
    with fast.open() as memory:
        memory.claim(long := memory.tasks.create("long", "Asked to last").id, minutes=100_000)
        with skewed(365):
            memory.claim(task := memory.tasks.create("auth", "Do auth").id)
    fast.run("sync")
    assert "in the future" in one.run("sync").stderr and one.json("task", "show", task)["claim"] is None
    one.run("claim", task)
    assert "is claimed by" in one.refused("claim", long)
    settle(one, fast)
    assert "is claimed by" in fast.refused("claim", task)


def test_a_slow_clock_does_not_void_everyone_elses_leases(tmp_path):
    _, one, two, slow = team(tmp_path, 3)
    task = one.json("task", "create", "auth", "Do auth")["id"]
    settle(one, two)
    two.run("claim", task)
    settle(two, slow)
    with skewed(-30), slow.open() as memory, pytest.raises(Conflict):
        memory.claim(task)
