"""Dates as people write them."""

import pytest

from passdown.base.dates import read_time


@pytest.mark.parametrize(
    "spelled",
    [
        "2026-03-14",
        "2026/3/14",
        "14.03.2026",
        "14/03/2026",
        "3/14/2026",
        "Sat, 14 Mar 2026",
        "March 14, 2026 5:30 PM",
        "20260314",
        "2026-03-14 10:00 UTC",
        1773500000,
    ],
)
def test_dates_as_people_write_them(spelled):
    assert read_time(spelled).startswith("2026-03-14")
